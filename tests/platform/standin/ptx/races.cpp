#include "races.hpp"

#include <algorithm>

namespace standin::ptx {

Races::Races(std::size_t bytes, std::size_t grain, unsigned warps)
    : grain_bits_(std::countr_zero(grain)), grains_(bytes / grain), clocks_(warps) {}

void Races::pass_warp_barrier(unsigned warp, Lanes lanes) {
  WarpClock& clock = clocks_[warp];
  clock.last_barrier = ++now_;
  // The lanes that meet also pass on what they have seen of the others.
  std::array<Time, kWarpSize> pooled = {};
  for_each_lane(lanes, [&](unsigned lane) {
    for (unsigned other = 0; other < kWarpSize; ++other)
      pooled[other] = std::max(pooled[other], clock.seen[lane][other]);
    pooled[lane] = now_;
  });
  for_each_lane(lanes, [&](unsigned lane) { clock.seen[lane] = pooled; });
}

bool Races::sees(const WarpClock& clock, unsigned lane, Lanes others, Time time) {
  bool all = true;
  for_each_lane(others, [&](unsigned other) { all &= time < clock.seen[lane][other]; });
  return all;
}

}  // namespace standin::ptx
