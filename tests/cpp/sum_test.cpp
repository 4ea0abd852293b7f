#include <cmath>
#include <limits>

#include "helpers.hpp"
#include "ops/sum/backends.hpp"

namespace samebits {
namespace {

/// The estimate and its fall-back exist on every path but the reference.
class SumPaths : public OnEveryDevice {
 protected:
  void expect_fallbacks(std::int64_t count) const {
    if (device() != Device("cpu:reference")) {
      EXPECT_EQ(counter_.results(), count);
    }
  }

 private:
  FallbackCounter counter_;
};
INSTANTIATE_TEST_SUITE_P(Devices, SumPaths, ::testing::ValuesIn(tested_devices()), device_label);

TEST_P(SumPaths, OrdinaryTermsSettleByEstimate) {
  const std::vector<float> x = {100, 0.00001F, 0.00001F};
  EXPECT_THAT(to_vector<float>(sum(x, {.device = device()})), ElementsAre(100.000023F));
  EXPECT_THAT(to_vector<float>(cumsum(x, {.device = device()})),
              ElementsAre(100, 100.000008F, 100.000023F));
  const std::vector<double> y = {1, 2, 4, 5};
  EXPECT_THAT(to_vector<double>(var(y, {.device = device()})), ElementsAre(2.5));
  EXPECT_THAT(to_vector<double>(norm(y, {.device = device()})), ElementsAre(std::sqrt(46.0)));
  expect_fallbacks(0);
}

TEST_P(SumPaths, ExactTiesSettleByEstimate) {
  const std::vector<float> x = {1, 0x1p-24F, 1 + 0x1p-23F, 0x1p-24F};
  EXPECT_THAT(to_vector<float>(sum(View(x.data(), {2, 2}), {.axis = 1, .device = device()})),
              ElementsAre(1, 1 + 0x1p-22F));
  expect_fallbacks(0);
}

TEST_P(SumPaths, OnlyTheRowThatHidesATieFallsBack) {
  const std::vector<double> x = {1,       2, 3,       4,        5,  //
                                 0x1p900, 1, 0x1p-53, 0x1p-900, -0x1p900};
  EXPECT_THAT(to_vector<double>(sum(View(x.data(), {2, 5}), {.axis = 1, .device = device()})),
              ElementsAre(15, 1 + 0x1p-52));
  expect_fallbacks(1);
}

TEST_P(SumPaths, OverflowOnTheWayFallsBack) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  const std::vector<double> x = {kLargest, kLargest, -kLargest};
  EXPECT_THAT(to_vector<double>(sum(x, {.device = device()})), ElementsAre(kLargest));
  expect_fallbacks(1);
}

TEST_P(SumPaths, IndexAddFallsBackForOneDestination) {
  const std::vector<double> x = {1, 1};
  const std::vector<std::int64_t> index = {0, 0, 1, 0, 0};
  const std::vector<double> source = {0x1p900, 0x1p-53, 2, 0x1p-900, -0x1p900};
  EXPECT_THAT(to_vector<double>(index_add(x, index, source, {.device = device()})),
              ElementsAre(1 + 0x1p-52, 3));
  expect_fallbacks(1);
}

TEST(AccumulatorInCpp, CountsPastTwoToThe32) {
  Accumulator total(DType::float32, {}, {.squares = true});
  total.add(std::vector<float>{0x1.fffffep0F, 1});
  for (int doubling = 0; doubling < 40; ++doubling) total.merge(Accumulator(total));
  const Accumulator restored = Accumulator::from_bytes(total.to_bytes());
  EXPECT_EQ(restored.count(), std::int64_t{1} << 41);
  EXPECT_THAT(to_vector<double>(restored.result(DType::float64)), ElementsAre(0x2.fffffep40));
  EXPECT_THAT(to_vector<float>(restored.std()), ElementsAre(0x0.7fffffp0F));
}

}  // namespace
}  // namespace samebits
