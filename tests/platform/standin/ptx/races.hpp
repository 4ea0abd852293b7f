#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "warp.hpp"

namespace standin::ptx {

enum class Access {
  read,
  write,
  /// A write of what is there already, as when many threads raise one flag.
  rewrite,
  atomic
};

/// Finds two threads' accesses to shared memory that no barrier orders, in whichever order they
/// ran.
class Races {
 public:
  /// Every access covers whole grains, whose size is a power of two.
  Races(std::size_t bytes, std::size_t grain, unsigned warps);

  void pass_barrier() { last_barrier_ = ++now_; }
  void pass_warp_barrier(unsigned warp, Lanes lanes);

  /// Notes an access, and returns whether it races with an earlier one.
  bool note(Access access, unsigned warp, unsigned lane, std::size_t offset, std::size_t bytes) {
    bool races = false;
    for (std::size_t at = offset >> grain_bits_; at < (offset + bytes) >> grain_bits_; ++at) {
      auto& [readers, writers, updaters] = grains_[at];
      if (access != Access::read) races |= !precede(readers, warp, lane);
      if (access != Access::rewrite) races |= !precede(writers, warp, lane);
      if (access != Access::atomic) races |= !precede(updaters, warp, lane);
      join(access == Access::read     ? readers
           : access == Access::atomic ? updaters
                                      : writers,
           warp, lane);
    }
    return races;
  }

 private:
  using Time = std::uint32_t;
  static constexpr unsigned kSeveralWarps = ~0U;

  /// The threads that have touched a grain in one way, and when the last of them did.
  struct Visitors {
    Time time = 0;
    unsigned warp = 0;
    Lanes lanes = 0;
  };

  struct Grain {
    Visitors readers, writers, updaters;
  };

  struct WarpClock {
    Time last_barrier = 0;
    /// What lane j did before the time in [i][j] is visible to lane i.
    std::array<std::array<Time, kWarpSize>, kWarpSize> seen = {};
  };

  [[nodiscard]] bool precede(const Visitors& visitors, unsigned warp, unsigned lane) const {
    if (visitors.time < last_barrier_) return true;
    if (visitors.warp != warp) return false;
    const Lanes others = visitors.lanes & ~(Lanes{1} << lane);
    if (others == 0) return true;
    return visitors.time < clocks_[warp].last_barrier &&
           sees(clocks_[warp], lane, others, visitors.time);
  }

  void join(Visitors& visitors, unsigned warp, unsigned lane) const {
    if (precede(visitors, warp, lane)) visitors = {.time = now_, .warp = warp, .lanes = 0};
    visitors.time = now_;
    if (visitors.warp != warp) visitors.warp = kSeveralWarps;
    visitors.lanes |= Lanes{1} << lane;
  }

  static bool sees(const WarpClock& clock, unsigned lane, Lanes others, Time time);

  int grain_bits_;
  std::vector<Grain> grains_;
  std::vector<WarpClock> clocks_;
  Time now_ = 1;
  Time last_barrier_ = 1;
};

}  // namespace standin::ptx
