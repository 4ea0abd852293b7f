// Lines that are short, or that lie side by side, get a lane each and take one pass. Any other is
// read as a matrix and takes two: the first transforms its columns, and the second finishes the
// graph with a point of those transforms in each lane.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/arithmetic.hpp"
#include "core/thread_pool.hpp"
#include "ops/fft/table_cache.hpp"
#include "ops/fft/tile_pass.hpp"

namespace samebits::fft {
namespace {

template <class Real>
int threads_for_points(const LineWork& work, double sweeps) {
  return threads_for(sweeps * 2 * sizeof(Real) * static_cast<double>(work.count * work.length));
}

/// A thread's scratch and a gap, lest its prefetcher take lines from the next thread's.
template <class Real>
std::int64_t spaced(std::int64_t size) {
  return size + 8192 / sizeof(Real);
}

/// Calls `body(item, worker)` for each item, in runs of neighbours.
template <class Body>
void for_items(std::int64_t items, int threads, const Body& body) {
  parallel_for_ranges(items, ceil_div(items, 8L * threads), threads,
                      [&](std::int64_t begin, std::int64_t end, int worker) {
                        for (std::int64_t item = begin; item < end; ++item) body(item, worker);
                      });
}

/// Calls `body` for each tile of one line. The last two may write the same places, so one thread
/// takes both.
template <class Body>
void for_tiles(std::int64_t tiles, int threads, const Body& body) {
  for_items(std::max<std::int64_t>(tiles - 1, 1), threads, [&](std::int64_t tile, int worker) {
    body(tile, worker);
    if (tile + 2 == tiles) body(tile + 1, worker);
  });
}

template <class Real>
Tensor table_for(const DirectTask& task, Table kind,
                 std::initializer_list<const TilePass*> passes) {
  return cached_table({kind, task.length, task.type, task.device}, [&] {
    Tensor table(dtype_of<Real>, {(*std::rbegin(passes))->table_end()});
    const UnitRoots<Real> roots(task.length);
    for (const TilePass* pass : passes) pass->fill(table.mutable_data<Real>(), roots, task.length);
    return table;
  });
}

/// A line in each lane, from point `first` on. Spare lanes repeat the last of the `count` lines.
template <class Real>
Panel<Real> panel_of_lines(const Lines& lines, std::int64_t count, int lanes, std::int64_t tile,
                           std::int64_t first, std::int64_t points) {
  Panel<Real> made{&lines, {}, points, first, 1, 0};
  for (int lane = 0; lane < lanes; ++lane) {
    made.starts[lane] =
        lines.start<Real>(std::min(tile * lanes + lane, count - 1)) + first * lines.step;
  }
  return made;
}

template <class Real>
void in_one_pass(const DirectTask& task, const FftKernels<Real>& kernels,
                 std::span<const int> stages) {
  const int lanes = kernels.lanes;
  const TilePass pass(stages, 1, lanes, 0);
  const Tensor held = table_for<Real>(task, Table::one_pass, {&pass});
  const Real* table = held.data<Real>();
  const std::int64_t tiles = ceil_div(task.count, lanes);
  const int threads = std::min<std::int64_t>(threads_for_points<Real>(task, 3), tiles);
  const std::int64_t tile_size = spaced<Real>(task.length * 2 * lanes);
  const auto scratch = allocate_host<Real>(threads * tile_size);
  const auto panel = [&](const Lines& lines, std::int64_t tile) {
    return panel_of_lines<Real>(lines, task.count, lanes, tile, 0, task.length);
  };
  for_items(tiles, threads, [&](std::int64_t number, int worker) {
    Real* tile = scratch.get() + worker * tile_size;
    kernels.load(panel(task.in, number), pass.slots(), tile);
    kernels.sweep_alike(tile, task.length, pass.sweeps(), table + pass.twiddles_of(0), table);
    kernels.store(tile, static_cast<Real>(task.scale), panel(task.out, number));
  });
}

template <class Real>
class TwoPasses {
 public:
  TwoPasses(const DirectTask& task, const FftKernels<Real>& kernels, std::span<const int> stages,
            std::size_t split)
      : task_(task),
        kernels_(kernels),
        lanes_(kernels.lanes),
        first_(stages.first(split), 1, lanes_, 0),
        second_(stages.subspan(split), first_.points(), lanes_, first_.table_end()),
        held_(table_for<Real>(task, Table::more_passes, {&first_, &second_})),
        table_(held_.data<Real>()) {}

