#include "device/packets.hpp"
#include "graph/plan.hpp"
#include "helpers.hpp"
#include "nn/layer.hpp"
#include "random_graphs.hpp"

namespace samebits::graph {
namespace {

using Targets = std::vector<std::optional<MutableView>>;

Tensors run(const Program& program, const Tensors& inputs, Device device, Targets targets = {}) {
  targets.resize(program.results().size());
  return program.run(std::vector<View>(inputs.begin(), inputs.end()), targets, device, Device());
}

std::vector<std::string> digests_of(const Tensors& results) {
  std::vector<std::string> digests;
  for (const Tensor& result : results) digests.push_back(digest(result));
  return digests;
}

/// Each result goes to a new tensor, to a target of any layout, or over an input.
void expect_the_references_bits(std::uint64_t seed, std::int64_t scale, Device device) {
  RandomGraph drawn(seed, scale);
  const Program program = drawn.program();
  const Tensors expected = run(program, drawn.inputs(), Device("cpu:reference"));
  Tensors inputs;
  for (const Tensor& input : drawn.inputs()) inputs.push_back(drawn.laid_out(input, device));
  Tensors spare = inputs;
  Tensors alive;
  Targets targets;
  for (const Tensor& result : expected) {
    const auto twin = std::ranges::find_if(spare, [&](const Tensor& input) {
      return input.dtype() == result.dtype() && input.shape() == result.shape();
    });
    if (twin != spare.end() && drawn.draw().flag()) {
      targets.emplace_back(*twin);
      spare.erase(twin);
    } else if (drawn.draw().one_in(4)) {
      targets.emplace_back();
    } else {
      const std::int32_t seven = 7;
      const Tensor filled = astype(View(&seven, {}), result.dtype());
      targets.emplace_back(
          alive.emplace_back(drawn.laid_out(broadcast_to(filled, result.shape()), device)));
    }
  }
  const AsIfLarge kernels(seed % 2 == 1);
  EXPECT_EQ(digests_of(run(program, inputs, device, targets)), digests_of(expected)) << seed;
}

TEST_ON_EVERY_DEVICE(RandomGraphs);

TEST_P(RandomGraphs, GiveTheReferencesBits) {
  // A device compiles a kernel or two for each graph.
  const bool fuses_on_host = device().is_host() && device() != Device("cpu:reference");
  fuzz(fuses_on_host        ? 300
       : device().is_host() ? 40
                            : 5,
       [](std::uint64_t seed) { expect_the_references_bits(seed, 1, device()); });
}

TEST(LargeRandomGraphs, GiveThemOnAnyNumberOfThreads) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const ThreadCount threads(2 + static_cast<int>(seed % 4));
    expect_the_references_bits(seed, 20, Device());
  }
}

TEST_ON_EVERY_DEVICE(Graphs);

TEST_P(Graphs, TheLargestOfARowIsItsFirstZeroOrNan) {
  const auto nan = [](std::uint32_t payload) { return std::bit_cast<float>(0x7fc00000 | payload); };
  std::vector<float> x(std::size_t{4} * 40, -1);
  x[7] = -0.0F, x[30] = 0;
  x[40 + 9] = 0, x[40 + 39] = -0.0F;
  x[80 + 21] = nan(1), x[80 + 22] = nan(2);
  x[120 + 39] = 5;
  const Graph graph;
  const Value largest = max(graph.input(DType::float32, {4, 40}), -1);
  const Tensors results = run(Program({-largest}), {{View(x.data(), {4, 40}), nullptr}}, device());
  const std::vector<float> expected = {0, -0.0F, -nan(1), -5};
  EXPECT_EQ(digest(results[0]), digest(View(expected.data(), {4, 1})));
}

TEST_P(Graphs, ManyParametersTakeTheStepsThatEachTakesAlone) {
  const auto step = [&](const Tensors& arrays, Device on) {
    const Graph graph;
    Values results;
    for (std::size_t i = 0; i < arrays.size(); i += 2) {
      const Value parameter = graph.input(arrays[i].dtype(), arrays[i].shape());
      const Value grad = graph.input(arrays[i].dtype(), arrays[i].shape());
      results.push_back(fma(grad * grad, arrays[i].size() == 256 ? 2 : -0.1, parameter));
    }
    Targets targets;
    for (std::size_t i = 0; i < arrays.size(); i += 2) targets.emplace_back(arrays[i]);
    return digests_of(run(Program(results), arrays, on, targets));
  };
  Tensors arrays;
  std::vector<std::string> alone;
  for (std::uint64_t i = 0; i < 70; ++i) {
    const Shape shape = {std::array<std::int64_t, 6>{1, 255, 256, 257, 3, 600}.at(i % 6)};
    const Tensors pair = {random_normal(std::vector<std::uint64_t>{i, 0}, shape),
                          random_normal(std::vector<std::uint64_t>{i, 1}, shape)};
    for (const Tensor& array : pair) arrays.push_back(to_device(array, device()));
    alone.push_back(step(pair, Device("cpu:reference"))[0]);
  }
  EXPECT_EQ(step(arrays, device()), alone);
}

