#pragma once

// The table of layers. A row gives a formula its name and names its parameters, and from that
// Python, the PyTorch lowering and the cases can all call it.

#include <limits>
#include <map>
#include <string_view>
#include <utility>

#include "core/text.hpp"
#include "graph/operations.hpp"

namespace samebits::layers {

using graph::Term;
using graph::Value;
using graph::Values;

/// An operand of a formula that has many.
using In = const Value&;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// The empty alternative is None, or an argument that was left out.
using Argument = std::variant<std::monostate, bool, std::int64_t, double, std::string,
                              std::vector<std::int64_t>, Value>;

struct Layer {
  std::string_view name;
  std::vector<std::string_view> parameters;
  /// Takes an argument for each parameter.
  std::function<Values(std::span<const Argument>)> formula;

  /// Binds the arguments as Python does. Throws TypeError for one that is unknown or repeated.
  Values operator()(std::vector<Argument> positional,
                    const std::map<std::string, Argument>& named) const;
};

using Layers = std::vector<Layer>;

// Each file of this folder, and of those in it, lists its own rows.
Layers activation_layers();
Layers arithmetic_layers();
Layers attention_layers();
Layers complex_layers();
Layers convolution_layers();
Layers ctc_layers();
Layers distribution_layers();
Layers elementary_layers();
Layers elementwise_loss_layers();
Layers error_function_layers();
Layers gamma_function_layers();
Layers grid_sample_layers();
Layers linear_algebra_layers();
Layers loss_layers();
Layers norm_layers();
Layers optimiser_layers();
Layers pooling_layers();
Layers power_layers();
Layers range_layers();
Layers rarer_activation_layers();
Layers resize_layers();
Layers sampling_layers();
Layers scan_layers();
Layers selection_layers();
Layers softmax_layers();
Layers sum_layers();

const Layers& all();

/// Throws ValueError.
const Layer& named(std::string_view name);

/// An argument as the type of its parameter: Value, Term, bool, std::int64_t, double,
/// std::string_view, DType, Shape or Axes. Throws TypeError.
template <class Parameter>
Parameter read(std::string_view name, const Argument& argument);

template <class Parameter>
struct Reader {
  static Parameter of(std::string_view name, const Argument& argument) {
    return read<Parameter>(name, argument);
  }
};

template <class Parameter>
struct Reader<std::optional<Parameter>> {
  static std::optional<Parameter> of(std::string_view name, const Argument& argument) {
    if (std::holds_alternative<std::monostate>(argument)) return std::nullopt;
    return read<Parameter>(name, argument);
  }
};

/// The formula returns one Value or several. Only a std::optional parameter may be left out.
template <class Result, class... Parameters>
Layer layer(std::string_view name, Result (*formula)(Parameters...),
            const std::array<std::string_view, sizeof...(Parameters)>& parameters) {
  const auto call = [=]<std::size_t... kPlace>(std::span<const Argument> arguments,
                                               std::index_sequence<kPlace...>) {
    return Values{
        formula(Reader<std::decay_t<Parameters>>::of(parameters[kPlace], arguments[kPlace])...)};
  };
  return {name, {parameters.begin(), parameters.end()}, [=](std::span<const Argument> arguments) {
            return call(arguments, std::index_sequence_for<Parameters...>());
          }};
}

/// The precision of a formula: its steps are in the working type, and its result is then narrowed.
class Precision {
 public:
  /// The result has the type of `model`, unless one is given. Throws TypeError unless that is a
  /// real floating type.
  explicit Precision(const Value& model, std::optional<DType> result = {});

  [[nodiscard]] DType working() const;
  [[nodiscard]] Value widen(const Term& x) const { return x.as(working(), graph_); }
  [[nodiscard]] Value widen(const std::optional<Value>& x, double missing) const {
    return widen(x ? Term(*x) : Term(missing));
  }
  [[nodiscard]] Value narrow(const Value& x) const { return cast(x, result_); }

 private:
  graph::Graph graph_;
  DType result_;
};

/// By squaring, from the top bit of an exponent that is at least 1.
template <class Number>
Number whole_power(const Number& base, std::int64_t exponent) {
  if (exponent <= 1) return base;
  const Number half = whole_power(base, exponent / 2);
  return exponent % 2 == 0 ? half * half : half * half * base;
}

}  // namespace samebits::layers
