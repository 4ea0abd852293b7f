// Prefix sums on the CPU. A ball runs along each row; where it does not settle, an exact sum
// catches up to that place, gives the result, and restarts the ball.

#include <algorithm>
#include <utility>
#include <vector>

#include "ops/elementwise/kernels.hpp"
#include "ops/sum/backends.hpp"
#include "ops/sum/summer.hpp"

namespace samebits {
namespace {

/// The loop that narrows from float32, where the terms and the results are 16-bit floats.
RunLoop narrowing_loop(const SbReduction& reduction, Isa isa) {
  if (wraps(reduction) || reduction.input.kind != SB_FLOATING || reduction.input.bytes != 2 ||
      reduction.output.bytes != 2) {
    return nullptr;
  }
  const DType type = reduction.output.format.exponent_bits == 8 ? DType::bfloat16 : DType::float16;
  return visit_isa(isa, [&]<Isa kIsa>() { return conversion_loop<kIsa>(DType::float32, type); });
}

class Scan {
 public:
  Scan(const ScanTask& task, Isa isa)
      : reduction_(task.reduction),
        terms_(task.terms),
        x_(task.terms.x),
        out_(task.terms.y),
        threads_(threads_for(16 * static_cast<double>(x_.rows.count) *
                             static_cast<double>(x_.rows.length))),
        summer_(reduction_, isa, threads_),
        narrow_(narrowing_loop(reduction_, isa)),
        by_columns_(prefers_columns(x_.rows, 32, 16)),
        sliced_(!by_columns_ && x_.rows.count < threads_ * std::int64_t{2} && threads_ > 1 &&
                x_.rows.length > 4096 && !wraps(reduction_)),
        interleaved_(!by_columns_ && !sliced_ && prefers_columns(x_.rows, 0, 2)),
        tiling_(x_.rows,
                by_columns_    ? 512
                : interleaved_ ? 16
                               : 4096 / x_.rows.length,
                threads_, sliced_) {}

  void run() {
    const std::vector<Totals> before = totals_before_slices();
    parallel_for(tiling_.pieces(), threads_, [&](std::int64_t index, int worker) {
      const Piece piece = tiling_.piece(index);
      if (scan_short_rows(piece.tile)) return;
      if (by_columns_) return scan_columns(piece.tile, worker);
      if (interleaved_) return scan_together(piece.tile, worker);
      for (std::int64_t tile_row = 0; tile_row < piece.tile.across.size; ++tile_row) {
        Cursor cursor = cursor_at(piece.tile.row_at(tile_row), piece.begin,
                                  before.empty() ? Totals(reduction_) : before[index]);
        advance(cursor, piece.end, worker);
      }
    });
  }

 private:
  /// How far a row has got. `exact` holds the terms before `caught_up`, and `ball` those before
  /// `next`.
  struct Cursor {
    std::int64_t row;
    std::int64_t next;
    std::int64_t caught_up;
    SbBall ball;
    Totals exact;
  };

  [[nodiscard]] Cursor cursor_at(std::int64_t row, std::int64_t begin, const Totals& before) const {
    const SbBall ball = wraps(reduction_) ? SbBall{}
                        : begin == 0      ? sb_empty_ball()
                                          : ball_around(before);
    return {row, begin, begin, ball, before};
  }

  /// Short float32 rows that lie end to end need no balls, unless their range is wide.
  [[nodiscard]] bool scan_short_rows(const Tile& tile) const {
    const std::int64_t length = x_.rows.length;
    const auto is_packed = [&](const TermArray& array) {
      return array.rows.reduced[0].stride == 1 &&
             array.rows.kept[closest_kept_loop(x_.rows)].stride == length;
    };
    if (length > 128 || summer_.work() != Work::float32 || reduction_.input.bytes != 4 ||
        reduction_.output.kind != SB_FLOATING || reduction_.output.bytes != 4 || !is_packed(x_) ||
        !is_packed(out_)) {
      return false;
    }
    return summer_.kernels().scan_short_rows(
        static_cast<const float*>(x_.base) + x_.row_offset(tile.row), tile.across.size, length,
        static_cast<float*>(const_cast<void*>(out_.base)) + out_.row_offset(tile.row));
  }

  /// Rows that share cache lines take turns, so that memory is read once.
  void scan_together(const Tile& tile, int worker) {
    std::vector<Cursor> cursors;
    cursors.reserve(tile.across.size);
    for (std::int64_t tile_row = 0; tile_row < tile.across.size; ++tile_row)
      cursors.push_back(cursor_at(tile.row_at(tile_row), 0, Totals(reduction_)));
    for (std::int64_t from = 0; from < x_.rows.length; from += kMostLines) {
      for (Cursor& cursor : cursors)
        advance(cursor, std::min(from + kMostLines, x_.rows.length), worker);
    }
  }

  /// The tightest ball: the sum rounded, what is left rounded, and the size of what is left then.
  /// A sum that no double holds gives a ball that is not finite.
  [[nodiscard]] SbBall ball_around(Totals rest) const {
    SbReduction as_double = reduction_;
    as_double.output = real_type(DType::float64);
    const auto peel = [&] {
      const double top = sb_double(sb_totals_finish(rest.words(), &as_double));
      sb_add_double(rest.words(), sb_main_scale(&reduction_), -top);
      return top;
    };
    return {peel(), peel(), sb_abs(peel())};
  }

