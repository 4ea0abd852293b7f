#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "ops/select/extreme_kernels.hpp"
#include "ops/select/mode_kernels.hpp"
#include "ops/sort/sort_kernels.hpp"

namespace samebits {

/// The kernels of one call, and the mode of keys that one thread holds.
template <class Key>
struct ModeFinder {
  ModeFinder(const ModeTask& task, Isa isa)
      : ties(task.ties),
        reading(read_kernels(isa, task.codec)),
        find(extreme_kernels(isa, task.codec).find),
        sorting(sort_kernels<Key>(isa)),
        counting(visit_isa(isa, []<Isa kIsa>() { return mode_kernels<kIsa, Key>(); })) {}

  /// Counts where the range is small, and sorts where it is not. Both buffers are overwritten.
  Tally mode_of(Key* keys, Key* spare, std::int64_t count, KeyRange range) const {
    const std::uint64_t spread = range.spread();
    if (spread == 0) return {range.low, count};
    if (spread < std::min<std::uint64_t>(kFewKeys, count / 4)) {
      std::array<std::int64_t, kFewKeys> counts;
      std::fill_n(counts.data(), spread + 1, 0);
      counting.count_few(keys, count, range, counts.data());
      return most_frequent(counts.data(), range);
    }
    if (spread < static_cast<std::uint64_t>(count / 2) &&
        count <= std::numeric_limits<Key>::max()) {
      std::fill_n(spare, spread + 1, 0);
      for (std::int64_t i = 0; i < count; ++i) ++spare[keys[i] - range.low];
      return most_frequent(spare, range);
    }
    sorting.sort(keys, spare, count, range);
    return counting.longest_run(keys, count, ties);
  }

  /// `counts` has one counter for each key of the range.
  template <class Counter>
  Tally most_frequent(const Counter* counts, KeyRange range) const {
    const auto last = static_cast<std::int64_t>(range.spread());
    Counter most = 0;
    for (std::int64_t i = 0; i <= last; ++i) most = std::max(most, counts[i]);
    const std::int64_t step = ties == ModeTies::smallest ? 1 : -1;
    std::int64_t winner = ties == ModeTies::smallest ? 0 : last;
    while (counts[winner] != most) winner += step;
    return {range.low + winner, most};
  }

  ModeTies ties;
  ReadKernels reading;
  decltype(ExtremeKernels::find) find;
  SortKernels<Key> sorting;
  ModeKernels<Key> counting;
};

/// Finds and stores the mode of one row with all threads. Defined for 32-bit and 64-bit keys.
template <class Key>
void mode_of_long_row(const ModeTask& task, const ModeFinder<Key>& finder, std::int64_t row,
                      int threads);

}  // namespace samebits
