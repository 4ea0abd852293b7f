// Reductions on the CPU. Rows are estimated a tile at a time, and those that do not settle are
// summed again exactly. Long plain sums skip the estimate, as the exact kernels are as fast there.

#include "ops/sum/reduce_cpu.hpp"

#include <cmath>
#include <mutex>
#include <vector>

#include "core/arithmetic.hpp"
#include "ops/sum/piece_adder.hpp"

namespace samebits {
namespace {

int threads_to_read(const Rows& rows) {
  return threads_for(static_cast<double>(rows.count) * (4 * static_cast<double>(rows.length) + 32));
}

/// Totals `count` rows, of which number i is `row_at(i)`, slicing them if they are few.
template <class RowAt>
void total_exactly(Summer& summer, const SbReduction& reduction, const Terms& terms, int threads,
                   std::int64_t count, const RowAt& row_at, const TakeTotals& take) {
  const std::int64_t length = terms.x.rows.length;
  const Tiling tiling(packed_rows(count, length),
                      ceil_div(1 << 14, std::max<std::int64_t>(length, 1)), threads);
  std::vector<Totals> merged(tiling.slices() > 1 ? count : 0, Totals(reduction));
  std::mutex merging;
  parallel_for(tiling.pieces(), threads, [&](std::int64_t index, int worker) {
    const Piece piece = tiling.piece(index);
    for (std::int64_t tile_row = 0; tile_row < piece.tile.across.size; ++tile_row) {
      const std::int64_t i = piece.tile.row_at(tile_row);
      Totals totals(reduction);
      summer.add_exactly(totals, terms, row_at(i), piece.begin, piece.end, worker);
      if (merged.empty()) {
        take(row_at(i), totals);
      } else {
        totals.carry();
        const std::lock_guard lock(merging);
        merged[i].merge(totals.words());
      }
    }
  });
  for (std::int64_t i = 0; i < std::ssize(merged); ++i) take(row_at(i), merged[i]);
}

class Reducer {
 public:
  /// With `take`, each row's exact totals go there, and no result is written.
  Reducer(const ReduceTask& task, Isa isa, const TakeTotals* take = nullptr)
      : task_(task),
        take_(take),
        reduction_(task.reduction),
        x_(task.terms.x),
        threads_(threads_to_read(x_.rows)),
        summer_(reduction_, isa, threads_),
        adder_(reduction_, task.terms, summer_, take != nullptr),
        sums_(adder_.sums()),
        tiling_(x_.rows, adder_.tile_width(), threads_),
        partials_(tiling_.slices() > 1 ? tiling_.pieces() * sums_ * 3 * tiling_.width() : 0) {}

  void run() {
    parallel_for(tiling_.pieces(), threads_, [&](std::int64_t index, int worker) {
      const Piece piece = tiling_.piece(index);
      SumScratch& scratch = summer_.scratch(worker);
      const Sums sums = partials_.empty()
                            ? Sums{scratch.balls(0), scratch.balls(1), scratch.balls(2)}
                            : partial(index);
      adder_.add_piece(piece, sums, scratch);
      if (!partials_.empty()) return;
      for (const std::int32_t tile_row : settle(piece.tile, sums, scratch)) {
        Totals totals(reduction_);
        summer_.add_exactly(totals, task_.terms, piece.tile.row_at(tile_row), 0, x_.rows.length,
                            worker);
        store(piece.tile.row_at(tile_row), totals);
      }
    });
    if (!partials_.empty()) finish_slices();
  }

 private:
  using Sums = PieceAdder::Sums;

  Sums partial(std::int64_t piece) {
    Sums sums = {};
    for (int sum = 0; sum < sums_; ++sum) {
      double* first = &partials_[(piece * sums_ + sum) * 3 * tiling_.width()];
      sums[sum] = {first, first + tiling_.width(), first + 2 * tiling_.width()};
    }
    return sums;
  }

  std::span<const std::int32_t> settle(const Tile& tile, const Sums& sums,
                                       SumScratch& scratch) const {
    if (take_ != nullptr) return take_lossless(tile, sums[0], scratch);
    summer_.kernels().estimate(reduction_, sums.data(), tile.across.size);
    return summer_.settle(sums[0], task_.out, task_.first + tile.row * task_.step,
                          {tile.across.size, tile.row_step * task_.step}, scratch);
  }

