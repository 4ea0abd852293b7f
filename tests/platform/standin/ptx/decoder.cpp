// Turns statements into instructions, and calls, returns and branch tables into plain jumps.

#include <algorithm>
#include <set>

#include "../fault.hpp"
#include "instructions.hpp"

namespace standin::ptx {
namespace {

/// The one function that the driver supplies.
constexpr std::string_view kFailedAssertion = "__assertfail";

Meaning meaning_of(Opcode& opcode, const Statement& statement) {
  if (Meaning found = memory_instruction(opcode)) return found;
  if (Meaning found = bit_instruction(opcode, statement)) return found;
  if (Meaning found = comparison(opcode)) return found;
  if (Meaning found = conversion(opcode)) return found;
  if (Meaning found = collective(opcode)) return found;
  return opcode.type.kind == 'f' ? float_instruction(opcode) : integer_instruction(opcode);
}

/// The name that a call has among its operands.
std::vector<Operand>::const_iterator callee_of(const Statement& call) {
  return std::ranges::find_if(call.operands, [](const Operand& one) { return !one.name.empty(); });
}

class Decoder {
 public:
  explicit Decoder(Source source) : source_(std::move(source)) {
    program_.name = source_.kernel;
    program_.architecture = source_.architecture;
    program_.most_threads = source_.most_threads;
    program_.variables = std::move(source_.variables);
    // Each function keeps the place to return to in a register of its own.
    for (const auto& [name, function] : source_.functions) links_[name] = source_.registers++;
    program_.registers = source_.registers;
  }

  Program finish() {
    lay_out_variables();
    add_function(source_.kernel);
    program_.start = starts_.at(source_.kernel);
    return std::move(program_);
  }

 private:
  void lay_out_variables() {
    std::map<Space, std::size_t> ends;
    for (const Variable& variable : program_.variables) {
      std::size_t& end = ends[variable.space];
      end = (end + variable.alignment - 1) / variable.alignment * variable.alignment;
      program_.offsets.push_back(end);
      end += variable.bytes;
    }
    program_.argument_bytes = ends[Space::argument];
    program_.shared_bytes = ends[Space::shared];
    program_.frame_bytes = ends[Space::local];
  }

  void add_function(std::string_view name) {
    if (starts_.contains(name)) return;
    if (!source_.functions.contains(name)) fault("a call of the absent " + std::string(name));
    require(begun_.insert(name).second, "the stand-in has no recursion");
    const Function& function = source_.functions.at(name);
    for (const Statement& statement : function.statements) {
      if (Opcode(statement.opcode).name != "call") continue;
      require(callee_of(statement) != statement.operands.end(), "a call through a pointer");
      if (callee_of(statement)->name != kFailedAssertion) add_function(callee_of(statement)->name);
    }

    starts_[name] = program_.code.size();
    std::vector<std::size_t> places;
    for (const Statement& statement : function.statements) {
      places.push_back(program_.code.size());
      statement_ = &statement;
      add_statement(name);
    }
    places.push_back(program_.code.size());
    static const Statement end = {.text = "the end", .opcode = "ret", .guard = {}, .operands = {}};
    statement_ = &end;
    add_statement(name);
    for (const auto& [place, label] : jumps_)
      program_.code[place].offset = places.at(function.labels.at(label));
    jumps_.clear();
  }

  void add_statement(std::string_view function) {
    const std::vector<Operand>& operands = statement_->operands;
    const std::string_view name = statement_->opcode.substr(0, statement_->opcode.find('.'));
    if (name == "bra") {
      add_jump(operands.at(0).name);
    } else if (name == "brx") {
      add_table(source_.functions.at(function).branch_tables.at(operands.at(1).name));
    } else if (name == "call") {
      add_call();
    } else if (name == "exit" || (name == "ret" && function == source_.kernel)) {
      append({.flow = Flow::exit});
    } else if (name == "ret") {
      append({.flow = Flow::jump_indirect, .operands = {links_.at(function)}});
    } else {
      add(statement_->opcode, operands);
    }
  }

  void add_jump(std::string_view label) {
    jumps_.emplace_back(program_.code.size(), label);
    append({.flow = Flow::jump});
  }

