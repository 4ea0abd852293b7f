#include "grid.hpp"

#include <algorithm>

#include "paths.hpp"

namespace standin::ptx {
namespace {

constexpr unsigned kMostWarps = 1024 / kWarpSize;

struct WarpStorage {
  std::vector<Row> registers;
  std::vector<char> frames;
};

// Kept between launches, since fresh pages are slow, and never destroyed, since some run at exit.
auto& storage = *new std::array<WarpStorage, kMostWarps>;

class Grid {
 public:
  Grid(const Program& program, AddressSpace& memory, unsigned groups, unsigned threads)
      : program_(program),
        memory_(memory),
        groups_(groups),
        threads_(threads),
        warps_((threads + kWarpSize - 1) / kWarpSize) {}

  void run_group(unsigned group, bool backwards) {
    memory_.start_group();
    // A warp that ends without a barrier leaves its storage, warm in the cache, to the next.
    unsigned held = 0;
    for (unsigned turn = 0; turn < warps_.size(); ++turn) {
      start_warp(warps_[turn], group, backwards ? warps_.size() - 1 - turn : turn, held);
      if (run_warp(turn)) ++held;
    }
    while (barrier_ != nullptr) {
      unsigned ayes = 0;
      for (const Paths& warp : warps_) ayes += warp.ayes();
      memory_.races.pass_barrier();
      for (unsigned turn = 0; turn < warps_.size(); ++turn) {
        warps_[turn].release(ayes);
        run_warp(turn);
      }
    }
  }

 private:
  /// Whether it stopped at a barrier. The first warp to run shows where all must stop.
  bool run_warp(unsigned turn) {
    const Instruction* reached = warps_[turn].run();
    if (turn == 0) barrier_ = reached;
    if (reached != barrier_) {
      warps_[reached == nullptr ? 0 : turn].warp().blame(
          reached == nullptr ? *barrier_ : *reached, 0,
          "waits at a barrier that others never reach");
    }
    return reached != nullptr;
  }

  void start_warp(Paths& paths, unsigned group, unsigned index, unsigned slot) {
    auto& [registers, frames] = storage.at(slot);
    if (slot == prepared_) prepare(registers);
    frames.assign(kWarpSize * program_.frame_bytes, static_cast<char>(kGarbage));
    registers[kGroupIndex].fill(group);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      registers[kThreadIndex][lane] = index * kWarpSize + lane;
    const unsigned absent = kWarpSize - std::min(kWarpSize, threads_ - index * kWarpSize);
    paths.start({&program_, &memory_, index, registers.data(), frames.data(), 0},
                kAllLanes >> absent);
  }

  /// Later warps find what earlier ones left in the registers, as on a GPU.
  void prepare(std::vector<Row>& registers) {
    registers.resize(std::max(registers.size(), program_.registers + program_.constants.size()));
    Register next = 0;
    while (next < program_.registers) registers[next++].fill(kGarbage);
    for (const std::uint64_t constant : program_.constants) registers[next++].fill(constant);
    registers[kThreadCount].fill(threads_);
    registers[kGroupCount].fill(groups_);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      registers[kLaneIndex][lane] = lane;
      registers[kLowerLanes][lane] = (Lanes{1} << lane) - 1;
    }
    ++prepared_;
  }

  const Program& program_;
  AddressSpace& memory_;
  unsigned groups_, threads_;
  /// In the order in which they run.
  std::vector<Paths> warps_;
  const Instruction* barrier_ = nullptr;
  unsigned prepared_ = 0;
};

}  // namespace

void run_grid(const Program& program, std::span<const char> arguments,
              std::span<const Buffer> buffers, unsigned groups, unsigned threads) {
  AddressSpace memory(program, arguments, buffers, (threads + kWarpSize - 1) / kWarpSize);
  Grid grid(program, memory, groups, threads);
  // The orders vary, as a kernel may rely on none.
  static unsigned launches = 0;
  ++launches;
  for (unsigned turn = 0; turn < groups; ++turn)
    grid.run_group(launches % 2 == 0 ? turn : groups - 1 - turn, (launches / 2 + turn) % 2 == 0);
}

}  // namespace standin::ptx
