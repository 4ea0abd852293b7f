// Writes the tape of a group for the layouts that its arrays have.

#include "graph/tape.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.hpp"
#include "graph/row_reducer.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/table.hpp"

namespace samebits::graph {
namespace {

using StepKind = TapeStep::Kind;

/// A few buffers of this size fit the first cache.
constexpr std::int64_t kMapTileBytes = 8192;

/// Work that is done once for each row wants several rows to fill its vectors.
constexpr std::int64_t kRowTileBytes = 32768;

/// These many neighbours of a transposed array use the whole of each cache line.
constexpr std::int64_t kTransposedRows = 16;

/// Whether some array lies closer along this loop than along a row.
bool is_transposed(const ArrayLoop& loop, const ArrayLoop& columns) {
  return !std::ranges::equal(loop.strides, columns.strides, [](std::int64_t down, std::int64_t on) {
    return down == 0 || std::abs(down) > 2 || std::abs(down) >= std::abs(on);
  });
}

void choose_tiles(Tape& tape, const GroupTask& task, int widest) {
  GroupLoops loops(task);
  const bool reduces = task.group.axes != 0;
  if (!reduces) {
    loops.reduced = {loops.kept.back()};
    loops.kept.pop_back();
  }
  auto rows = std::ranges::find_if(
      loops.kept, [&](const ArrayLoop& loop) { return is_transposed(loop, loops.reduced.back()); });
  const bool transposes = rows != loops.kept.end();
  if (!loops.kept.empty()) {
    if (!transposes) --rows;
    tape.rows = *rows;
    loops.kept.erase(rows);
  }
  tape.outer = std::move(loops.kept);
  for (const ArrayLoop& loop : loops.reduced) tape.columns *= loop.size;
  tape.layouts.resize(task.arrays.size());
  for (std::size_t i = 0; i < task.arrays.size(); ++i) {
    TileLayout& layout = tape.layouts[i];
    layout.row_stride = tape.rows.strides.at(i);
    for (const ArrayLoop& loop : loops.reduced)
      append_extent(layout.columns, {loop.size, loop.strides.at(i)});
    if (layout.columns.empty()) layout.columns.push_back({1, 1});
  }

  const std::int64_t capacity = (reduces ? kRowTileBytes : kMapTileBytes) / widest;
  const std::int64_t least_rows = transposes ? std::min(kTransposedRows, tape.rows.size) : 1;
  // Even tiles leave no stub at the end of a row.
  const std::int64_t pieces = reduces ? 1 : ceil_div(tape.columns, capacity / least_rows);
  tape.tile_columns = std::min(tape.columns, round_up(ceil_div(tape.columns, pieces), 64));
  tape.tile_rows = std::clamp(capacity / tape.tile_columns, least_rows, tape.rows.size);
  if (reduces) tape.tile_rows = std::min(tape.tile_rows, RowReducer::kMostRows);
  // The odd cache line keeps the same place of two buffers out of one cache set.
  tape.buffer_bytes = round_up(tape.tile_rows * tape.tile_columns * widest, 128) + 64;
}

class TapeWriter {
 public:
  TapeWriter(Tape& tape, const GroupTask& task, Isa isa)
      : tape_(tape),
        task_(task),
        isa_(isa),
        kernels_(visit_isa(isa, []<Isa kIsa>() { return tape_kernels<kIsa>(); })),
        has_long_rows_(tape.tile_columns >= kLongRow) {}

  void write() {
    const Group& group = task_.group;
    std::vector<int> registers;
    registers.reserve(group.instructions.size());
    tape_.registers.reserve(2 * group.instructions.size());
    tape_.steps.reserve(2 * group.instructions.size());
    std::vector<int> operands;
    for (const Instruction& instruction : group.instructions) {
      operands.clear();
      for (const int operand : instruction.operands) operands.push_back(registers[operand]);
      registers.push_back(translate(instruction, operands));
    }
    for (int i = 0; i < std::ssize(group.stores); ++i)
      store(registers[group.stores[i].instruction], task_.first_store() + i);
    for (std::size_t at = 0; at < tape_.steps.size(); ++at) join_normalisation(at);
    assign_buffers();
  }

 private:
  int translate(const Instruction& instruction, const std::vector<int>& operands) {
    const Spread spread = instruction.per_row ? Spread::per_row : Spread::per_element;
    switch (instruction.kind) {
      case Instruction::Kind::load:
        return load(instruction);
      case Instruction::Kind::scalar:
        return emit({StepKind::scalar, -1, instruction.detail}, {instruction.dtype, Spread::one});
      case Instruction::Kind::cast:
        return converted(repeated(operands[0], spread), instruction.dtype);
      case Instruction::Kind::map:
        return apply(instruction, operands, spread);
      case Instruction::Kind::reduce:
        break;
    }
    tape_.cost += 2 * size_of(instruction.dtype);
    const int terms = repeated(operands[0], Spread::per_element);
    tape_.registers[terms].has_variance_taken |=
        static_cast<Statistic>(instruction.detail) == Statistic::var;
    return emit({StepKind::reduce, -1, instruction.detail, nullptr, operands_of({terms})},
                {instruction.dtype, Spread::per_row});
  }