  /// A ball that has lost nothing is the exact sum. Returns the other rows of the tile.
  std::span<const std::int32_t> take_lossless(const Tile& tile, Balls balls,
                                              SumScratch& scratch) const {
    std::size_t refusals = 0;
    for (std::int32_t tile_row = 0; tile_row < tile.across.size; ++tile_row) {
      const SbBall ball = balls.get(tile_row);
      if (ball.error != 0 || !std::isfinite(ball.hi) || !std::isfinite(ball.lo)) {
        scratch.refused[refusals++] = tile_row;
        continue;
      }
      Totals totals(reduction_);
      sb_add_double(totals.words(), sb_main_scale(&reduction_), ball.hi);
      if (ball.lo != 0) sb_add_double(totals.words(), sb_main_scale(&reduction_), ball.lo);
      (*take_)(tile.row_at(tile_row), totals);
    }
    return {scratch.refused.data(), refusals};
  }

  void store(std::int64_t row, Totals& totals) const {
    if (take_ != nullptr) return (*take_)(row, totals);
    totals.store_result(task_.out, task_.first + row * task_.step);
    FallbackCounter::note(1);
  }

  void finish_slices() {
    std::vector<std::int64_t> refused;
    for (std::int64_t first = 0; first < tiling_.pieces(); first += tiling_.slices()) {
      const Tile tile = tiling_.piece(first).tile;
      const Sums sums = partial(first);
      for (std::int64_t slice = 1; slice < tiling_.slices(); ++slice) {
        const Sums more = partial(first + slice);
        for (int sum = 0; sum < sums_; ++sum) {
          for (std::int64_t tile_row = 0; tile_row < tile.across.size; ++tile_row)
            summer_.merge(sums[sum], more[sum], tile_row);
        }
      }
      for (const std::int32_t tile_row : settle(tile, sums, summer_.scratch(0)))
        refused.push_back(tile.row_at(tile_row));
    }
    if (refused.empty()) return;
    total_exactly(
        summer_, reduction_, task_.terms, threads_, std::ssize(refused),
        [&](std::int64_t i) { return refused[i]; },
        [&](std::int64_t row, Totals& totals) { store(row, totals); });
  }

  const ReduceTask& task_;
  const TakeTotals* take_;
  const SbReduction& reduction_;
  const TermArray& x_;
  const int threads_;
  Summer summer_;
  const PieceAdder adder_;
  const int sums_;
  const Tiling tiling_;
  /// Where rows are sliced, the balls of every piece.
  std::vector<double> partials_;
};

bool is_long_plain_sum(const SbReduction& reduction, const Terms& terms) {
  const Extent inner = terms.x.rows.reduced.back();
  return is_linear(reduction) && reduction.input.kind == SB_FLOATING && inner.stride == 1 &&
         inner.size >= 8 * kLongestRun;
}

void total_without_estimate(const SbReduction& reduction, const Terms& terms, Isa isa,
                            const TakeTotals& take) {
  const int threads = threads_to_read(terms.x.rows);
  Summer summer(reduction, isa, threads);
  total_exactly(
      summer, reduction, terms, threads, terms.x.rows.count, [](std::int64_t row) { return row; },
      take);
}

}  // namespace

void total_rows_exactly(const SbReduction& reduction, const Terms& terms, Isa isa,
                        const TakeTotals& take) {
  if (!is_linear(reduction) || terms.x.rows.length == 0 || is_long_plain_sum(reduction, terms))
    return total_without_estimate(reduction, terms, isa, take);
  const ReduceTask task{reduction, terms, nullptr};
  Reducer(task, isa, &take).run();
}

void run_on_cpu(const ReduceTask& task, Isa isa) {
  if (can_estimate(task.reduction) && !is_long_plain_sum(task.reduction, task.terms))
    return Reducer(task, isa).run();
  FallbackCounter::note(task.terms.x.rows.count);
  total_without_estimate(task.reduction, task.terms, isa, [&](std::int64_t row, Totals& totals) {
    totals.store_result(task.out, task.first + row * task.step);
  });
}

}  // namespace samebits
