// Prefix sums on the CPU. A ball runs along each row; where it does not settle, an exact sum
// catches up to that place, gives the result, and restarts the ball.

#include <algorithm>
#include <utility>
#include <vector>

#include "ops/sum/backends.hpp"
#include "ops/sum/summer.hpp"

namespace samebits {
namespace {

class Scan {
 public:
  Scan(const ScanTask& task, Isa isa)
      : recipe_(task.recipe),
        terms_(task.terms),
        x_(task.terms.x),
        out_(task.terms.y),
        threads_(threads_for(16 * static_cast<double>(x_.rows.count) *
                             static_cast<double>(x_.rows.length))),
        summer_(recipe_, isa, threads_),
        by_columns_(prefers_columns(x_.rows, 32, 16)),
        tiling_(x_.rows, by_columns_ ? 512 : 4096 / x_.rows.length, threads_,
                !by_columns_ && x_.rows.count < threads_ * std::int64_t{2} &&
                    x_.rows.length > 4096 && !wraps(recipe_)) {}

  void run() {
    const std::vector<Totals> before = totals_before_slices();
    parallel_for(tiling_.pieces(), threads_, [&](std::int64_t index, int worker) {
      const Piece piece = tiling_.piece(index);
      if (by_columns_) return scan_columns(piece.tile, worker);
      for (std::int64_t seat = 0; seat < piece.tile.across.size; ++seat) {
        scan_row(piece.tile.row_at(seat), piece.begin, piece.end,
                 before.empty() ? Totals(recipe_) : before[index], worker);
      }
    });
  }

 private:
  /// The tightest ball: the sum rounded, what is left rounded, and the size of what is left then.
  /// A sum that no double holds gives a ball that is not finite.
  [[nodiscard]] SbBall ball_around(Totals rest) const {
    SbRecipe as_double = recipe_;
    as_double.output = real_type(DType::float64);
    const auto peel = [&] {
      const double top = sb_double(sb_totals_finish(rest.words(), &as_double));
      sb_add_double(rest.words(), sb_main_scale(&recipe_), -top);
      return top;
    };
    return {peel(), peel(), sb_abs(peel())};
  }

  /// Sliced tiles are one row wide, and a row's slices are consecutive pieces.
  std::vector<Totals> totals_before_slices() {
    if (tiling_.slices() == 1) return {};
    std::vector<Totals> before(tiling_.pieces(), Totals(recipe_));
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

  /// `exact` holds the terms before `begin`.
  void scan_row(std::int64_t row, std::int64_t begin, std::int64_t end, Totals exact, int worker) {
    SumScratch& scratch = summer_.scratch(worker);
    const Balls balls = scratch.balls();
    void* out = const_cast<void*>(out_.base);
    const std::int64_t x_offset = x_.row_offset(row);
    const std::int64_t out_offset = out_.row_offset(row);
    const std::int64_t out_stride = out_.rows.reduced[0].stride;
    SbBall ball = wraps(recipe_) ? SbBall{} : begin == 0 ? sb_empty_ball() : ball_around(exact);
    std::int64_t caught_up = begin;
    for (std::int64_t from = begin; from < end; from += kMostLines) {
      const std::int64_t count = std::min(kMostLines, end - from);
      summer_.kernels().prefixes(
          summer_.read_run(x_, x_offset, from, from + count, scratch, 0, summer_.work()),
          summer_.work(), count, ball, balls);
      const auto refused =
          summer_.settle(balls, out, out_offset + from * out_stride, {count, out_stride}, scratch);
      ball = wraps(recipe_) ? SbBall{balls.hi[count - 1], 0, 0} : balls.get(count - 1);
      if (refused.empty()) continue;
      const auto catch_up = [&](std::int64_t to) {
        summer_.add_exactly(exact, terms_, row, std::exchange(caught_up, to), to, worker);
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
      for (const std::int32_t seat :
           summer_.settle(scratch.balls(), const_cast<void*>(out_.base), out_.offset(tile.row, i),
                          out_across, scratch)) {
        failed[seat] = true;
      }
    }
    for (std::int64_t seat = 0; seat < width; ++seat) {
      if (failed[seat]) scan_row(tile.row_at(seat), 0, x_.rows.length, Totals(recipe_), worker);
    }
  }

  const SbRecipe& recipe_;
  const Terms& terms_;
  const TermArray& x_;
  const TermArray& out_;
  const int threads_;
  Summer summer_;
  const bool by_columns_;
  const Tiling tiling_;
};

}  // namespace

void run_on_cpu(const ScanTask& task, Isa isa) { Scan(task, isa).run(); }

}  // namespace samebits
