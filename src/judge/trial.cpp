#include "judge/trial.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "ops/elementwise/backends.hpp"
#include "ops/elementwise/promotion.hpp"

namespace samebits::judging {
namespace {

std::optional<Printing> printing_at(const std::vector<std::optional<Printing>>& list,
                                    std::size_t slot, DType type) {
  return slot < list.size() && is_floating(type) ? list[slot] : std::nullopt;
}

/// As the elementwise operations type it.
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

Outputs read_outputs(const Operation& operation, const std::vector<std::optional<View>>& given) {
  const Form form = operation.form;
  std::vector<std::optional<Tensor> Outputs::*> slots = {&Outputs::values};
  if (operation.picks()) slots.push_back(&Outputs::indices);
  if (form == Form::mode) slots.push_back(&Outputs::counts);
  if (form == Form::arg_extreme || form == Form::argsort) slots = {&Outputs::indices};
  if (form == Form::first_last) slots = {&Outputs::indices, &Outputs::last_indices};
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

}  // namespace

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
  return trial;
}

}  // namespace samebits::judging
