// The error bounds on which the maths functions' short cuts rest, against the multiword route.
// tests/python holds that route and the results to MPFR.

#include <random>

#include "cases/cases.hpp"
#include "cpu/isa.hpp"
#include "estimates.hpp"
#include "helpers.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/maths/evaluate.h"

namespace samebits {
namespace {

class MathsRoutes : public ::testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Functions, MathsRoutes,
                         ::testing::Range<int>(primitives_in(Group::maths).front().operation,
                                               primitives_in(Group::maths).back().operation + 1),
                         [](const auto& info) { return std::string(primitive(info.param).name); });

/// The bits of float64 numbers. A function of one argument ignores the second.
using MathsArguments = std::vector<std::pair<std::uint64_t, std::uint64_t>>;

/// No edges: of any size, of an ordinary size, next to 1 or -1, and next to a right angle.
MathsArguments arguments(int function, bool as_floats) {
  std::mt19937_64 random(function);
  const auto sized = [&](std::uint64_t least, std::uint64_t count) {
    return sb_double(random() >> 12 | (least + random() % count) << 52 | random() << 63);
  };
  const auto one_of_each_kind = [&] {
    return std::array{sized(0, 2047),
                      sized(960, 110),
                      sized(1019, 14),
                      sized(1021, 4),
                      sized(970, 53) + (random() % 2 == 0 ? 1 : -1),
                      std::round(sized(1023, 44)) * SB_PI_1 / 2};
  };
  const auto bits = [&](double x) { return sb_double_bits(as_floats ? static_cast<float>(x) : x); };
  MathsArguments drawn;
  while (drawn.size() < 4000) {
    const auto x = one_of_each_kind();
    const auto y = one_of_each_kind();
    for (std::size_t kind = 0; kind < x.size(); ++kind) {
      if (sb_edge(function, bits(x[kind]), bits(y[kind])).holds == 0)
        drawn.emplace_back(bits(x[kind]), bits(y[kind]));
    }
  }
  return drawn;
}

double relative_error(SbScaled y, SbWide exact) {
  exact = sb_wide_scaled(exact, -static_cast<int>(y.exponent));
  const SbWide error =
      sb_wide_add(sb_wide_add(sb_wide_flipped(exact, 1), sb_widened(sb_double_bits(y.value.hi))),
                  sb_widened(sb_double_bits(y.value.lo)));
  if (error.words[0] == 0) return 0;
  return std::ldexp(static_cast<double>(error.words[0]) / static_cast<double>(exact.words[0]),
                    error.exponent - exact.exponent);
}

TEST_P(MathsRoutes, DoubleDoublesStayWithinAQuarterOfTheirMargin) {
  for (const auto& [x, y] : arguments(GetParam(), false)) {
    ASSERT_LE(
        relative_error(sb_double_double_anywhere(GetParam(), x, y), sb_multiword(GetParam(), x, y)),
        SB_DD_ERROR / 4)
        << std::hexfloat << sb_double(x) << ' ' << sb_double(y);
  }
}

TEST_P(MathsRoutes, DoublesStayWithinTheirMarginOrFarFromATie) {
  for (const auto& [x, y] : arguments(GetParam(), true)) {
    const SbQuick quick =
        sb_quick(GetParam(), static_cast<float>(sb_double(x)), static_cast<float>(sb_double(y)));
    if (quick.usable == 0) continue;
    const SbWide exact = sb_multiword(GetParam(), x, y);
    const auto right = sb_float(sb_wide_rounded(exact, {8, 23}));
    ASSERT_TRUE(
        relative_error({{quick.value, 0}, 0}, exact) <= SB_QUICK_ERROR ||
        (static_cast<float>(quick.value) == right &&
         (right == 0 || std::isinf(right) || std::abs(right) == 1 || right == sb_double(x))))
        << std::hexfloat << sb_double(x) << ' ' << sb_double(y);
  }
}

#if SAMEBITS_HIGHWAY
void expect_estimates_within_margin(int function, Estimator estimate) {
  MathsArguments drawn = arguments(function, false);
  // Both ends of every table entry, where the polynomials' terms are largest.
  for (int i = 1; i < 4000; ++i) {
    const double x = i % 4 == 0 ? i * (5.98 / 4001) : -0.75 + i * (2.25 / 4001);
    drawn.emplace_back(sb_double_bits(x), sb_double_bits(i % 97 * 0.0713 - 3.4));
  }
  double worst = 0;
  for (const auto& [x, second] : drawn) {
    const std::optional<DoubleEstimate> y = estimate(sb_double(x), sb_double(second));
    if (!y || y->margin < 0x1p-1000 || sb_edge(function, x, second).holds != 0) continue;
    // Past the end of its table, the estimate of erf only rounds as the function does.
    if (function == SB_ERF && std::abs(sb_double(x)) > 5.98) continue;
    SbWide exact = sb_multiword(function, x, second);
    if (function == SB_TANH || function == SB_ERF) exact.negative = function == SB_TANH ? 1 : 0;
    // These two estimates lack their power of two.
    const double power =
        function == SB_EXP || function == SB_EXP2
            ? std::round(exact.exponent - 64 +
                         std::log2(static_cast<double>(exact.words[0]) / y->value.hi))
            : 0;
    const double error = relative_error({y->value, power}, exact) * std::abs(y->value.hi);
    ASSERT_LE(error, 0.75 * y->margin) << std::hexfloat << sb_double(x) << ' ' << sb_double(second);
    worst = std::max(worst, error / y->margin);
  }
  // A margin far above every error would only waste time.
  EXPECT_GT(worst, 0.02);
}

TEST(MathsEstimates, StayWithinThreeQuartersOfTheirMargin) {
  if (isa_of(Device()) == Isa::portable) GTEST_SKIP() << "this processor has no vector path";
  ASSERT_NE(first_estimator(SB_EXP), nullptr);
  for (const Primitive& row : primitives_in(Group::maths)) {
    SCOPED_TRACE(row.name);
    if (const Estimator estimate = first_estimator(row.operation))
      expect_estimates_within_margin(row.operation, estimate);
  }
}
#endif

TEST(MathsHardInputs, NeedTheMultiwordRoute) {
  for (const Primitive& row : primitives_in(Group::maths)) {
    if (row.inputs > 1) continue;
    SCOPED_TRACE(row.name);
    const auto hard = cases::hard_inputs(row.name, DType::float64);
    EXPECT_GE(hard.size(), 16);
    for (const std::uint64_t x : hard) {
      std::uint64_t result = 0;
      EXPECT_FALSE(sb_dd_to_format(sb_double_double_anywhere(row.operation, x, 0),
                                   sb_float64_format(), &result));
    }
  }
}

}  // namespace
}  // namespace samebits