  int emit(TapeStep step, const Register& result) {
    step.result = static_cast<int>(tape_.registers.size());
    tape_.registers.push_back(result);
    push(step);
    return step.result;
  }

  void push(const TapeStep& step) {
    for (const int operand : step.operands) {
      if (operand >= 0) tape_.registers[operand].last_use = static_cast<int>(tape_.steps.size());
    }
    tape_.steps.push_back(step);
  }

  /// The step that makes a register with that loop, if one later step alone needs it.
  TapeStep* private_source(int number, TileLoop loop) {
    std::int64_t uses = tape_.registers[number].target >= 0 ? 1 : 0;
    for (const TapeStep& step : tape_.steps) uses += std::ranges::count(step.operands, number);
    TapeStep& source = *std::ranges::find(tape_.steps, number, &TapeStep::result);
    return uses == 1 && source.tile_loop == loop ? &source : nullptr;
  }

  /// Lets the last step of a norm take over the centring and scaling of its first operand.
  void join_normalisation(std::size_t at) {
    TapeStep& step = tape_.steps[at];
    if (step.tile_loop == nullptr || (step.detail != SB_FMA && step.detail != SB_MULTIPLY)) return;
    const Register& result = tape_.registers[step.result];
    const auto source = [&](const TapeStep& user, int operation) {
      return private_source(user.operands[0], kernels_.arithmetic(operation, result.dtype, 2));
    };
    const bool centres = step.detail == SB_FMA;
    TapeStep* scaling = source(step, SB_MULTIPLY);
    TapeStep* first = scaling != nullptr && centres ? source(*scaling, SB_SUBTRACT) : scaling;
    if (first == nullptr) return;
    const int x = first->operands[0];
    const int scale = scaling->operands[1];
    const Operands operands =
        centres ? Operands{x, step.operands[1], step.operands[2], first->operands[1], scale}
                : operands_of({x, step.operands[1], scale});
    const TileLoop loop = kernels_.arithmetic(centres ? kNormalise : kRescale, result.dtype,
                                              uniform_among(operands, result.spread));
    // The terms are now read later, so no step between may write where they lie.
    const bool writes = std::any_of(first, &step, [&](const TapeStep& other) {
      return other.result >= 0 && tape_.registers[other.result].target >= 0;
    });
    if (loop == nullptr || writes) return;
    step.operands = operands;
    step.tile_loop = loop;
    for (const int operand : operands) {
      if (operand < 0) break;
      int& last_use = tape_.registers[operand].last_use;
      last_use = std::max(last_use, static_cast<int>(at));
    }
    *scaling = *first = {StepKind::nothing};
  }

  /// A bit for each operand that has fewer values than the result.
  [[nodiscard]] unsigned uniform_among(std::span<const int> operands, Spread spread) const {
    unsigned uniform = 0;
    for (std::size_t i = 0; i < operands.size() && operands[i] >= 0; ++i)
      uniform |= tape_.registers[operands[i]].spread != spread ? 1U << i : 0;
    return uniform;
  }

  [[nodiscard]] RunLoop conversion(DType from, DType to) const {
    if (from == to) return nullptr;
    return visit_isa(isa_, [&]<Isa kIsa>() { return conversion_loop<kIsa>(from, to); });
  }

  /// Whether loops can take the array's rows where they lie.
  [[nodiscard]] bool has_runs(int array) const {
    const TileLayout& layout = tape_.layouts[array];
    return layout.columns.size() == 1 && layout.columns[0].stride == 1 &&
           (has_long_rows_ || layout.row_stride == tape_.columns || tape_.tile_rows == 1);
  }

  int load(const Instruction& instruction) {
    const int array = instruction.detail;
    const TileLayout& layout = tape_.layouts[array];
    const RunLoop loop = conversion(task_.arrays[array]->dtype(), instruction.dtype);
    Register made{instruction.dtype, Spread::per_element};
    if (instruction.per_row || (layout.columns.size() == 1 && layout.columns[0].stride == 0))
      made.spread = layout.row_stride == 0 ? Spread::one : Spread::per_row;
    const bool borrows =
        loop == nullptr &&
        (made.spread == Spread::one || (made.spread == Spread::per_element && has_runs(array)));
    made.persists = !borrows && layout.row_stride == 0;
    tape_.cost += size_of(instruction.dtype);
    loaded_.at(array) =
        emit({borrows ? StepKind::borrow : StepKind::gather, -1, array, loop}, made);
    return loaded_.at(array);
  }