  /// Sliced tiles are one row wide, and a row's slices are consecutive pieces.
  std::vector<Totals> totals_before_slices() {
    if (tiling_.slices() == 1) return {};
    std::vector<Totals> before(tiling_.pieces(), Totals(reduction_));
    parallel_for(tiling_.pieces(), threads_, [&](std::int64_t index, int worker) {
      const Piece piece = tiling_.piece(index);
      if (piece.slice + 1 == tiling_.slices()) return;
      summer_.add_exactly(before[index + 1], terms_, piece.tile.row, piece.begin, piece.end,
                          worker);
      before[index + 1].carry();
    });
    for (std::int64_t index = 1; index < tiling_.pieces(); ++index) {
      if (index % tiling_.slices() != 0) before[index].merge(before[index - 1].words());
    }
    return before;
  }

  /// `EstimateKernels::scan`, if the results have the work type or `narrow_` gives theirs.
  bool scan_directly(const void* terms, SbBall& before, std::int64_t offset, Extent along,
                     SumScratch& scratch) const {
    const int size = reduction_.output.bytes;
    const auto scan = summer_.kernels().scan;
    if (scan == nullptr || wraps(reduction_) ||
        (size != size_of(summer_.work()) && narrow_ == nullptr))
      return false;
    std::byte* first = static_cast<std::byte*>(const_cast<void*>(out_.base)) + offset * size;
    std::byte* packed = along.stride == 1 ? first : scratch.result_bytes();
    void* wide = narrow_ == nullptr ? static_cast<void*>(packed) : scratch.products.data();
    if (!scan(terms, summer_.work(), along.size, before, wide, narrow_ != nullptr)) return false;
    if (narrow_ != nullptr) narrow_({wide, nullptr, nullptr, packed, along.size});
    if (packed != first) scatter(first, along, packed, size);
    return true;
  }

  void advance(Cursor& cursor, std::int64_t end, int worker) {
    const std::int64_t row = cursor.row;
    SbBall& ball = cursor.ball;
    Totals& exact = cursor.exact;
    SumScratch& scratch = summer_.scratch(worker);
    const Balls balls = scratch.balls();
    void* out = const_cast<void*>(out_.base);
    const std::int64_t x_offset = x_.row_offset(row);
    const std::int64_t out_offset = out_.row_offset(row);
    const std::int64_t out_stride = out_.rows.reduced[0].stride;
    for (std::int64_t from = std::exchange(cursor.next, end); from < end; from += kMostLines) {
      const std::int64_t count = std::min(kMostLines, end - from);
      const void* terms =
          summer_.read_run(x_, x_offset, from, from + count, scratch, 0, summer_.work());
      if (scan_directly(terms, ball, out_offset + from * out_stride, {count, out_stride}, scratch))
        continue;
      summer_.kernels().prefixes(terms, summer_.work(), count, ball, balls);
      const auto refused =
          summer_.settle(balls, out, out_offset + from * out_stride, {count, out_stride}, scratch);
      ball = wraps(reduction_) ? SbBall{balls.hi[count - 1], 0, 0} : balls.get(count - 1);
      if (refused.empty()) continue;
      const auto catch_up = [&](std::int64_t to) {
        summer_.add_exactly(exact, terms_, row, std::exchange(cursor.caught_up, to), to, worker);
      };
      for (const std::int32_t i : refused) {
        catch_up(from + i + 1);
        exact.store_result(out, out_offset + (from + i) * out_stride);
      }
      catch_up(from + count);
      ball = ball_around(exact);
      FallbackCounter::note(std::ssize(refused));
    }
  }

  /// Each row has a lane. One that ever fails to settle is done again alone.
  void scan_columns(const Tile& tile, int worker) {
    SumScratch& scratch = summer_.scratch(worker);
    const Adders adders = summer_.kernels().adders(summer_.work(), Summand::plain);
    const std::int64_t width = tile.across.size;
    const Extent out_across{width, out_.rows.kept[closest_kept_loop(x_.rows)].stride};
    std::array<bool, kMostBalls> failed;
    std::fill_n(failed.data(), width, false);
    for (std::int64_t i = 0; i < x_.rows.length; ++i) {
      const Lines line =
          summer_.read(x_.base, x_.offset(tile.row, i), {1, 0}, tile.across, scratch, 0);
      adders.columns({line.elements, 0, nullptr, 0, 1, width}, scratch.balls(), i == 0);
      for (const std::int32_t tile_row :
           summer_.settle(scratch.balls(), const_cast<void*>(out_.base), out_.offset(tile.row, i),
                          out_across, scratch)) {
        failed[tile_row] = true;
      }
    }
    for (std::int64_t tile_row = 0; tile_row < width; ++tile_row) {
      if (!failed[tile_row]) continue;
      Cursor cursor = cursor_at(tile.row_at(tile_row), 0, Totals(reduction_));
      advance(cursor, x_.rows.length, worker);
    }
  }

  const SbReduction& reduction_;
  const Terms& terms_;
  const TermArray& x_;
  const TermArray& out_;
  const int threads_;
  Summer summer_;
  const RunLoop narrow_;
  const bool by_columns_;
  const bool sliced_;
  const bool interleaved_;
  const Tiling tiling_;
};

}  // namespace

void run_on_cpu(const ScanTask& task, Isa isa) { Scan(task, isa).run(); }

}  // namespace samebits
