#include <cfenv>

#include "cases/cases.hpp"
#include "helpers.hpp"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace samebits {
namespace {

void expect_golden(Device device, cases::Size from, cases::Size to) {
  int checked = 0;
  for (const cases::Case& item : cases::all()) {
    if (item.size < from || item.size > to) continue;
    EXPECT_EQ(cases::digest_of(cases::run(item, cases::make_inputs(item), device)),
              cases::golden_digest(item))
        << item.name();
    ++checked;
  }
  EXPECT_GT(checked, 50);
}

TEST_ON_EVERY_DEVICE(Golden);

TEST_P(Golden, DigestsAreReproduced) {
  expect_golden(device(), cases::Size::small, cases::Size::medium);
}

TEST(GoldenOnCpu, ThreadCountChangesNothing) {
  for (const int threads : {1, 3, 8}) {
    const ThreadCount setting(threads);
    expect_golden(Device(), cases::Size::medium, cases::Size::medium);
  }
}

TEST(GoldenOnCpu, CallersFloatModeChangesNothingAndIsKept) {
  std::fenv_t saved;
  std::fegetenv(&saved);
  std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
  constexpr unsigned kFlushToZero = 0x8040;
  _mm_setcsr(_mm_getcsr() | kFlushToZero);
#endif
  expect_golden(Device(), cases::Size::small, cases::Size::medium);
  volatile float one = 1;
  EXPECT_GT(one + 1e-20F, 1.0F);
#if defined(__x86_64__)
  EXPECT_EQ(_mm_getcsr() & kFlushToZero, kFlushToZero);
#endif
  std::fesetenv(&saved);
}

}  // namespace
}  // namespace samebits