  int repeated(int number, Spread spread) {
    const Register from = tape_.registers[number];
    if (from.spread == spread) return number;
    const bool is_scalar = std::ranges::any_of(tape_.steps, [&](const TapeStep& step) {
      return step.result == number && step.kind == StepKind::scalar;
    });
    return emit({StepKind::repeat, -1, 0, nullptr, operands_of({number})},
                {.dtype = from.dtype, .spread = spread, .persists = is_scalar});
  }

  int converted(int number, DType dtype) {
    const Register from = tape_.registers[number];
    if (from.dtype == dtype) return number;
    return emit({StepKind::apply, -1, 0, conversion(from.dtype, dtype), operands_of({number})},
                {dtype, from.spread});
  }

  int apply(const Instruction& instruction, std::vector<int> operands, Spread spread) {
    for (int& operand : operands) {
      if (tape_.columns < kShortestVectorRow && tape_.registers[operand].spread != Spread::one)
        operand = repeated(operand, spread);
    }
    const TileLoop tile_loop =
        kernels_.arithmetic(instruction.detail, instruction.dtype, uniform_among(operands, spread));
    RunKernel kernel{nullptr, instruction.dtype, instruction.dtype};
    if (tile_loop == nullptr) {
      kernel = run_kernel(instruction.detail, instruction.dtype, isa_);
      for (int& operand : operands) operand = converted(repeated(operand, spread), kernel.reads);
    }
    if (spread == Spread::per_element)
      tape_.cost += size_of(kernel.reads) * (is_maths(instruction.detail) ? 8 : 1);
    TapeStep step{.kind = StepKind::apply,
                  .detail = instruction.detail,
                  .loop = kernel.loop,
                  .tile_loop = tile_loop};
    std::ranges::copy(operands, step.operands.begin());
    return converted(emit(step, {kernel.writes, spread}), instruction.dtype);
  }

  /// Stores come last, so that an array which is also loaded has been read by then.
  void store(int number, int array) {
    const Tensor& target = *task_.arrays[array];
    const auto writer = std::ranges::find(tape_.steps, number, &TapeStep::result);
    const auto is_still_needed = [&](int load) {
      return coincides(*task_.arrays[load], target) &&
             tape_.registers[loaded_.at(load)].last_use > writer - tape_.steps.begin();
    };
    Register& own = tape_.registers[number];
    bool is_direct = own.spread == Spread::per_element && own.dtype == target.dtype() &&
                     own.target < 0 && has_runs(array);
    for (int load = 0; load < task_.first_store(); ++load)
      is_direct = is_direct && !is_still_needed(load);
    tape_.cost += size_of(target.dtype());
    if (is_direct) {
      own.target = array;
    } else {
      push({StepKind::store, -1, array, conversion(own.dtype, target.dtype()),
            operands_of({number})});
    }
  }

  void assign_buffers() {
    std::vector<int> free;
    for (int at = 0; at < std::ssize(tape_.steps); ++at) {
      const TapeStep& step = tape_.steps[at];
      // A loop may write over an operand whose elements lie just where its results go.
      const auto release = [&](bool overwritable) {
        for (const auto* operand = step.operands.begin(); operand != step.operands.end();
             ++operand) {
          if (*operand < 0 || std::find(step.operands.begin(), operand, *operand) != operand)
            continue;
          const Register& own = tape_.registers[*operand];
          if (own.last_use == at && own.buffer >= 0 && !own.persists &&
              overwritable == lies_like_result(own, step))
            free.push_back(own.buffer);
        }
      };
      release(true);
      if (step.result >= 0 && step.kind != StepKind::borrow && step.kind != StepKind::scalar) {
        Register& result = tape_.registers[step.result];
        if (result.target < 0 && (result.persists || free.empty())) {
          result.buffer = tape_.buffers++;
        } else if (result.target < 0) {
          result.buffer = free.back();
          free.pop_back();
        }
      }
      release(false);
    }
  }

  [[nodiscard]] bool lies_like_result(const Register& operand, const TapeStep& step) const {
    return step.kind == StepKind::apply && operand.dtype == tape_.registers[step.result].dtype &&
           operand.spread == tape_.registers[step.result].spread;
  }

  Tape& tape_;
  const GroupTask& task_;
  const Isa isa_;
  const TapeKernels kernels_;
  const bool has_long_rows_;
  std::array<int, kMostArrays> loaded_ = {};
};

}  // namespace

Tape::Tape(const GroupTask& task, Isa isa) {
  // Loops for 16-bit floats may work in float32.
  int widest = sizeof(float);
  for (const Tensor* array : task.arrays) widest = std::max(widest, size_of(array->dtype()));
  for (const Instruction& instruction : task.group.instructions)
    widest = std::max(widest, size_of(instruction.dtype));
  choose_tiles(*this, task, widest);
  TapeWriter(*this, task, isa).write();
}

}  // namespace samebits::graph
