// What tests/python cannot see of the Fourier transforms: the roots' two routes and the cache.

#include <complex>

#include "helpers.hpp"
#include "ops/fft/roots.hpp"
#include "ops/fft/table_cache.hpp"

namespace samebits::fft {
namespace {

template <class Real>
void expect_equal_routes(std::int64_t n) {
  const UnitRoots<Real> quick(n);
  const UnitRoots<Real> multiword(n, true);
  for (std::int64_t k = 0; k < n; ++k) ASSERT_EQ(quick[k], multiword[k]) << k << " of " << n;
}

TEST(FftRoots, PairsOfDoublesRoundAsTheMultiwordRouteDoes) {
  for (const std::int64_t n : {1, 2, 12, 4099, 10000, 1 << 16}) {
    expect_equal_routes<float>(n);
    expect_equal_routes<double>(n);
  }
}

/// Whether the table had to be made. Negative lengths keep clear of real tables.
bool is_made(std::int64_t number, std::int64_t bytes) {
  bool made = false;
  cached_table({Table::roots, -1 - number, DType::uint8, Device()}, [&] {
    made = true;
    return Tensor(DType::uint8, {bytes});
  });
  return made;
}

TEST(FftCache, DropsTheLeastRecentlyUsedOfTooManyTables) {
  constexpr auto kMost = static_cast<std::int64_t>(kMostCachedTables);
  for (std::int64_t number = 0; number < kMost; ++number) EXPECT_TRUE(is_made(number, 1));
  EXPECT_FALSE(is_made(0, 1));
  EXPECT_TRUE(is_made(kMost, 1));
  EXPECT_FALSE(is_made(0, 1));
  EXPECT_TRUE(is_made(1, 1));
}

TEST(FftCache, StaysWithinItsBytes) {
  EXPECT_TRUE(is_made(1000, kMostCachedBytes / 2 + 1));
  EXPECT_TRUE(is_made(1001, kMostCachedBytes / 2));
  EXPECT_TRUE(is_made(1002, kMostCachedBytes + 1));
  EXPECT_TRUE(is_made(1002, kMostCachedBytes + 1));
  EXPECT_FALSE(is_made(1001, 1));
  EXPECT_TRUE(is_made(1000, 1));
}

TEST_ON_EVERY_DEVICE(Fft);

TEST_P(Fft, RealTransformGoesThereAndBack) {
  using Complex = std::complex<float>;
  const std::vector<float> x = {1, 2, 3, 4};
  const Tensor spectrum = rfft(x, {.device = device()});
  EXPECT_THAT(to_vector<Complex>(spectrum), ElementsAre(Complex(10), Complex(-2, 2), Complex(-2)));
  EXPECT_EQ(to_vector<float>(irfft(spectrum, {.device = device()})), x);
}

}  // namespace
}  // namespace samebits::fft
