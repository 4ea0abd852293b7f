#pragma once

#include <optional>

#include "opcode.hpp"
#include "program.hpp"

namespace standin::ptx {

/// An instruction without its operands, or nothing for an opcode of another family.
using Meaning = std::optional<Instruction>;

Meaning integer_instruction(Opcode& opcode);
Meaning bit_instruction(Opcode& opcode, const Statement& statement);
Meaning float_instruction(Opcode& opcode);
Meaning comparison(Opcode& opcode);
Meaning conversion(Opcode& opcode);
Meaning memory_instruction(Opcode& opcode);
Meaning collective(Opcode& opcode);

/// Makes an instruction round as .rn, .rz, .rm or .rp says, or with "i" as .rni and its kin do.
/// False if the opcode has none of them.
bool take_rounding(Opcode& opcode, Instruction& instruction, const std::string& suffix = "");

}  // namespace standin::ptx
