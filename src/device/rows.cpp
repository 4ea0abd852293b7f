#include "device/rows.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.hpp"

namespace samebits {

SbRows device_rows(const Rows& rows, const View& x) {
  SbRows packed = {x.location().offset, rows.count,          rows.length,
                   rows.kept.size(),    rows.reduced.size(), {}};
  SbExtent* next = packed.extents;
  for (const Extents* loops : {&rows.kept, &rows.reduced}) {
    for (const Extent& extent : *loops) *next++ = {extent.size, extent.stride};
  }
  return packed;
}

TeamPlan plan_teams(const Accelerator& accelerator, const Rows& rows, bool may_slice, int threads) {
  constexpr int kWarpBits = 5;
  // Fewer elements per thread, and merging costs more than reading.
  constexpr std::int64_t kLeastPerThread = 16;
  // Positions within a slice are 32-bit.
  constexpr std::int64_t kLongestSlice = std::int64_t{1} << 30;

  const int thread_bits = ceil_log2(threads);
  const std::int64_t count = std::max<std::int64_t>(rows.count, 1);
  const bool across_rows =
      count > 1 && std::abs(rows.kept.back().stride) < std::abs(rows.reduced.back().stride);
  const std::int64_t most_useful = ceil_div(rows.length, kLeastPerThread);
  const std::int64_t to_fill =
      ceil_div(accelerator.resident_threads() / kGroupSize * threads, count);
  // Either a warp's worth of rows or a warp's worth of members sit side by side.
  const int team_bits =
      across_rows ? std::min(ceil_log2(std::min(most_useful, to_fill)),
                             thread_bits - std::min({kWarpBits, ceil_log2(count), thread_bits}))
                  : std::min({ceil_log2(most_useful), std::max(kWarpBits, ceil_log2(to_fill)),
                              thread_bits});

  const std::int64_t wanted =
      may_slice ? std::max<std::int64_t>(std::min(most_useful, to_fill) >> team_bits, 1) : 1;
  // A multiple of 16 keeps every slice of an aligned row aligned.
  const std::int64_t slice_length =
      std::clamp<std::int64_t>(round_up(ceil_div(rows.length, wanted), 16), 16, kLongestSlice);
  const std::int64_t slices = std::max<std::int64_t>(ceil_div(rows.length, slice_length), 1);
  return {.teams = {slices, slice_length, team_bits, across_rows ? 1 : 0, thread_bits},
          .groups = ceil_div(rows.count, threads >> team_bits) * slices};
}

}  // namespace samebits
