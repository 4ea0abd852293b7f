#pragma once

#include <array>
#include <optional>
#include <vector>

#include "judge/arrays.hpp"
#include "judge/operations.hpp"

namespace samebits::judging {

// NOLINTNEXTLINE(bugprone-exception-escape): as for `Operand`.
struct Input {
  /// It is on the host, in the layout that it came in. A number is one element of the working type.
  Tensor array;
  std::optional<Operand> number = {};
  std::optional<Printing> printing = {};
  /// The type that it came in, if the work is taken to be done in float32.
  std::optional<DType> widened_from = {};

  /// Whether a fault in reading floating arrays can touch it.
  [[nodiscard]] bool is_floating_array() const { return !number && is_floating(array.dtype()); }
};

/// Each output is packed on the host. Indices and counts are int64.
struct Outputs {
  std::optional<Tensor> values = {};
  std::optional<Tensor> indices = {};
  std::optional<Tensor> last_indices = {};
  std::optional<Tensor> counts = {};

  static constexpr std::array kAll = {&Outputs::values, &Outputs::indices, &Outputs::last_indices,
                                      &Outputs::counts};
};

/// A trial puts one result before the judge. A cause is tested by judging a changed copy.
struct Trial {
  Operation operation;
  std::vector<Input> inputs;
  Outputs got;
  JudgeOptions options;
  /// How the output values were printed, if they were read from text.
  std::optional<Printing> printing = {};
  /// Whether any step may flush a subnormal.
  bool flushes = false;
  /// Whether the values have yet to be converted, if they have another floating type than ours.
  bool may_convert_output = false;
  /// The type that the values had before they were converted.
  std::optional<DType> output_type = {};
  /// Whether converting them to our type lost digits.
  bool output_was_rounded = false;
  /// Once the result has failed as a whole, only this share of each bound's simulated part is
  /// allowed.
  double tightening = 1;

  [[nodiscard]] Form form() const { return operation.form; }
  [[nodiscard]] const Tensor& x() const { return inputs[0].array; }
  [[nodiscard]] Axes axis() const { return axis_of(operation, options); }
  /// The operation must work along exactly one axis.
  [[nodiscard]] std::int64_t one_axis() const { return axis().list()[0]; }
  [[nodiscard]] bool has_rounded_inputs() const;
  /// Whether `operands` is declared, and narrower than some input.
  [[nodiscard]] bool narrows_operands() const;
  /// The same trial, with inputs that `narrow` has already brought to `format`.
  [[nodiscard]] Trial with_operands(Precision format, double (Grid::*narrow)(double) const) const;

  /// Sets each floating input to `mapped(input, change)`, and the values too if they are picked.
  template <class Change>
  void map_elements(const Change& change) {
    for (Input& input : inputs) {
      if (input.is_floating_array()) input.array = mapped(input.array, change);
    }
    if (operation.picks() && got.values && is_floating(got.values->dtype()))
      got.values = mapped(*got.values, change);
  }
};

/// Checks the arguments, and brings the arrays to the host.
Trial make_trial(std::string_view name, const std::vector<Operand>& inputs,
                 const std::vector<std::optional<View>>& outputs, const JudgeOptions& options);

}  // namespace samebits::judging
