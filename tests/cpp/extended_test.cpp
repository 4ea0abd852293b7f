// The software format against the processor's own.

#ifdef __x86_64__

#include "judge/extended.hpp"

#include <limits>
#include <random>

#include "helpers.hpp"

namespace samebits::judging {
namespace {

using Native = long double;

Extended extended_from(Native x) {
  if (x == 0 || !std::isfinite(x)) return static_cast<double>(x);
  const int exponent = std::ilogb(x) - 63;
  const auto digits = static_cast<std::uint64_t>(std::ldexp(std::abs(x), -exponent));
  return Extended::rounded(x < 0, digits, exponent);
}

Native native_from(Extended x) {
  if (!x.is_ordinary()) return x.kind();
  const int exponent = x.binade() - 63;
  const auto digits = static_cast<std::uint64_t>(std::abs(x).scaled(-exponent));
  return x.kind() * std::ldexp(static_cast<Native>(digits), exponent);
}

bool is_same_number(Native x, Native y) {
  return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
}

/// Runs of equal digits make ties and long carries, and near exponents make cancellation.
Native draw_native(std::mt19937_64& random) {
  constexpr Native kInfinity = std::numeric_limits<Native>::infinity();
  const Native sign = random() % 2 == 0 ? 1 : -1;
  if (random() % 16 == 0) return sign * std::array<Native, 3>{0, kInfinity, NAN}.at(random() % 3);
  const auto run = [&] { return UINT64_MAX >> random() % 64; };
  std::uint64_t digits = random();
  if (random() % 4 != 0) {
    digits = run();
    digits ^= run();
    digits ^= random() % 2;
  }
  const int spread = std::array{2, 70, 1200}.at(random() % 3);
  const int exponent = static_cast<int>(random() % (2 * spread + 1)) - spread;
  return sign * std::ldexp(static_cast<Native>(digits), exponent - 63);
}

TEST(Extended, HasTheBitsOfTheProcessor) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 100'000; ++round) {
    const Native a = draw_native(random);
    const Native b = draw_native(random);
    const Extended x = extended_from(a);
    const Extended y = extended_from(b);
    const auto whole = static_cast<std::int64_t>(random());
    const std::pair<Extended, Native> results[] = {
        {x + y, a + b},
        {x - y, a - b},
        {x * y, a * b},
        {x / y, a / b},
        {std::sqrt(x), std::sqrt(a)},
        {std::rint(x), std::rint(a)},
        {std::copysign(x, y), std::copysign(a, b)},
        {std::remainder(x, 0x1p-5) + 0, std::remainder(a, 0x1p-5L) + 0},
        {static_cast<double>(x), static_cast<double>(a)},
        {std::ldexp(x, 16000), std::ldexp(a, 16000)},
        {whole, whole},
        {static_cast<std::uint64_t>(whole), static_cast<std::uint64_t>(whole)},
        {std::llrint(Extended(whole) / 1024), std::llrint(static_cast<Native>(whole) / 1024)}};
    for (const auto& result : results) {
      ASSERT_TRUE(is_same_number(native_from(result.first), result.second))
          << "result " << &result - results << " of " << std::hexfloat << a << " and " << b;
    }
    ASSERT_TRUE((x <=> y) == (a <=> b) && (x == y) == (a == b)) << std::hexfloat << a << ' ' << b;
    ASSERT_EQ(std::ilogb(x), std::ilogb(a));
  }
}

TEST(Extended, FunctionsHaveMoreDigitsThanADouble) {
  std::mt19937_64 random(2);
  const auto expect_near = [](Extended got, Native due, Native size) {
    ASSERT_LE(std::abs(native_from(got) - due), 0x1p-61L * std::abs(size)) << std::hexfloat << due;
  };
  for (int round = 0; round < 2000; ++round) {
    const Native a = std::ldexp(static_cast<Native>(random()), -54 - round % 70);
    const Extended x = extended_from(a);
    const Native at_least_one = std::max<Native>(a, 1);
    expect_near(std::exp(-x), std::exp(-a), std::exp(-a) * at_least_one);
    expect_near(std::cos(x), std::cos(a), at_least_one);
    expect_near(std::log(x), std::log(a), std::log(a));
    expect_near(std::log2(x), std::log2(a), std::log2(a));
    expect_near(std::log1p(x), std::log1p(a), std::log1p(a));
    expect_near(std::hypot(x, Extended(3)), std::hypot(a, 3), std::hypot(a, 3));
  }
  for (int power = -324; power <= 308; ++power) {
    const Native due = std::pow(10.0L, power);
    expect_near(std::pow(Extended(10), power), due, due);
  }
  EXPECT_EQ(native_from(std::numbers::pi_v<Extended>), std::numbers::pi_v<Native>);
  EXPECT_EQ(native_from(std::exp(Extended(-1e9))), 0);
  EXPECT_EQ(native_from(std::log(Extended(0))), -HUGE_VALL);
}

}  // namespace
}  // namespace samebits::judging

#endif
