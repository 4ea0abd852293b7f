#pragma once

// Highway, for the one instruction set that SAMEBITS_ISA names. Every *_simd.cpp is built once per
// set, with no -m flag: only code between HWY_BEFORE_NAMESPACE and HWY_AFTER_NAMESPACE gets the
// wider instructions, so the linker cannot pick a wide copy of a shared inline function.

#include <cstdint>

#include "core/host_memory.hpp"
#include "cpu/isa.hpp"
#include "numeric/dialect.h"

#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLE_PCLMUL_AES
#define HWY_IS_DEBUG_BUILD 0  // Its assertions need libhwy, which we do not link.
#include <hwy/highway.h>

static_assert(HWY_TARGET == HWY_BASELINE_TARGETS, "Highway chose another instruction set");
static_assert(HWY_NATIVE_FMA, "MulAdd must round once");

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr Isa kIsa = Isa::SAMEBITS_ISA;

template <class D>
inline constexpr std::int64_t kLanes = hn::MaxLanes(D());

/// Loads elements of any type as lanes of the same width; vector loads may alias anything.
template <class D>
HWY_INLINE hn::Vec<D> load(D d, const void* array, std::int64_t index = 0) {
  return hn::LoadU(d, static_cast<const hn::TFromD<D>*>(array) + index);
}

/// As `load`, for a loop that goes on through memory and will be `bytes` further soon.
template <class D>
HWY_INLINE hn::Vec<D> load_streaming(D d, const void* array, std::int64_t index,
                                     std::int64_t bytes = 8192) {
  prefetch_ahead(static_cast<const hn::TFromD<D>*>(array) + index, bytes);
  return load(d, array, index);
}

/// `bytes` for `load_streaming` in a loop that only waits for memory. Zen 3 and 4 keep up with such
/// a loop by themselves, and asking ahead slows them.
inline std::int64_t lead_of_light_loop(std::int64_t bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_is("amdfam19h")) return 0;
#endif
  return bytes;
}

/// Highway 1.0 has no reductions over 8-bit lanes.
template <class D>
HWY_INLINE hn::TFromD<D> largest_lane([[maybe_unused]] D d, hn::Vec<D> v) {
  if constexpr (kLanes<D> == 1) {
    return hn::GetLane(v);
  } else {
    const hn::Half<D> half;
    return largest_lane(half, hn::Max(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
  }
}

template <class D>
HWY_INLINE hn::TFromD<D> smallest_lane(D d, hn::Vec<D> v) {
  return static_cast<hn::TFromD<D>>(~largest_lane(d, hn::Not(v)));
}

/// Bit n is lane n of the mask.
template <class D>
HWY_INLINE std::uint64_t bits_of(D d, hn::Mask<D> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

/// Transposes the squares that each 16 bytes of the first few `rows` make.
template <class D>
HWY_INLINE void transpose_blocks(hn::Vec<D>* rows) {
  constexpr int kSide = 16 / sizeof(hn::TFromD<D>);
  SB_UNROLLED
  for (int round = 0; round < kSide / 2; ++round) {
    hn::Vec<D> next[kSide];
    SB_UNROLLED
    for (int i = 0; i < kSide / 2; ++i) {
      next[2 * i] = hn::InterleaveLower(D(), rows[i], rows[i + kSide / 2]);
      next[2 * i + 1] = hn::InterleaveUpper(D(), rows[i], rows[i + kSide / 2]);
    }
    SB_UNROLLED
    for (int i = 0; i < kSide; ++i) rows[i] = next[i];
  }
}

/// A plain function built again with these instructions, for the compiler to vectorise.
template <auto kFunction, class... Arguments>
__attribute__((flatten)) auto vectorised(Arguments... arguments) {
  return kFunction(arguments...);
}

template <auto kFunction, class Result, class... Arguments>
constexpr auto vectorised_like(Result (* /*signature*/)(Arguments...)) {
  return &vectorised<kFunction, Arguments...>;
}

template <auto kFunction>
inline constexpr auto kVectorised = vectorised_like<kFunction>(kFunction);

/// The twin of `AsWritten`.
struct Vectorised {
  template <auto kFunction>
  static constexpr auto kBuilt = kVectorised<kFunction>;
};

}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits {
namespace simd = HWY_NAMESPACE;
}
