#pragma once

#include <cstdint>
#include <vector>

#include "samebits/device.hpp"

// Put this before a loop whose steps touch different memory, where the compiler cannot prove it.
#ifdef __clang__
#define SAMEBITS_INDEPENDENT_STEPS _Pragma("clang loop vectorize(assume_safety)")
#else
#define SAMEBITS_INDEPENDENT_STEPS _Pragma("GCC ivdep")
#endif

namespace samebits {

/// The instruction sets that CPU kernels are built for.
enum class Isa : std::uint8_t { portable, avx2, avx512, neon };

std::vector<DeviceInfo> cpu_devices();

/// The kernels that a host device runs. Throws DeviceError if the processor or the build lacks
/// them.
Isa isa_of(Device device);

/// Calls `body.template operator()<kIsa>()`, naming only the instruction sets in this build.
template <class Body>
decltype(auto) visit_isa([[maybe_unused]] Isa isa, const Body& body) {
#if SAMEBITS_HIGHWAY && defined(__x86_64__)
  if (isa == Isa::avx512) return body.template operator()<Isa::avx512>();
  if (isa == Isa::avx2) return body.template operator()<Isa::avx2>();
#elif SAMEBITS_HIGHWAY && defined(__aarch64__)
  if (isa == Isa::neon) return body.template operator()<Isa::neon>();
#endif
  return body.template operator()<Isa::portable>();
}

/// Lets one table of plain functions serve the portable path and, with `Vectorised`, the others.
struct AsWritten {
  template <auto kFunction>
  static constexpr auto kBuilt = kFunction;
};

}  // namespace samebits