  void run() const {
    const int threads = threads_for_points<Real>(task_, 3);
    const std::int64_t tile_size = spaced<Real>(size_of_tile(first_));
    const std::int64_t middle_size = tiles_over(first_.points()) * size_of_tile(second_);
    // Threads share a line only when there are too few to go round.
    const int teams = task_.count >= 4L * threads || task_.length < (1 << 14)
                          ? std::min<std::int64_t>(threads, task_.count)
                          : 1;
    const int members = teams == 1 ? threads : 1;
    const std::int64_t team_size = middle_size + members * tile_size;
    const auto scratch = allocate_host<Real>(teams * team_size);
    for_items(task_.count, teams, [&](std::int64_t line, int team) {
      Real* middle = scratch.get() + team * team_size;
      for_tiles(tiles_over(second_.points()), members, [&](std::int64_t tile, int member) {
        first_pass(line, tile, middle + middle_size + member * tile_size, middle);
      });
      for_tiles(tiles_over(first_.points()), members,
                [&](std::int64_t tile, int /*member*/) { second_pass(line, tile, middle); });
    });
  }

 private:
  [[nodiscard]] std::int64_t tiles_over(std::int64_t columns) const {
    return ceil_div(columns, lanes_);
  }
  [[nodiscard]] std::int64_t size_of_tile(const TilePass& pass) const {
    return pass.points() * 2 * lanes_;
  }

  [[nodiscard]] Panel<Real> panel(const Lines& lines, std::int64_t line, std::int64_t tile,
                                  std::int64_t points, std::int64_t columns) const {
    Panel<Real> made{&lines, {}, points, first_column(tile, columns, lanes_), columns, 1};
    Real* start = lines.start<Real>(line) + made.first * lines.step;
    for (int lane = 0; lane < lanes_; ++lane) made.starts[lane] = start + lane * lines.step;
    return made;
  }

  void first_pass(std::int64_t line, std::int64_t number, Real* tile, Real* middle) const {
    const std::int64_t points = first_.points();
    const Panel<Real> from = panel(task_.in, line, number, points, second_.points());
    kernels_.load(from, first_.slots(), tile);
    kernels_.sweep_alike(tile, points, first_.sweeps(), table_ + first_.twiddles_of(0), table_);
    for (std::int64_t next = 0; next * lanes_ < points; ++next) {
      kernels_.transpose(tile + first_column(next, points, lanes_) * 2 * lanes_,
                         second_.slots() + from.first, middle + next * size_of_tile(second_));
    }
  }

  void second_pass(std::int64_t line, std::int64_t number, Real* middle) const {
    Real* tile = middle + number * size_of_tile(second_);
    kernels_.sweep_each(tile, second_.points(), second_.sweeps(),
                        table_ + second_.twiddles_of(number), table_);
    kernels_.store(tile, static_cast<Real>(task_.scale),
                   panel(task_.out, line, number, second_.points(), first_.points()));
  }

