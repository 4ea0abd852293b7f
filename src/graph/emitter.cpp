// Instruction n becomes the variable vn, which holds the bits of its value. In a kernel over rows,
// one with a value for each row is a member of `row` instead, and is kept from phase to phase.

#include "graph/emitter.hpp"

#include "core/text.hpp"
#include "ops/elementwise/backends.hpp"

namespace samebits::graph {
namespace {

/// One kernel serves all three of these types in memory, since compiling costs more than asking.
bool is_float32_or_narrower(DType type) {
  return is_real_floating(type) && working_dtype(type) == DType::float32;
}

std::string array_parameter(const Group& group, std::size_t array, std::string_view name) {
  return concat(array < group.loads.size() ? "const " : "", "SB_GLOBAL sb_u8* ", name, array);
}

std::size_t arrays_of(const Group& group) { return group.loads.size() + group.stores.size(); }

class Emitter {
 public:
  Emitter(const Group& group, const std::vector<Node>& nodes) : group_(group), nodes_(nodes) {}

  [[nodiscard]] std::string run() const {
    std::vector<std::string> parameters;
    std::vector<std::string> names;
    for (std::size_t array = 0; array < arrays_of(group_); ++array) {
      parameters.push_back(array_parameter(group_, array, "array"));
      names.push_back(concat("array", array));
    }
    return concat("#define SB_ARRAY_COUNT ", arrays_of(group_), "\n#define SB_SCALAR_COUNT ",
                  group_.scalars.size(), "\n#define SB_ARRAY_PARAMETERS ", join(parameters, ", "),
                  "\n#define SB_ARRAYS ", join(names, ", "), "\n#include \"graph/fused.h\"\n",
                  group_.axes == 0 ? map() : phases());
  }

 private:
  using Kind = Instruction::Kind;

  [[nodiscard]] std::string name_of(int number) const {
    return concat(group_.instructions[number].per_row ? "row->v" : "v", number);
  }

  [[nodiscard]] std::string expression(const Instruction& instruction) const {
    const int type = type_code(instruction.dtype);
    std::vector<std::string> operands(kMostInputs, "0");
    for (std::size_t i = 0; i < instruction.operands.size(); ++i)
      operands[i] = name_of(instruction.operands[i]);
    switch (instruction.kind) {
      case Kind::load:
        return load(instruction.detail, instruction.dtype);
      case Kind::scalar:
        return concat("given->scalars[", instruction.detail, ']');
      case Kind::cast:
        return concat("sb_cast_bits(", operands[0], ", ",
                      type_code(group_.instructions[instruction.operands[0]].dtype), ", ", type,
                      ')');
      case Kind::map:
        return concat("sb_apply(", instruction.detail, ", sb_part_type(", type, "), ",
                      join(operands, ", "), group_.axes == 0 ? ", sure)" : ", 0)");
      case Kind::reduce:
        break;
    }
    return "reduced";
  }

  [[nodiscard]] DType stored_type(std::size_t array) const {
    const std::size_t loads = group_.loads.size();
    return nodes_[array < loads ? group_.loads[array] : group_.stores[array - loads].node]
        .type.dtype;
  }

  [[nodiscard]] bool is_typed_late(std::size_t array, DType variable) const {
    return variable == DType::float32 && is_float32_or_narrower(stored_type(array));
  }

  [[nodiscard]] std::string bytes_of(std::size_t array) const {
    const DType stored = stored_type(array);
    return is_float32_or_narrower(stored) ? concat("sb_float_bytes(SB_TYPE_OF(", array, "))")
                                          : concat(size_of(stored));
  }

  /// A group of maps works on packets, and one over rows straight on memory.
  [[nodiscard]] std::string load(std::size_t array, DType variable) const {
    const std::string bits =
        group_.axes == 0
            ? concat("sb_part_of(packets[", array, "], SB_ELEMENT_OF(", array, ", i), ",
                     bytes_of(array), ')')
            : concat("sb_load_bits(array", array, ", at.of[", array, "], ", bytes_of(array), ')');
    if (is_typed_late(array, variable))
      return concat("sb_from_stored_float(", bits, ", SB_TYPE_OF(", array, "))");
    return concat("sb_cast_bits(", bits, ", ", type_code(stored_type(array)), ", ",
                  type_code(variable), ')');
  }

  [[nodiscard]] std::string store(std::size_t array, int number) const {
    const DType variable = group_.instructions[number].dtype;
    const std::string bits =
        is_typed_late(array, variable)
            ? concat("sb_to_stored_float(", name_of(number), ", SB_TYPE_OF(", array, "))")
            : concat("sb_cast_bits(", name_of(number), ", ", type_code(variable), ", ",
                     type_code(stored_type(array)), ')');
    return concat(group_.axes == 0
                      ? concat("  sb_set_part(&packets[", array, "], i, ")
                      : concat("  sb_store_bits(array", array, ", at.of[", array, "], "),
                  bytes_of(array), ", ", bits, ");\n");
  }

