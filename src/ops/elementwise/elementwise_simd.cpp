#include "cpu/simd.hpp"
#include "ops/elementwise/arithmetic_loops.hpp"
#include "ops/elementwise/conversion_loops.hpp"

#ifdef __x86_64__
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

// The processor's own float16 conversions, which Highway uses on some targets and versions only.

constexpr std::int64_t kHalves = 8;

__m256 with_our_nans(__m256 x) {
  return _mm256_blendv_ps(x, _mm256_set1_ps(std::numeric_limits<float>::quiet_NaN()),
                          _mm256_cmp_ps(x, x, _CMP_UNORD_Q));
}

void widen_float16(Run run) {
  std::int64_t i = 0;
  for (; i + kHalves <= run.count; i += kHalves) {
    const __m128i halves = _mm_loadu_si128(static_cast<const __m128i*>(run.x) + i / kHalves);
    _mm256_storeu_ps(static_cast<float*>(run.out) + i, with_our_nans(_mm256_cvtph_ps(halves)));
  }
  for (; i < run.count; ++i) loops::conversion_step<float, Float16>(run, i);
}

void narrow_to_float16(Run run) {
  std::int64_t i = 0;
  for (; i + kHalves <= run.count; i += kHalves) {
    const __m256 floats = with_our_nans(_mm256_loadu_ps(static_cast<const float*>(run.x) + i));
    _mm_storeu_si128(static_cast<__m128i*>(run.out) + i / kHalves,
                     _mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT));
  }
  for (; i < run.count; ++i) loops::conversion_step<Float16, float>(run, i);
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

namespace samebits {

template <>
RunKernel arithmetic_kernel<simd::kIsa>(int operation, DType type) {
  return loops::arithmetic<simd::Vectorised>(operation, type);
}

template <>
RunLoop conversion_loop<simd::kIsa>(DType from, DType to) {
#ifdef __x86_64__
  if (from == DType::float16 && to == DType::float32) return simd::widen_float16;
  if (from == DType::float32 && to == DType::float16) return simd::narrow_to_float16;
#endif
  return loops::conversion<simd::Vectorised>(from, to);
}

}  // namespace samebits
