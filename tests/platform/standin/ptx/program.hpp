#pragma once

#include <array>
#include <cfenv>
#include <cstdint>
#include <string>
#include <vector>

#include "source.hpp"

namespace standin::ptx {

/// A bit for each lane of a warp.
using Lanes = std::uint32_t;

struct Warp;
struct Instruction;

/// Carries out an instruction for some lanes of a warp.
using Handler = void (*)(Warp&, const Instruction&, Lanes);

/// What the scheduler does at an instruction.
enum class Flow : std::uint8_t {
  next,
  /// The same, in the instruction's own rounding mode.
  rounded,
  /// Goes to `offset`.
  jump,
  /// Goes to where each lane's first operand says.
  jump_indirect,
  exit,
  /// Waits for the lanes that its last operand names.
  warp_meeting,
  /// Waits for the whole work-group.
  barrier
};

struct Instruction {
  /// Null for an instruction that only steers.
  Handler run = nullptr;
  Flow flow = Flow::next;
  std::uint8_t operand_count = 0;
  Space space = Space::generic;
  bool guard_negated = false;
  Register guard = kNoRegister;
  /// In the order of the text. Numbers have registers too.
  std::array<Register, 6> operands = {};
  /// Added to an address.
  std::uint64_t offset = 0;
  int rounding = FE_TONEAREST;
};

/// A kernel and the functions that it calls, ready to run.
struct Program {
  std::string name;
  int architecture;
  unsigned most_threads;

  /// Callees come before their callers.
  std::vector<Instruction> code;
  std::size_t start;
  /// The statement behind each instruction, in the text that was decoded.
  std::vector<std::string_view> texts;

  Register registers;
  /// The values of the registers that follow those.
  std::vector<std::uint64_t> constants;

  std::vector<Variable> variables;
  /// Where each variable lies in the arguments, in shared memory or in a thread's frame.
  std::vector<std::size_t> offsets;
  std::size_t argument_bytes = 0, shared_bytes = 0, frame_bytes = 0;
  /// The narrowest access that may reach shared memory.
  std::size_t shared_grain = 16;
};

/// The text must outlive the program. An instruction that the stand-in does not know is a fault.
Program decode(std::string_view text);

}  // namespace standin::ptx