  [[nodiscard]] std::string statement(int number) const {
    const Instruction& instruction = group_.instructions[number];
    return concat(instruction.per_row ? "  " : "  const sb_u64 ", name_of(number), " = ",
                  expression(instruction), ";\n");
  }

  /// All the statements for one element that these instructions need.
  [[nodiscard]] std::string statements_for(const std::vector<int>& wanted) const {
    std::vector<bool> is_needed(group_.instructions.size());
    for (const int number : wanted) is_needed[number] = true;
    std::string text;
    for (int number = static_cast<int>(is_needed.size()) - 1; number >= 0; --number) {
      if (!is_needed[number] || group_.instructions[number].per_row) continue;
      for (const int operand : group_.instructions[number].operands) is_needed[operand] = true;
      text.insert(0, statement(number));
    }
    return text;
  }

  static std::string context() {
    return "const SbGiven* given, SbOffsets at, SbRow* row, SB_ARRAY_PARAMETERS) {\n";
  }

  /// The body of a function that works out and stores what there is for each row, or each element.
  [[nodiscard]] std::string stores(bool per_row) const {
    std::vector<int> wanted;
    std::string text;
    for (std::size_t i = 0; i < group_.stores.size(); ++i) {
      const int number = group_.stores[i].instruction;
      if (group_.instructions[number].per_row != per_row) continue;
      wanted.push_back(number);
      text += store(group_.loads.size() + i, number);
    }
    return concat(statements_for(wanted), text, "}\n");
  }

  [[nodiscard]] std::string map() const {
    std::string loaded;
    std::string stored;
    for (std::size_t array = 0; array < arrays_of(group_); ++array)
      (array < group_.loads.size() ? loaded : stored) +=
          concat(" DO(", array, ", ", bytes_of(array), ')');
    return concat("#define SB_EACH_LOAD(DO)", loaded, "\n#define SB_EACH_STORE(DO)", stored,
                  "\nSB_FUNCTION void map_element(const SbGiven* given, SbPacket* packets, ",
                  "sb_i32 i, int* sure) {\n", stores(false));
  }

  /// Phase p begins with the result of reduction p - 1, and ends with the terms of reduction p.
  [[nodiscard]] std::string phases() const {
    std::string members;
    std::vector<std::string> beginnings(1);
    std::string terms;
    std::string statistics;
    DType type = {};
    for (int number = 0; number < std::ssize(group_.instructions); ++number) {
      const Instruction& instruction = group_.instructions[number];
      if (!instruction.per_row) continue;
      members += concat("  sb_u64 v", number, ";\n");
      if (instruction.kind == Kind::reduce) {
        const std::size_t phase = beginnings.size() - 1;
        terms += concat("  if (phase == ", phase, ") {\n", statements_for(instruction.operands),
                        "  return ", name_of(instruction.operands[0]), ";\n  }\n");
        statistics += concat("(phase) == ", phase, " ? ", instruction.detail, " : ");
        type = instruction.dtype;
        beginnings.emplace_back();
      }
      // A row's loads come before any barrier, since another thread may store in their place.
      (instruction.kind == Kind::load ? beginnings[0] : beginnings.back()) += statement(number);
    }
    std::string text =
        concat("#define SB_TYPE sb_part_type(", type_code(type), ")\n#define SB_REDUCTIONS ",
               beginnings.size() - 1, "\n#define SB_STATISTIC(phase) (", statistics,
               "0)\ntypedef struct {\n", members,
               "} SbRow;\nSB_FUNCTION void begin_phase(sb_i32 phase, sb_u64 reduced, ", context());
    for (std::size_t phase = 0; phase < beginnings.size(); ++phase)
      text += concat("  if (phase == ", phase, ") {\n", beginnings[phase], "  }\n");
    return concat(text, "}\nSB_FUNCTION sb_u64 term_of(sb_i32 phase, ", context(), terms,
                  "  return 0;\n}\nSB_FUNCTION void store_element(", context(), stores(false),
                  "SB_FUNCTION void store_row(", context(), stores(true));
  }

  const Group& group_;
  const std::vector<Node>& nodes_;
};

}  // namespace

std::string emit(const Group& group, const std::vector<Node>& nodes) {
  return Emitter(group, nodes).run();
}

std::string emit_batch(const Group& group, std::int64_t count) {
  std::vector<std::string> parameters;
  std::string cases;
  for (std::int64_t set = 0; set < count; ++set) {
    const std::string name = concat("set", set, '_');
    cases += concat(" case ", set, ':');
    for (std::size_t array = 0; array < arrays_of(group); ++array) {
      parameters.push_back(array_parameter(group, array, name));
      cases += concat(" array", array, " = ", name, array, ';');
    }
    cases += " break;";
  }
  return concat("#define SB_SETS ", count, "\n#define SB_SET_PARAMETERS ", join(parameters, ", "),
                "\n#define SB_SET_CASES", cases, '\n');
}

}  // namespace samebits::graph
