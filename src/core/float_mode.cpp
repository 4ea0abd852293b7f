#include "core/float_mode.hpp"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace samebits {
namespace {

#if defined(__x86_64__)
constexpr std::uint64_t kDefaultControl = 0x1f80;
std::uint64_t read_control() { return _mm_getcsr(); }
void write_control(std::uint64_t control) { _mm_setcsr(static_cast<unsigned>(control)); }
#elif defined(__aarch64__)
constexpr std::uint64_t kDefaultControl = 0;
std::uint64_t read_control() {
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return control;
}
void write_control(std::uint64_t control) {
  asm volatile("msr fpcr, %0" : : "r"(control) : "memory");
}
#else
#error "samebits can set the floating-point mode on x86-64 and AArch64 only"
#endif

}  // namespace

// Out of line, so that the compiler cannot move a caller's loads and stores across the switch.
DefaultFloatMode::DefaultFloatMode() : saved_(read_control()) { write_control(kDefaultControl); }

DefaultFloatMode::~DefaultFloatMode() { write_control(saved_); }

}  // namespace samebits
