// What tests/python cannot see of matmul, softmax and random numbers: their C++ face, and reads
// past an array's ends.

#include "fenced_page.hpp"
#include "helpers.hpp"

namespace samebits {
namespace {

TEST_ON_EVERY_DEVICE(Matmul);
TEST_ON_EVERY_DEVICE(Softmax);
TEST_ON_EVERY_DEVICE(Random);

TEST_P(Matmul, AddsANumberAsItsBias) {
  const std::vector<float> x = {1, 2, 3, 4};
  const std::vector<float> y = {10, 1};
  const Tensor product = matmul(View(x.data(), {2, 2}), y, {.bias = 0.5, .device = device()});
  EXPECT_THAT(to_vector<float>(product), ElementsAre(12.5, 34.5));
}

TEST_P(Matmul, StaysInsideItsFactors) {
  FencedPage page;
  for (const std::int64_t rows : {1, 5, 13, 33}) {
    for (const std::int64_t depth : {1, 7, 17}) {
      const View first(reinterpret_cast<const float*>(page.begin()), {rows, depth});
      const auto* end = reinterpret_cast<const float*>(page.end()) - rows * depth;
      for (const Strides& strides : {Strides{rows, 1}, Strides{1, depth}}) {
        const View last(end, {depth, rows}, strides);
        EXPECT_EQ(digest(matmul(first, last, {.device = device()})),
                  digest(matmul(first, last, {.device = Device("cpu:reference")})));
        EXPECT_EQ(digest(matmul(last, first, {.device = device()})),
                  digest(matmul(last, first, {.device = Device("cpu:reference")})));
      }
    }
  }
}

TEST_P(Softmax, OfEqualLogitsIsEven) {
  const std::vector<double> logits(4, 1e300);
  EXPECT_THAT(to_vector<double>(softmax(logits, {.device = device()})), ::testing::Each(0.25));
}

TEST_P(Random, BitsAreThoseOfPhilox) {
  const std::vector<std::uint64_t> key = {0, 0};
  EXPECT_THAT(to_vector<std::uint32_t>(random_bits(key, {2}, {.device = device()})),
              ElementsAre(0x6627e8d5, 0xe169c58d));
}

}  // namespace
}  // namespace samebits
