#pragma once

#include <array>
#include <optional>
#include <vector>

#include "judge/arrays.hpp"
#include "judge/operations.hpp"

namespace samebits::judging {

// NOLINTNEXTLINE(bugprone-exception-escape): as for `Operand`.
struct Input {
  /// On the host, in the layout that it came in. A number is one element of the working type.
  Tensor array;
  std::optional<Operand> number = {};
  std::optional<Printing> printing = {};

  /// Whether a fault in reading floating arrays can touch it.
  [[nodiscard]] bool is_floating_array() const { return !number && is_floating(array.dtype()); }
};

/// Packed on the host. Indices and counts are int64.
struct Outputs {
  std::optional<Tensor> values = {};
  std::optional<Tensor> indices = {};
  std::optional<Tensor> last_indices = {};
  std::optional<Tensor> counts = {};

  static constexpr std::array kAll = {&Outputs::values, &Outputs::indices, &Outputs::last_indices,
                                      &Outputs::counts};
};

/// A question to the judge. A cause is tried by asking a changed copy.
struct Trial {
  Operation operation;
  std::vector<Input> inputs;
  Outputs got;
  JudgeOptions options;
  /// Of the values.
  std::optional<Printing> printing = {};
  /// Whether any step may flush a subnormal.
  bool flushes = false;

  [[nodiscard]] Form form() const { return operation.form; }
  [[nodiscard]] const Tensor& x() const { return inputs[0].array; }
  [[nodiscard]] Axes axis() const { return axis_of(operation, options); }
  /// For an operation along exactly one axis.
  [[nodiscard]] std::int64_t one_axis() const { return axis().list()[0]; }
  [[nodiscard]] bool has_rounded_inputs() const;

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
