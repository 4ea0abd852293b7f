// The layers of `samebits::nn`, judged by name.

#include "judge/arrays.hpp"
#include "judge/function/verdict.hpp"
#include "judge/operations.hpp"
#include "nn/layer.hpp"
#include "samebits/nn.hpp"

namespace samebits::judging {
namespace {

using Arguments = std::map<std::string, layers::Argument>;

std::vector<std::int64_t> as_list(const Shape& list) { return {list.begin(), list.end()}; }

Arguments settings_of(std::string_view name, const JudgeOptions& options) {
  Arguments named;
  if (name.ends_with("_norm")) named["axis"] = std::int64_t{-1};
  if (name == "layer_norm") named["eps"] = nn::LayerNormOptions().eps;
  if (options.axis)
    named["axis"] = options.axis->all() ? layers::Argument() : as_list(options.axis->list());
  const LayerOptions& given = options.layer;
  const auto take = [&](const char* key, const auto& option) {
    if (option) named[key] = *option;
  };
  take("eps", given.eps);
  take("approximate", given.approximate);
  take("causal", given.causal);
  take("scale", given.scale);
  take("groups", given.groups);
  take("reduction", given.reduction);
  take("ignore_index", given.ignore_index);
  take("label_smoothing", given.label_smoothing);
  for (const auto& [key, list] : {std::pair("stride", given.stride),
                                  {"padding", given.padding},
                                  {"dilation", given.dilation}}) {
    if (list) named[key] = as_list(*list);
  }
  return named;
}

/// The layer's first result, and the arrays that are its graph's inputs.
std::pair<Value, Tensors> build(std::string_view name, const std::vector<Operand>& inputs,
                                const JudgeOptions& options, const graph::Graph& graph) {
  const PublicLayer& layer = *std::ranges::find(kPublicLayers, name, &PublicLayer::name);
  check_layer_options(name, options);
  if (inputs.size() < layer.required || inputs.size() > layer.most) {
    throw ValueError(concat(name, " takes ", layer.required,
                            layer.most > layer.required ? concat(" to ", layer.most) : "",
                            " inputs, got ", inputs.size()));
  }
  Tensors arrays;
  const auto input = [&](const View& x) {
    // Nothing computes in a storage type, so such inputs count as float32.
    const Value value = graph.input(arrays.emplace_back(packed(x)).dtype(), x.shape());
    return is_storage(x.dtype()) ? cast(value, DType::float32) : value;
  };
  std::vector<layers::Argument> positional;
  for (const Operand& operand : inputs) {
    const auto* array = std::get_if<View>(&operand.value());
    if (array == nullptr) throw TypeError(concat("the inputs of ", name, " must be arrays"));
    positional.emplace_back(input(*array));
  }
  Arguments named = settings_of(name, options);
  for (const auto& [key, array] : {std::pair("weight", options.layer.weight),
                                   {"bias", options.layer.bias},
                                   {"mask", options.layer.mask}}) {
    if (array) named[key] = input(*array);
  }
  return {layers::named(name)(std::move(positional), named)[0], arrays};
}

}  // namespace

bool is_public_layer(std::string_view name) {
  return std::ranges::count(kPublicLayers, name, &PublicLayer::name) > 0;
}

DType layer_type(std::string_view name, const std::vector<Operand>& inputs,
                 const JudgeOptions& options) {
  return build(name, inputs, options, {}).first.dtype();
}

Report judge_layer(std::string_view name, const std::vector<Operand>& inputs,
                   const std::vector<std::optional<View>>& outputs, const JudgeOptions& options) {
  if (outputs.size() != 1 || !outputs[0]) throw ValueError(concat(name, " gives one output"));
  const auto [result, arrays] = build(name, inputs, options, graph::Graph::of_definitions());
  const Function function({result}, arrays, {});
  const Tensors ours = function.run({build(name, inputs, options, {}).first});
  return judge_function(function, {packed(*outputs[0])}, {std::string(name), options, ours});
}

}  // namespace samebits::judging
