// The C++ face of the layers: each option reaches its formula. tests/python checks their bits.

#include <cmath>

#include "helpers.hpp"

namespace samebits {
namespace {

using ::testing::FloatNear;
using Floats = std::vector<float>;

TEST_ON_EVERY_DEVICE(Layers);

TEST_P(Layers, NormsTakeTheirAxesAndParameters) {
  const Floats x = {1, 5, 3, 1};
  const Floats weight = {2, 3};
  const Floats bias = {10, 20};
  const View matrix(x.data(), {2, 2});
  EXPECT_THAT(
      to_vector<float>(nn::layer_norm(
          matrix, {.weight = weight, .bias = bias, .axis = 0, .eps = 0, .device = device()})),
      ElementsAre(8, 12, 23, 17));
  EXPECT_THAT(to_vector<float>(
                  nn::rms_norm(Floats{1, 5}, {.weight = weight, .eps = 3, .device = device()})),
              ElementsAre(0.5, 3.75));
}

TEST_P(Layers, ActivationsHaveTheirKnownValues) {
  const Floats one = {1};
  EXPECT_THAT(to_vector<float>(nn::gelu(one, {.device = device()})),
              ElementsAre(FloatNear(0.8413447, 1e-6)));
  EXPECT_THAT(to_vector<float>(nn::gelu(one, {nn::Approximation::tanh, device()})),
              ElementsAre(FloatNear(0.8411920, 1e-6)));
  EXPECT_THAT(to_vector<float>(nn::silu(one, {device()})), ElementsAre(FloatNear(0.7310586, 1e-6)));
}

TEST_P(Layers, AttentionLeavesOutClosedKeys) {
  const Floats q = {1, 2, 3};
  const Floats v = {4, std::nanf(""), 8};
  const std::array<bool, 3> is_open = {true, false, true};
  const View tokens(q.data(), {3, 1});
  const Tensor y = nn::attention(
      tokens, tokens, View(v.data(), {3, 1}),
      {.mask = View(is_open.data(), {3}), .causal = true, .scale = 0, .device = device()});
  EXPECT_THAT(to_vector<float>(y), ElementsAre(4, 4, 6));
}

TEST_P(Layers, ConvolutionTakesItsGeometry) {
  const Floats x = {1, 2, 3, 4, 5, 10, 20, 30, 40, 50};
  const Floats weight = {1, 1, 1, -1};
  const Floats bias = {0.5, 0};
  const Tensor y = nn::convolution(View(x.data(), {1, 2, 5}), View(weight.data(), {2, 1, 2}),
                                   {bias, {2}, {1}, {3}, 2, device()});
  EXPECT_EQ(y.shape(), (Shape{1, 2, 2}));
  EXPECT_THAT(to_vector<float>(y), ElementsAre(3.5, 7.5, -30, -30));
}

TEST_P(Layers, CrossEntropyWeighsAndIgnores) {
  const Floats logits(6, 7);
  const Floats weight = {2, 4};
  const std::vector<std::int32_t> classes = {1, 9, 0};
  const Tensor losses = nn::cross_entropy(View(logits.data(), {3, 2}), classes,
                                          {weight, nn::Reduction::none, 9, 0.5, device()});
  const float bit = std::log(2.0F);
  EXPECT_THAT(to_vector<float>(losses),
              ElementsAre(FloatNear(3.5F * bit, 1e-6), 0, FloatNear(2.5F * bit, 1e-6)));
}

TEST(LayerErrors, NameTheFunction) {
  const Floats x = {1, 2};
  EXPECT_THAT([&] { nn::attention(x, x, x); }, ThrowsMessage<ValueError>(HasSubstr("attention: ")));
  EXPECT_THAT([&] { nn::cross_entropy(x, std::vector<std::int64_t>{2}); },
              ThrowsMessage<IndexError>(HasSubstr("cross_entropy: Target 2")));
  EXPECT_THAT([&] { nn::gelu(std::vector<std::int32_t>{1}); },
              ThrowsMessage<TypeError>(HasSubstr("gelu: ")));
}

}  // namespace
}  // namespace samebits
