#include "nn/layer.hpp"

#include <algorithm>

#include "numeric/element.hpp"

namespace samebits::layers {
namespace {

using List = std::vector<std::int64_t>;

[[noreturn]] void refuse(std::string_view name, std::string_view expected, const Argument& given) {
  constexpr std::array<std::string_view, std::variant_size_v<Argument>> kKinds = {
      "None", "a bool", "an integer", "a float", "a string", "a list", "an array"};
  throw TypeError(concat(name, " must be ", expected, ", got ", kKinds.at(given.index())));
}

template <class Alternative>
const Alternative& alternative(std::string_view name, std::string_view expected,
                               const Argument& argument) {
  if (const auto* held = std::get_if<Alternative>(&argument)) return *held;
  refuse(name, expected, argument);
}

}  // namespace

Values Layer::operator()(std::vector<Argument> positional,
                         const std::map<std::string, Argument>& named) const {
  const std::size_t given = positional.size();
  if (given > parameters.size())
    throw TypeError(concat("expected at most ", parameters.size(), " arguments, got ", given));
  positional.resize(parameters.size());
  for (const auto& [keyword, argument] : named) {
    const std::size_t place = std::ranges::find(parameters, keyword) - parameters.begin();
    if (place == parameters.size()) throw TypeError(concat("there is no parameter ", keyword));
    if (place < given) throw TypeError(concat(keyword, " is given twice"));
    positional[place] = argument;
  }
  return formula(positional);
}

const Layers& all() {
  // It is never destroyed, because other threads may still be computing at exit.
  static const Layers& rows = *new Layers([] {
    Layers merged;
    for (const auto list : {
             activation_layers,
             arithmetic_layers,
             attention_layers,
             complex_layers,
             convolution_layers,
             ctc_layers,
             distribution_layers,
             elementary_layers,
             elementwise_loss_layers,
             error_function_layers,
             gamma_function_layers,
             grid_sample_layers,
             linear_algebra_layers,
             loss_layers,
             norm_layers,
             optimiser_layers,
             pooling_layers,
             power_layers,
             range_layers,
             rarer_activation_layers,
             resize_layers,
             sampling_layers,
             scan_layers,
             selection_layers,
             softmax_layers,
             sum_layers,
         })
      std::ranges::move(list(), std::back_inserter(merged));
    std::ranges::sort(merged, {}, &Layer::name);
    if (const auto twice = std::ranges::adjacent_find(merged, {}, &Layer::name);
        twice != merged.end())
      throw std::logic_error(concat("two layers are named ", twice->name));
    return merged;
  }());
  return rows;
}

const Layer& named(std::string_view name) {
  const auto found = std::ranges::lower_bound(all(), name, {}, &Layer::name);
  if (found == all().end() || found->name != name)
    throw ValueError(concat("there is no layer '", name, "'"));
  return *found;
}

template <>
Value read(std::string_view name, const Argument& argument) {
  return alternative<Value>(name, "an array", argument);
}

template <>
std::int64_t read(std::string_view name, const Argument& argument) {
  return alternative<std::int64_t>(name, "an integer", argument);
}

template <>
bool read(std::string_view name, const Argument& argument) {
  if (const auto* number = std::get_if<std::int64_t>(&argument)) return *number != 0;
  return alternative<bool>(name, "True or False", argument);
}

template <>
double read(std::string_view name, const Argument& argument) {
  if (const auto* number = std::get_if<std::int64_t>(&argument))
    return static_cast<double>(*number);
  if (const auto* truth = std::get_if<bool>(&argument)) return *truth ? 1 : 0;
  return alternative<double>(name, "a real number", argument);
}

template <>
Term read(std::string_view name, const Argument& argument) {
  if (const auto* value = std::get_if<Value>(&argument)) return *value;
  return read<double>(name, argument);
}

template <>
std::string_view read(std::string_view name, const Argument& argument) {
  return alternative<std::string>(name, "a string", argument);
}

template <>
DType read(std::string_view name, const Argument& argument) {
  return parse_dtype(read<std::string_view>(name, argument));
}

template <>
Shape read(std::string_view name, const Argument& argument) {
  if (const auto* number = std::get_if<std::int64_t>(&argument)) return {*number};
  const List& list = alternative<List>(name, "an integer or a tuple of integers", argument);
  return {list.begin(), list.end()};
}

template <>
Axes read(std::string_view name, const Argument& argument) {
  return std::holds_alternative<std::monostate>(argument) ? Axes()
                                                          : Axes(read<Shape>(name, argument));
}

Precision::Precision(const Value& model, std::optional<DType> result)
    : graph_(model.graph()), result_(result.value_or(model.dtype())) {
  require_arithmetic_type(result_);
  if (!is_real_floating(result_)) {
    throw TypeError(
        concat("expected a real floating type, got ", result_, "; convert with astype"));
  }
}

DType Precision::working() const { return working_dtype(result_); }

}  // namespace samebits::layers
