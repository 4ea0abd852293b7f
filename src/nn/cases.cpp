// The cases of the layers, and their runner.
//
// Each graph is a device kernel of its own, which every platform check compiles. So a
// layer has few cases, and mostly in the types that share the kernels of float32.

#include "cases/family.hpp"
#include "core/entry_point.hpp"
#include "graph/program.hpp"
#include "nn/layer.hpp"
#include "numeric/element.hpp"
#include "samebits/product.hpp"

namespace samebits::cases {
namespace {

using Cases = std::vector<Case>;

using Named = std::map<std::string, layers::Argument>;

Named with_inputs(const layers::Layer& layer, Named named, std::span<const Tensor> inputs,
                  graph::Call& call) {
  for (const std::string_view parameter : layer.parameters) {
    if (inputs.empty() || named.contains(std::string(parameter))) continue;
    named.emplace(parameter, call.input(inputs.front()));
    inputs = inputs.subspan(1);
  }
  if (!inputs.empty()) throw std::logic_error("a case has more inputs than its layer takes");
  return named;
}

Tensors run_layer(const layers::Layer& layer, const Tensors& inputs, const Arguments& arguments,
                  Device device) {
  Named named;
  for (const auto& [keyword, given] : arguments)
    named[keyword] = std::visit([](const auto& held) -> layers::Argument { return held; }, given);
  named.erase("calls");
  const std::size_t share = inputs.size() / argument<std::int64_t>(arguments, "calls", 1);
  return entry_point(layer.name, [&] {
    graph::Call call;
    graph::Values results;
    for (auto rest = std::span(inputs); !rest.empty(); rest = rest.subspan(share)) {
      std::ranges::copy(layer({}, with_inputs(layer, named, rest.first(share), call)),
                        std::back_inserter(results));
    }
    return call.finish(results, device);
  });
}

/// A formula whose inputs all have one type and shape.
struct Uniform {
  const char* layer;
  int inputs;
  Arguments arguments = {};
  /// Whether it gets a float64 case, which is a further kernel.
  bool in_float64 = false;
};

/// Ordinary values in float32 show each rounding, and special ones in a 16-bit type the rest.
void add_uniform(Cases& cases, const Shape& shape, const std::vector<Uniform>& formulas) {
  std::size_t turn = 0;
  for (const Uniform& formula : formulas) {
    const auto add = [&](DType dtype, Pattern pattern, Layout layout) {
      const Input input{dtype, shape, pattern, layout};
      cases.push_back({formula.layer, std::vector(formula.inputs, input), formula.arguments});
    };
    add(DType::float32, Pattern::normal, Layout::contiguous);
    add(in_turn(std::array{DType::bfloat16, DType::float16}, turn++), Pattern::specials,
        Layout::sliced);
    if (formula.in_float64) add(DType::float64, Pattern::normal, Layout::reversed);
  }
}

void add_pointwise(Cases& cases) {
  const Arguments tanh_form = {{"approximate", "tanh"}};
  add_uniform(cases, {131},
              {{"gelu", 1, {}, true},
               {"gelu", 1, tanh_form},
               {"gelu_gradient", 2},
               {"gelu_gradient", 2, tanh_form},
               {"silu", 1},
               {"silu_gradient", 2},
               {"tanh_gradient", 2},
               {"sigmoid_gradient", 2},
               {"leaky_relu", 1, {{"slope", 0.3}}},
               {"leaky_relu_gradient", 2, {{"slope", 0.3}}},
               {"relu_gradient", 2, {{"threshold", 0.0}}},
               {"hardtanh_gradient", 2, {{"least", -0.3}, {"most", 1.0}}},
               {"addcmul", 3, {{"value", 0.3}}},
               {"addcdiv", 3, {{"value", 0.3}}},
               {"axpby", 2, {{"alpha", 0.3}, {"beta", -0.7}}},
               {"lerp", 2, {{"weight", 0.3}}},
               {"lerp", 3},
               {"whole_power", 1, {{"exponent", std::int64_t{-5}}}}});
  for (const Pattern pattern : {Pattern::normal, Pattern::specials})
    cases.push_back(as_if_large({"gelu", {{DType::float32, {133}, pattern}}}));
  cases.push_back(as_if_large({"addcmul",
                               {{DType::bfloat16, {3, 40}, Pattern::normal},
                                {DType::bfloat16, {3, 1}, Pattern::normal},
                                {DType::bfloat16, {3, 40}, Pattern::specials, Layout::sliced}},
                               {{"value", 0.3}}}));
  cases.push_back({"gelu", {{DType::float32, {70001}, Pattern::normal}}, {}, Size::medium});
}

void add_kin_of_softmax(Cases& cases) {
  const Arguments rows = {{"axis", axis(-1)}};
  add_uniform(cases, {19, 3}, {{"logsumexp", 1, rows}, {"safe_softmax", 1, rows}});
  for (const char* layer : {"logsumexp", "safe_softmax"})
    cases.push_back({layer, {{DType::float32, {41, 2}, Pattern::masked}}, rows});
  add_uniform(cases, {19, 3}, {{"softmax_gradient", 2, rows}, {"log_softmax_gradient", 2, rows}});
}

/// The statistics that a gradient takes are in the working type, as the norm gave them.
void add_norms(Cases& cases, DType dtype, Pattern pattern, std::int64_t rows, std::int64_t length,
               Size size = Size::small) {
  const Input x{dtype, {rows, length}, pattern};
  const Input weight{dtype, {length}, Pattern::normal};
  const Input mean{working_dtype(dtype), {rows, 1}, Pattern::normal};
  const Input rstd{working_dtype(dtype), {rows, 1}, Pattern::positive};
  const Arguments along = {{"axis", axis(-1)}};
  cases.push_back({"layer_norm", {x, weight, weight}, {{"axis", axis(-1)}, {"eps", 1e-5}}, size});
  cases.push_back({"rms_norm", {x, weight}, along, size});
  if (dtype == DType::float64) return;
  cases.push_back({"layer_norm_gradient", {x, x, weight, mean, rstd}, along, size});
  cases.push_back({"rms_norm_gradient", {x, x, weight, rstd}, along, size});
}

void add_batch_norms(Cases& cases, DType dtype, Pattern pattern) {
  const Input x{dtype, {3, 5, 7}, pattern};
  const Input channels{dtype, {5, 1}, Pattern::normal};
  const Input variance{dtype, {5, 1}, Pattern::positive};
  const Arguments eps = {{"eps", 1e-5}};
  cases.push_back({"frozen_norm", {x, channels, channels, channels, variance}, eps});
  cases.push_back({"frozen_norm_gradient", {x, x, channels, channels, variance}, eps});
  const Input running{dtype, {67}, pattern};
  const Input batch{DType::float32, {67}, pattern};
  cases.push_back({"running_statistics",
                   {running, running, batch, batch},
                   {{"count", 21.0}, {"momentum", 0.1}}});
}

Input normal(DType dtype, const Shape& shape, Layout layout = Layout::contiguous) {
  return {dtype, shape, Pattern::normal, layout};
}

void add_attention(Cases& cases, DType dtype) {
  const Input q = normal(dtype, {2, 3, 5});
  const Input k = normal(dtype, {1, 7, 5}, Layout::transposed);
  const Arguments causal = {{"mask", kNone}, {"causal", true}};
  cases.push_back({"attention", {q, k, k}, causal});
  cases.push_back({"attention_gradient", {q, q, k, k}, causal});
  // The queries' first open keys differ, and their products have two blocks.
  const Input many = normal(dtype, {2, 300, 5});
  cases.push_back({"attention", {q, many, many, {dtype, {3, 300}, Pattern::masked}}});
}

void add_windows(Cases& cases, DType dtype) {
  const Input fine = normal(dtype, {2, 4, 7, 6}, Layout::transposed);
  const Input coarse = normal(dtype, {2, 6, 3, 7});
  const Input weight = normal(dtype, {6, 2, 3, 2});
  const Arguments geometry = {
      {"stride", List{2, 1}}, {"padding", List{0, 1}}, {"groups", std::int64_t{2}}};
  cases.push_back({"convolution", {fine, weight, normal(dtype, {6})}, geometry});
  cases.push_back({"convolution_gradient", {coarse, fine, weight}, geometry});
  cases.push_back({"transposed_convolution", {coarse, weight, normal(dtype, {4})}, geometry});
  const Arguments sliding = {{"size", List{3, 2}}, {"stride", List{2, 1}}, {"padding", List{0, 1}}};
  const Input pooled = normal(dtype, {2, 4, 3, 7});
  cases.push_back({"max_pool", {{dtype, fine.shape, Pattern::specials}}, sliding});
  cases.push_back({"average_pool", {fine}, sliding});
  cases.push_back({"average_pool_gradient", {pooled, fine}, sliding});
  cases.push_back({"adaptive_average_pool", {fine}, {{"size", List{3, 4}}}});
}

void add_losses(Cases& cases, DType dtype) {
  const Input x = normal(dtype, {9, 10});
  const Input classes{DType::int64, {9}, Pattern::classes};
  const Input weight{dtype, {10}, Pattern::positive};
  const Arguments ignoring = {{"ignore_index", std::int64_t{3}}};
  cases.push_back({"mse_loss", {x, x}, {{"reduction", "mean"}}});
  cases.push_back({"cross_entropy", {x, classes, weight}, ignoring});
  cases.push_back({"nll_loss_gradient", {normal(dtype, {}), x, classes, weight}, ignoring});
}

void add_products(Cases& cases) {
  std::size_t turn = 0;
  for (const char* operation : {"prod", "cumprod"}) {
    for (const DType type : {DType::float32, DType::float64, DType::bfloat16, DType::int32}) {
      for (const Pattern pattern : {Pattern::normal, Pattern::specials}) {
        const Input x{type, {3, 41}, pattern, in_turn(kLayouts, turn)};
        cases.push_back({operation, {x}, {{"axis", axis(pattern == Pattern::normal ? 1 : 0)}}});
        ++turn;
      }
    }
  }
}

void add_benchmarks(Cases& cases) {
  const Input x = normal(DType::float32, {1024, 768});
  const Input weight = normal(DType::float32, {768});
  const Arguments along = {{"axis", axis(-1)}, {"eps", 1e-5}};
  cases.push_back({"layer_norm", {x, weight, weight}, along, Size::large});
  cases.push_back({"rms_norm", {x, weight}, along, Size::large});
  cases.push_back({"gelu", {normal(DType::float32, {1024, 3072})}, {}, Size::large});
}

void add_optimisers(Cases& cases) {
  const auto add = [&](const char* layer, DType dtype, std::initializer_list<Pattern> patterns,
                       const Arguments& arguments) {
    cases.push_back({layer, {}, arguments});
    for (const Pattern pattern : patterns) cases.back().inputs.push_back({dtype, {131}, pattern});
  };
  const auto sgd = [](bool every_option) -> Arguments {
    return {{"lr", 0.03},
            {"weight_decay", every_option ? 0.3 : 0.0},
            {"maximize", every_option},
            {"momentum", 0.9},
            {"dampening", 0.2},
            {"nesterov", every_option}};
  };
  add("sgd_step", DType::float32, {Pattern::normal, Pattern::normal, Pattern::normal}, sgd(true));
  add("sgd_step", DType::bfloat16, {Pattern::specials, Pattern::specials}, sgd(false));
  // A device joins the steps of several parameters into one launch.
  cases.push_back({"sgd_step", {}, sgd(true)});
  cases.back().arguments["calls"] = std::int64_t{3};
  for (const Shape& shape : {Shape{300}, Shape{}, Shape{5, 7}})
    std::fill_n(std::back_inserter(cases.back().inputs), 3,
                Input{DType::float32, shape, Pattern::normal});
  cases.push_back(as_if_large(cases.back()));
  std::fill_n(cases.back().inputs.begin(), 3, Input{DType::float32, {1030}, Pattern::normal});
  const auto adam = [](bool decoupled) -> Arguments {
    return {
        {"step", std::int64_t{7}}, {"lr", 0.03},   {"weight_decay", 0.3}, {"maximize", !decoupled},
        {"decoupled", decoupled},  {"beta1", 0.9}, {"beta2", 0.999},      {"eps", 1e-8}};
  };
  add("adam_step", DType::float32,
      {Pattern::normal, Pattern::normal, Pattern::normal, Pattern::positive}, adam(true));
  add("adam_step", DType::float16,
      {Pattern::specials, Pattern::specials, Pattern::normal, Pattern::positive}, adam(true));
  add("adam_step", DType::float64,
      {Pattern::normal, Pattern::normal, Pattern::normal, Pattern::positive, Pattern::positive},
      adam(false));
}

}  // namespace

Family layer_family() {
  Family family;
  for (const layers::Layer& layer : layers::all())
    family.runners[std::string(layer.name)] = std::bind_front(run_layer, std::cref(layer));
  family.runners["prod"] = [](const Tensors& in, const Arguments& given, Device device) {
    return Tensors{prod(in[0], {.axis = any_axes(given), .device = device})};
  };
  Cases& cases = family.cases;
  add_pointwise(cases);
  add_kin_of_softmax(cases);
  add_norms(cases, DType::float32, Pattern::normal, 5, 37);
  add_norms(cases, DType::bfloat16, Pattern::specials, 19, 3);
  add_norms(cases, DType::float64, Pattern::normal, 5, 37);
  add_norms(cases, DType::float16, Pattern::normal, 70, 300, Size::medium);
  // More rows are refused than a work-group has exact sums for.
  cases.push_back({"layer_norm",
                   {{DType::float64, {23, 37}, Pattern::numbers},
                    {DType::float64, {37}, Pattern::normal},
                    {DType::float64, {37}, Pattern::normal}},
                   {{"axis", axis(-1)}, {"eps", 1e-5}}});
  add_batch_norms(cases, DType::float32, Pattern::normal);
  add_batch_norms(cases, DType::bfloat16, Pattern::specials);
  // This is batch norm in training. Its axes are not adjacent, and it has no weight or bias.
  cases.push_back({"layer_norm",
                   {{DType::float32, {3, 5, 7}, Pattern::normal, Layout::transposed}},
                   {{"axis", List{0, 2}}, {"eps", 0.01}}});
  add_optimisers(cases);
  add_products(cases);
  add_benchmarks(cases);
  for (const DType dtype : {DType::float32, DType::bfloat16}) {
    add_attention(cases, dtype);
    add_windows(cases, dtype);
    add_losses(cases, dtype);
  }
  return family;
}

}  // namespace samebits::cases