TEST_P(Graphs, LoopsThatNoKernelHasRoomForGiveTheSameBits) {
  const Shape shape = {2, 3, 2, 3, 2, 3, 2};
  const Graph graph;
  const Value x = graph.input(DType::float32, shape);
  const Program program({x * graph.input(DType::float32, {2, 1, 2, 1, 2, 1, 2}) + 1, x - 1});
  const std::vector<std::uint64_t> key = {1, 2};
  const Tensors inputs = {random_normal(key, shape), random_normal(key, {2, 1, 2, 1, 2, 1, 2})};
  const Tensor there = to_device(inputs[0], device());
  EXPECT_EQ(digests_of(run(program, {there, inputs[1]}, device(), {there})),
            digests_of(run(program, inputs, Device("cpu:reference"))));
}

TEST(Programs, ViewsAreThoseOfTheElementsInCOrder) {
  const std::vector<std::int32_t> numbers = {0, 1, 2, 3, 4, 5};
  const Graph graph;
  const Value x = graph.input(DType::int32, {2, 3});
  const Value windows = restride(x, {2, 2}, {{1, 2}, {{1, -1}, {1, -1}}});
  const Tensors results = run(Program({reshape(transposed(x), {-1}), slice(x, 1, 1, 2), windows,
                                       broadcast(slice(x, 0, 1, 1), {2, 3})}),
                              {{View(numbers.data(), {2, 3}), nullptr}}, Device());
  EXPECT_THAT(to_vector<std::int32_t>(results[0]), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(to_vector<std::int32_t>(results[1]), ElementsAre(1, 2, 4, 5));
  EXPECT_THAT(to_vector<std::int32_t>(results[2]), ElementsAre(5, 4, 4, 3));
  EXPECT_THAT(to_vector<std::int32_t>(results[3]), ElementsAre(3, 4, 5, 3, 4, 5));
  for (const Tensor& result : results) EXPECT_NE(result.location().base, numbers.data());
}

TEST(Programs, EveryInputIsReadAsItWasBeforeTheCall) {
  std::vector<float> a = {1, 2, 3, 4};
  std::vector<float> b = {5, 6, 7, 8};
  const Graph graph;
  const Value x = graph.input(DType::float32, {3});
  const Value y = graph.input(DType::float32, {3});
  run(Program({y, x * 2 + 1}), {{View(a.data(), {3}), nullptr}, {View(b.data(), {3}), nullptr}},
      Device(), {MutableView(a.data() + 1, {3}), MutableView(b.data() + 1, {3})});
  EXPECT_THAT(a, ElementsAre(1, 5, 6, 7));
  EXPECT_THAT(b, ElementsAre(5, 3, 5, 7));
}

TEST(Programs, ALayerIsOneStepAndAPlanServesEveryNumber) {
  const auto layer_norm = [](double eps) {
    const Value x = Graph().input(DType::bfloat16, {8, 64});
    return Program(layers::named("layer_norm")({x}, {{"axis", std::int64_t{-1}}, {"eps", eps}}));
  };
  for (const Fusion fusion : {Fusion::cpu, Fusion::device}) {
    EXPECT_EQ(plan_of(layer_norm(1e-5), fusion)->steps.size(), 1U);
    EXPECT_EQ(plan_of(layer_norm(1e-5), fusion), plan_of(layer_norm(1e-6), fusion));
  }
}

TEST(Programs, RefuseWhatDoesNotFit) {
  const Graph graph;
  const Value x = graph.input(DType::float32, {2, 3});
  EXPECT_THROW(x + graph.input(DType::float64, {3}), TypeError);
  EXPECT_THROW(x + graph.input(DType::float32, {2}), ValueError);
  EXPECT_THROW(x + Graph().input(DType::float32, {3}), ValueError);
  EXPECT_THROW(exp(cast(x, DType::int32)), TypeError);
  EXPECT_THROW(slice(x, 1, 2, 2), IndexError);
  EXPECT_THROW(reshape(x, {4, -1}), ValueError);
  const Value y = Graph().input(DType::float32, {2});
  EXPECT_THROW(run(Program({-y}), {Tensor(DType::float32, {3})}, Device()), ValueError);
  EXPECT_THROW(run(Program({-y}), {}, Device()), ValueError);
}

}  // namespace
}  // namespace samebits::graph
