// The error bounds on which the maths functions' short cuts rest, against the multiword route.
// tests/python holds that route and the results to MPFR.

#include <random>

#include "cases/cases.hpp"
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
