#include <complex>
#include <numeric>

#include "helpers.hpp"

namespace samebits {
namespace {

using Complex = std::complex<float>;

// Memory of one type cannot be described as another.
static_assert(!std::is_constructible_v<MutableView, const double*, Shape>);
static_assert(!std::is_constructible_v<View, void*, Shape>);

TEST_ON_EVERY_DEVICE(Elementwise);

TEST_P(Elementwise, WritesInPlaceInTheOperandsType) {
  std::vector<double> x = {1, 2, 3};
  std::vector<Complex> z = {{1, 2}, {0, -4}};
  divide(x, 2, {.out = x, .device = device()});
  multiply(z, Complex(0, 1), {.out = z, .device = device()});
  EXPECT_THAT(x, ElementsAre(0.5, 1, 1.5));
  EXPECT_THAT(z, ElementsAre(Complex(-2, 1), Complex(4, 0)));
}

TEST_P(Elementwise, RefusesAnOutputOfAnotherTypeAndLeavesItAlone) {
  const std::vector<double> x = {1, 2};
  std::vector<Complex> out(2, 7);
  const ElementwiseOptions options{.out = out, .device = device()};
  EXPECT_THAT(
      [&] { add(x, x, options); },
      ThrowsMessage<TypeError>(HasSubstr("out is complex64 but float64 + float64 is float64")));
  EXPECT_THAT(out, ElementsAre(Complex(7), Complex(7)));
  EXPECT_THROW(to_vector<Complex>(add(x, x, {.device = device()})), TypeError);
}

TEST_P(Elementwise, CastsToAndFromAStorageType) {
  const std::vector<double> x = {1.0625, 1.0625 + 0x1p-40, -448};
  const Tensor narrow = astype(x, DType::float8_e4m3fn, {.device = device()});
  EXPECT_EQ(to_vector<Float8E4M3FN>(narrow)[2].bits, 0xfe);
  EXPECT_THAT(to_vector<float>(astype(narrow, DType::float32, {.device = device()})),
              ElementsAre(1, 1.125, -448));
  EXPECT_THAT([&] { add(narrow, narrow); }, ThrowsMessage<TypeError>(HasSubstr("with astype")));
}

TEST_P(Elementwise, TakesMoreLoopsThanAKernelHolds) {
  constexpr int kRank = 18;
  std::vector<std::int32_t> numbers(1 << kRank);
  std::iota(numbers.begin(), numbers.end(), 0);
  Shape shape;
  Strides strides;
  for (int axis = 0; axis < kRank; ++axis) {
    shape.push_back(2);
    strides.push_back(1 << axis);
  }
  const View transposed(numbers.data(), shape, strides);
  std::vector<std::int32_t> expected = to_vector<std::int32_t>(transposed);
  for (const std::int32_t i : numbers) expected[i] += i;
  EXPECT_EQ(
      to_vector<std::int32_t>(add(View(numbers.data(), shape), transposed, {.device = device()})),
      expected);
}

}  // namespace
}  // namespace samebits
