#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace standin::ptx {

/// Registers are numbered through the whole module, since no function may call itself.
using Register = std::uint32_t;

enum FixedRegister : Register {
  kNoRegister,
  kThreadIndex,
  kGroupIndex,
  kThreadCount,
  kGroupCount,
  kLaneIndex,
  kLowerLanes,
  kCarry,
  /// Takes the results that nobody wants.
  kSink,
  /// Links the steps of a statement that is decoded as several instructions.
  kScratch,
  kFirstDeclared
};

enum class Space : std::uint8_t { generic, global, shared, local, argument };

/// Each variable has a window of addresses to itself, so that no overrun reaches its neighbour.
constexpr int kWindowBits = 20;

struct Variable {
  Space space;
  /// Aligned as declared and no better.
  std::uint64_t address;
  std::size_t alignment;
  std::size_t bytes;
  /// The initial bytes of a table.
  std::string contents;
};

/// A register plus a number. A variable stands for its address, and a label keeps its name.
struct Operand {
  Register base = kNoRegister;
  std::uint64_t number = 0;
  std::string_view name = {};
  bool negated = false;
};

struct Statement {
  std::string_view text;
  std::string_view opcode;
  Operand guard;
  /// With the elements of vectors and lists spread out.
  std::vector<Operand> operands;
  bool starts_with_vector = false;
};

struct Function {
  /// The addresses of its results, then of its parameters, as a call lists them.
  std::vector<std::uint64_t> results, parameters;
  std::vector<Statement> statements;
  std::map<std::string_view, std::size_t> labels;
  std::map<std::string_view, std::vector<std::string_view>> branch_tables;
};

/// A module with one kernel. It points into the text that it was parsed from.
struct Source {
  /// 90 for sm_90.
  int architecture = 0;
  std::string_view kernel;
  unsigned most_threads = 1024;
  Register registers = kFirstDeclared;
  std::vector<Variable> variables;
  std::map<std::string_view, Function> functions;
};

/// The index of the variable whose window holds the address. It is out of range if none does.
constexpr std::size_t window_of(std::uint64_t address) { return (address >> kWindowBits) - 1; }

Source parse(std::string_view text);

}  // namespace standin::ptx