  const DirectTask& task_;
  const FftKernels<Real>& kernels_;
  int lanes_;
  TilePass first_, second_;
  Tensor held_;
  const Real* table_;
};

/// How many stages the first of two passes takes, if the matrix can be a vector wide and high.
/// A build without Highway has no use for it.
[[maybe_unused]] std::optional<std::size_t> squarest_split(std::span<const int> stages,
                                                           std::int64_t length, int lanes) {
  std::optional<std::size_t> best;
  std::int64_t widest = std::max(lanes, 4) - 1;
  std::int64_t rows = 1;
  for (std::size_t split = 1; split < stages.size(); ++split) {
    rows *= stages[split - 1];
    if (const std::int64_t side = std::min(rows, length / rows); side > widest) {
      widest = side;
      best = split;
    }
  }
  return best;
}

template <class Real>
void transform(const DirectTask& task, const FftKernels<Real>& kernels) {
  const std::vector<int> stages = stages_of(task.length);
  const auto split = squarest_split(stages, task.length, kernels.lanes);
  const bool side_by_side =
      task.in.lie_side_by_side(task.count) || task.out.lie_side_by_side(task.count);
  if (!split || (task.count >= kernels.lanes && task.length <= (side_by_side ? 1 << 14 : 255)))
    return in_one_pass(task, kernels, stages);
  TwoPasses<Real>(task, kernels, stages, *split).run();
}

/// Tiles take real and strided lines, whose own points make no vectors.
template <class Real>
void weigh_in_tiles(const StepTask& task, const FftKernels<Real>& kernels) {
  constexpr std::int64_t kPoints = 64;
  std::array<std::int32_t, kPoints> slots;
  std::iota(slots.begin(), slots.end(), 0);
  const std::int64_t length =
      std::min(task.length, std::max(task.out.re_length, task.out.im_length));
  const std::int64_t tiles = ceil_div(task.count, kernels.lanes);
  const int threads = threads_for_points<Real>(task, 2);
  for_items(ceil_div(length, kPoints) * tiles, threads, [&](std::int64_t item, int /*worker*/) {
    const std::int64_t first = item / tiles * kPoints;
    const std::int64_t points = std::min(kPoints, length - first);
    const auto panel = [&](const Lines& lines) {
      return panel_of_lines<Real>(lines, task.count, kernels.lanes, item % tiles, first, points);
    };
    alignas(64) Real tile[kPoints * 2 * kMostLanes];
    kernels.load(panel(task.in), slots.data(), tile);
    kernels.weigh(tile, points, static_cast<const Real*>(task.table) + 2 * first);
    kernels.store(tile, static_cast<Real>(task.scale), panel(task.out));
  });
}

template <class Real>
void transform(const StepTask& task, const FftKernels<Real>& kernels) {
  if (task.kind == SB_WEIGH && 2 * task.count >= kernels.lanes &&
      !(task.in.holds_packed_pairs() && task.out.holds_packed_pairs()))
    return weigh_in_tiles(task, kernels);
  // Short pieces, where lines share their cache lines.
  const std::int64_t piece =
      std::max(std::abs(task.in.step), std::abs(task.out.step)) > 2 ? 16 : 1 << 14;
  const std::int64_t items = ceil_div(task.length, piece) * task.count;
  const int threads = threads_for_points<Real>(task, 2);
  for_items(items, threads, [&](std::int64_t item, int /*worker*/) {
    const std::int64_t begin = item / task.count * piece;
    kernels.step(task, item % task.count, begin, std::min(begin + piece, task.length));
  });
}

/// Without vectors, the reference's loops are as good as any, and threads take whole lines.
template <class Task>
void run_portable(const Task& task) {
  const int threads = threads_for_points<double>(task, 8);
  const std::int64_t run = ceil_div(task.count, threads);
  parallel_for_ranges(task.count, run, threads,
                      [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
                        Task part = task;
                        part.count = end - begin;
                        part.in = task.in.from(begin);
                        part.out = task.out.from(begin);
                        run_reference(part);
                      });
}

template <class Task>
void run_with(Isa isa, const Task& task) {
  visit_isa(isa, [&]<Isa kIsa>() {
    if constexpr (kIsa == Isa::portable) {
      run_portable(task);
    } else {
      visit_parts(task.type, [&]<class Real>() { transform(task, fft_kernels<kIsa, Real>()); });
    }
  });
}

}  // namespace

void run_on_cpu(const DirectTask& task, Isa isa) { run_with(isa, task); }
void run_on_cpu(const StepTask& task, Isa isa) { run_with(isa, task); }

}  // namespace samebits::fft