  /// Jumps into a row of jumps, which a trap ends.
  void add_table(const std::vector<std::string_view>& labels) {
    add("min.u32", {{kScratch}, statement_->operands[0], {.number = labels.size()}});
    add("add.u32", {{kScratch}, {kScratch}, {.number = program_.code.size() + 2}});
    append({.flow = Flow::jump_indirect, .operands = {kScratch}});
    for (const std::string_view label : labels) add_jump(label);
    add("trap", {});
  }

  void add_call() {
    const auto callee = callee_of(*statement_);
    if (callee->name == kFailedAssertion) return add("trap", {});
    const Function& function = source_.functions.at(callee->name);
    auto argument = callee;
    for (const std::uint64_t parameter : function.parameters)
      add_copy(parameter, (++argument)->number);
    add("mov.u32", {{links_.at(callee->name)}, {.number = program_.code.size() + 2}});
    append({.flow = Flow::jump, .offset = starts_.at(callee->name)});
    auto kept = statement_->operands.begin();
    for (const std::uint64_t result : function.results) add_copy((kept++)->number, result);
  }

  void add_copy(std::uint64_t to, std::uint64_t from) {
    const Variable& target = program_.variables.at(window_of(to));
    const Variable& origin = program_.variables.at(window_of(from));
    const std::size_t step = std::min({target.alignment, origin.alignment, sizeof(std::uint64_t)});
    const std::string type = ".param.b" + std::to_string(8 * step);
    for (std::size_t done = 0; done < origin.bytes; done += step) {
      add("ld" + type, {{kScratch}, {.number = from + done}});
      add("st" + type, {{.number = to + done}, {kScratch}});
    }
  }

  void add(std::string_view text, std::vector<Operand> operands) {
    Opcode opcode(text);
    Meaning instruction = meaning_of(opcode, *statement_);
    if (!instruction || !opcode.is_all_taken()) reject();
    // Whether the lane was in range is an optional second result.
    if (opcode.name == "shfl" && operands.size() + 1 == instruction->operand_count)
      operands.insert(operands.begin() + 1, {kSink});
    if (opcode.name == "red") operands.insert(operands.begin(), {kSink});
    if (operands.size() != instruction->operand_count) reject();
    for (std::size_t index = 0; index < operands.size(); ++index)
      instruction->operands.at(index) = register_for(operands[index], *instruction);
    if (opcode.name == "ld" || opcode.name == "st" || opcode.name == "atom" || opcode.name == "red")
      note_access(*instruction, text, opcode.type.bits / 8);
    append(*instruction);
  }

  void note_access(const Instruction& access, std::string_view text, std::size_t element) {
    const bool is_parameter = text.find(".param") != std::string_view::npos;
    if (access.space == Space::shared || (access.space == Space::generic && !is_parameter))
      program_.shared_grain = std::min(program_.shared_grain, element);
  }

  Register register_for(const Operand& operand, Instruction& instruction) {
    if (!operand.name.empty()) reject();
    if (operand.base == kNoRegister) return constant(operand.number);
    if (operand.negated) {
      add("not.pred", {{kScratch}, {operand.base}});
      return kScratch;
    }
    instruction.offset += operand.number;
    return operand.base;
  }

  Register constant(std::uint64_t value) {
    const auto [entry, is_new] = constants_.emplace(value, program_.registers + constants_.size());
    if (is_new) program_.constants.push_back(value);
    return entry->second;
  }

  void append(Instruction instruction) {
    instruction.guard = statement_->guard.base;
    instruction.guard_negated = statement_->guard.negated;
    program_.code.push_back(instruction);
    program_.texts.push_back(statement_->text);
  }

  [[noreturn]] void reject() const {
    fault(program_.name +
          " has an instruction that the stand-in does not know: " + std::string(statement_->text));
  }

  Source source_;
  Program program_;
  std::map<std::string_view, Register> links_;
  std::map<std::string_view, std::size_t> starts_;
  std::set<std::string_view> begun_;
  std::map<std::uint64_t, Register> constants_;
  /// The statement being decoded, and its function's jumps that still lack a target.
  const Statement* statement_ = nullptr;
  std::vector<std::pair<std::size_t, std::string_view>> jumps_;
};

}  // namespace

Program decode(std::string_view text) { return Decoder(parse(text)).finish(); }

}  // namespace standin::ptx
