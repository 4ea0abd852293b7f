// The error bounds on which the maths functions' short cuts rest, against the multiword route.
// tests/python holds that route and the results to MPFR.

#include <random>

#include "cases/cases.hpp"
#include "cpu/isa.hpp"
#include "estimates.hpp"
#include "helpers.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/maths/evaluate.h"
#include "ops/maths/quick.h"

namespace samebits {
namespace {

class MathsRoutes : public ::testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Functions, MathsRoutes, ::testing::Range<int>(SB_EXP, SB_RSQRT + 1),
                         [](const auto& info) {
                           return std::string(kSignatures[info.param].name);
                         });

/// No edges: of any size, of an ordinary size, next to 1 or -1, and next to a right angle.
std::vector<double> arguments(int function, bool as_floats) {
  std::mt19937_64 random(function);
  std::vector<double> drawn;
  while (drawn.size() < 4000) {
    const auto sized = [&](std::uint64_t least, std::uint64_t count) {
      return sb_double(random() >> 12 | (least + random() % count) << 52 | random() << 63);
    };
    const std::array kinds = {sized(0, 2047),
                              sized(960, 110),
                              sized(1019, 14),
                              sized(1021, 4),
                              sized(970, 53) + (random() % 2 == 0 ? 1 : -1),
                              std::round(sized(1023, 44)) * SB_PI_1 / 2};
    for (const double wide : kinds) {
      const double x = as_floats ? static_cast<float>(wide) : wide;
      if (sb_is_edge(sb_edges[function - SB_EXP], sb_double_bits(x)) == 0) drawn.push_back(x);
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

TEST_P(MathsRoutes, PairsStayWithinAQuarterOfTheirMargin) {
  for (const double x : arguments(GetParam(), false)) {
    const std::uint64_t bits = sb_double_bits(x);
    ASSERT_LE(relative_error(sb_twofold_anywhere(GetParam(), bits), sb_multiword(GetParam(), bits)),
              SB_TWOFOLD_ERROR / 4)
        << std::hexfloat << x;
  }
}

TEST_P(MathsRoutes, DoublesStayWithinTheirMarginOrFarFromATie) {
  for (const double x : arguments(GetParam(), true)) {
    if (sb_quick_takes(GetParam(), static_cast<float>(x)) == 0) continue;
    const double y = sb_quick(GetParam(), static_cast<float>(x));
    const SbWide exact = sb_multiword(GetParam(), sb_double_bits(x));
    const auto right = sb_float(sb_wide_rounded(exact, {8, 23}));
    ASSERT_TRUE(relative_error({{y, 0}, 0}, exact) <= SB_QUICK_ERROR ||
                (static_cast<float>(y) == right &&
                 (right == 0 || std::isinf(right) || std::abs(right) == 1 || right == x)))
        << std::hexfloat << x;
  }
}

#if SAMEBITS_HIGHWAY
TEST(MathsEstimates, StayWithinThreeQuartersOfTheirMargin) {
  if (isa_of(Device()) == Isa::portable) GTEST_SKIP() << "this processor has no vector path";
  for (const int function : {SB_EXP, SB_EXPM1, SB_LOG, SB_LOG1P, SB_TANH, SB_SIGMOID}) {
    std::vector<double> drawn = arguments(function, false);
    // Both ends of every table entry, where the polynomials' terms are largest.
    for (int i = 1; i < 4000; ++i) drawn.push_back(-0.75 + i * (2.25 / 4001));
    double worst = 0;
    for (const double x : drawn) {
      const std::optional<DoubleEstimate> y = first_estimate(function, x);
      if (!y || y->margin < 0x1p-1000) continue;
      SbWide exact = sb_multiword(function, sb_double_bits(x));
      if (function == SB_TANH) exact.negative = 1;
      const double power =
          function == SB_EXP ? std::round(std::log2(std::exp(x) / y->value.hi)) : 0;
      const double error = relative_error({y->value, power}, exact) * std::abs(y->value.hi);
      ASSERT_LE(error, 0.75 * y->margin) << kSignatures.at(function).name << std::hexfloat << x;
      worst = std::max(worst, error / y->margin);
    }
    // A margin far above every error would only waste time.
    EXPECT_GT(worst, 0.02) << kSignatures.at(function).name;
  }
}
#endif

TEST_P(MathsRoutes, TheHardDoublesNeedTheMultiwordRoute) {
  const auto hard = cases::hard_inputs(kSignatures[GetParam()].name, DType::float64);
  EXPECT_GE(hard.size(), 16);
  for (const std::uint64_t x : hard) {
    std::uint64_t result = 0;
    EXPECT_FALSE(
        sb_twofold_to_format(sb_twofold_anywhere(GetParam(), x), sb_float64_format(), &result));
  }
}

}  // namespace
}  // namespace samebits
