#include "judge/trial.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "core/text.hpp"
#include "ops/elementwise/backends.hpp"
#include "ops/elementwise/promotion.hpp"

namespace samebits::judging {
namespace {

std::optional<Printing> printing_at(const std::vector<std::optional<Printing>>& list,
                                    std::size_t slot, DType type) {
  return slot < list.size() && is_floating(type) ? list[slot] : std::nullopt;
}

/// Gives a number the type that the elementwise operations would give it beside these operands.
Tensor number_beside(const Operand& number, const std::vector<Operand>& all) {
  std::vector<const Operand*> operands(all.size());
  std::transform(all.begin(), all.end(), operands.begin(), [](const Operand& one) { return &one; });
  const DType promoted = promoted_type(operands);
  const DType type =
      is_real_floating(promoted) && size_of(promoted) == 2 ? DType::float32 : promoted;
  Tensor element(type, {});
  store_value(element.mutable_bytes(), 0, type, typed_number(number, type));
  return element;
}

std::vector<Input> read_inputs(const Operation& operation, const std::vector<Operand>& given,
                               const JudgeOptions& options) {
  const bool has_bias = operation.form == Form::matmul && given.size() == 3;
  if (given.size() != operation.inputs && !has_bias) {
    throw ValueError(concat("expected ", operation.inputs,
                            operation.inputs == 1 ? " input" : " inputs", " for ", operation.name,
                            ", got ", given.size()));
  }
  std::vector<Input> inputs;
  for (const Operand& operand : given) {
    if (const View* array = array_of(&operand)) {
      inputs.push_back(
          {.array = reachable_from(Device(), *array),
           .printing = printing_at(options.printed_inputs, inputs.size(), array->dtype())});
    } else if (operation.form == Form::elementwise) {
      inputs.push_back({.array = number_beside(operand, given), .number = operand});
    } else {
      throw TypeError(concat(operation.name, " takes arrays, got ", type_label(operand)));
    }
  }
  return inputs;
}

using Slots = std::vector<std::optional<Tensor> Outputs::*>;

Slots slots_of(Returns returns) {
  switch (returns) {
    case Returns::values:
      return {&Outputs::values};
    case Returns::indices:
      return {&Outputs::indices};
    case Returns::first_and_last:
      return {&Outputs::indices, &Outputs::last_indices};
    case Returns::entries:
      return {&Outputs::values, &Outputs::indices};
    case Returns::counted_entries:
      return {&Outputs::values, &Outputs::indices, &Outputs::counts};
  }
  throw std::logic_error("an operation has no outputs");
}

Outputs read_outputs(const Operation& operation, const std::vector<std::optional<View>>& given) {
  const Slots slots = slots_of(operation.row().returns);
  if (given.size() > slots.size())
    throw ValueError(concat("expected at most ", slots.size(), " outputs, got ", given.size()));

  Outputs outputs;
  for (std::size_t slot = 0; slot < given.size(); ++slot) {
    if (!given[slot]) continue;
    Tensor output = packed(*given[slot]);
    if (slots[slot] != &Outputs::values && output.dtype() != DType::int64) {
      if (!is_integer(output.dtype())) {
        throw TypeError(concat("expected ", slots[slot] == &Outputs::counts ? "counts" : "indices",
                               " of an integer type, got ", output.dtype()));
      }
      output = astype(output, DType::int64);
    }
    outputs.*slots[slot] = output;
  }
  return outputs;
}

/// Inputs of 16 bits or fewer count as float32, unless the result has their own type.
void widen_narrow_inputs(Trial& trial) {
  std::set<DType> types;
  for (const Input& input : trial.inputs) {
    if (input.is_floating_array()) types.insert(input.array.dtype());
  }
  const std::optional<Tensor>& values = trial.got.values;
  const bool has_other_result = types.size() == 1 && values && is_floating(values->dtype()) &&
                                values->dtype() != *types.begin() && !trial.options.dtype &&
                                !trial.operation.is_fourier();
  if (!has_other_result && std::ranges::none_of(types, is_storage)) return;
  for (Input& input : trial.inputs) {
    if (!input.is_floating_array() || size_of(input.array.dtype()) > 2) continue;
    input.widened_from = input.array.dtype();
    input.array = astype(input.array, DType::float32);
  }
}

}  // namespace

bool Trial::narrows_operands() const {
  return options.operands && std::ranges::any_of(inputs, [&](const Input& input) {
           return input.is_floating_array() &&
                  !Grid::of(*options.operands)
                       .holds_all_of(Grid::of(input.widened_from.value_or(input.array.dtype())));
         });
}

Trial Trial::with_operands(Precision format, double (Grid::*narrow)(double) const) const {
  Trial changed = *this;
  changed.map_elements([grid = Grid::of(format), narrow](double x) { return (grid.*narrow)(x); });
  // Tensor cores may take the narrowed factors. A bias does not pass through the multiplier.
  changed.options.operands = form() == Form::matmul ? std::optional(format) : std::nullopt;
  if (form() == Form::matmul && inputs.size() > 2) changed.inputs[2] = inputs[2];
  return changed;
}

bool Trial::has_rounded_inputs() const {
  return std::any_of(inputs.begin(), inputs.end(),
                     [](const Input& input) { return input.printing; });
}

Trial make_trial(std::string_view name, const std::vector<Operand>& inputs,
                 const std::vector<std::optional<View>>& outputs, const JudgeOptions& options) {
  const Operation& operation = find_operation(name);
  check_options(operation, options);
  Trial trial{operation, read_inputs(operation, inputs, options), read_outputs(operation, outputs),
              options};
  if (trial.got.values)
    trial.printing = printing_at(options.printed_outputs, 0, trial.got.values->dtype());
  if (operation.picks() && options.operands) {
    const Grid grid = Grid::of(*options.operands);
    trial.map_elements([&](double x) { return grid.round(x); });
  }
  trial.may_convert_output =
      !operation.picks() && operation.form != Form::astype && operation.form != Form::random;
  if (trial.may_convert_output) widen_narrow_inputs(trial);
  return trial;
}

}  // namespace samebits::judging
