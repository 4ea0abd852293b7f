#pragma once

#include <bit>
#include <cstdint>
#include <string>

#include "program.hpp"

namespace standin::ptx {

constexpr unsigned kWarpSize = 32;
constexpr Lanes kAllLanes = ~Lanes{0};

/// What memory and registers hold before they are written, and what an undefined result is.
constexpr std::uint64_t kGarbage = 0x5a5a5a5a5a5a5a5b;

/// One register in every lane. The bits above the type that it was written as mean nothing, and a
/// predicate is the lowest bit.
struct alignas(64) Row : std::array<std::uint64_t, kWarpSize> {};

class AddressSpace;

/// What an instruction can reach.
struct Warp {
  const Program* program;
  AddressSpace* memory;
  /// Within the work-group.
  unsigned index;
  Row* registers;
  /// The local memory of each lane in turn.
  char* frames;
  /// At a barrier that counts: how many of the work-group's threads said yes.
  unsigned ayes;

  [[nodiscard]] Row& operand(const Instruction& instruction, std::size_t place) const {
    return registers[instruction.operands[place]];
  }

  [[nodiscard]] Lanes lanes_where(Register predicate) const {
    Lanes lanes = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      lanes |= static_cast<Lanes>(registers[predicate][lane] & 1) << lane;
    return lanes;
  }

  /// Ends the process, with the kernel's name, the deed, the thread and the statement.
  [[noreturn]] void blame(const Instruction& instruction, unsigned lane, const char* deed) const;
};

constexpr bool has_lane(Lanes lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }

template <class Visit>
void for_each_lane(Lanes lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

}  // namespace standin::ptx
