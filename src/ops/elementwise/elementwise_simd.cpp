#include "cpu/load_once_simd.hpp"
#include "ops/elementwise/arithmetic_loops.hpp"
#include "ops/elementwise/conversion_loops.hpp"
#include "ops/elementwise/piecewise_loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

/// The parts stay side by side. Products of floats are exact in doubles, so fusing changes nothing.
void multiply_complex64(Run run) {
  using D = hn::ScalableTag<double>;
  const D d;
  const hn::Rebind<float, D> narrow;
  const auto real_sign = hn::OddEven(hn::Zero(d), hn::SignBit(d));
  const auto nan = hn::Set(narrow, std::numeric_limits<float>::quiet_NaN());
  std::int64_t i = 0;
  for (; i + kLanes<D> <= 2 * run.count; i += kLanes<D>) {
    const auto z = hn::PromoteTo(d, load_streaming(narrow, run.x, i, 2048));
    const auto w = hn::PromoteTo(d, load_streaming(narrow, run.y, i, 2048));
    const auto turned = hn::Xor(hn::Reverse2(d, z), real_sign);
    const auto product =
        hn::DemoteTo(narrow, hn::MulAdd(z, hn::DupEven(w), hn::Mul(turned, hn::DupOdd(w))));
    hn::StoreU(hn::IfThenElse(hn::Eq(product, product), product, nan), narrow,
               static_cast<float*>(run.out) + i);
  }
  for (i /= 2; i < run.count; ++i) {
    const SbComplex product = sb_plain_product(loops::load_complex<float>(run.x, i),
                                               loops::load_complex<float>(run.y, i));
    store_as(run.out, 2 * i, with_our_nan(static_cast<float>(product.re)));
    store_as(run.out, 2 * i + 1, with_our_nan(static_cast<float>(product.im)));
  }
}

/// Calls `step(x, y, out)` on `kCount` 16-bit elements at a time, and on a padded copy of the rest.
template <std::int64_t kCount, class Step>
HWY_INLINE void in_steps_of_halves(const Run& run, const Step& step) {
  const auto* x = static_cast<const std::uint16_t*>(run.x);
  const auto* y = static_cast<const std::uint16_t*>(run.y);
  auto* out = static_cast<std::uint16_t*>(run.out);
  std::int64_t i = 0;
  for (; i + kCount <= run.count; i += kCount) step(x + i, y + i, out + i);
  if (i == run.count) return;
  alignas(64) std::uint16_t rest[2][kCount] = {};
  std::copy(x + i, x + run.count, rest[0]);
  std::copy(y + i, y + run.count, rest[1]);
  step(rest[0], rest[1], rest[0]);
  std::copy_n(rest[0], run.count - i, out + i);
}

/// From the bits of floats. The upper half of each result is what sb_float_to_bfloat16 gives.
template <int kOperation, class V>
HWY_INLINE V in_bfloat16(V left, V right) {
  const hn::DFromV<V> words;
  const hn::RebindToFloat<decltype(words)> floats;
  const auto x = hn::BitCast(floats, left);
  const auto y = hn::BitCast(floats, right);
  const auto result = kOperation == SB_ADD        ? hn::Add(x, y)
                      : kOperation == SB_SUBTRACT ? hn::Sub(x, y)
                                                  : hn::Mul(x, y);
  const V bits = hn::BitCast(words, result);
  const V is_odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
  return hn::IfThenElse(hn::RebindMask(words, hn::Eq(result, result)),
                        hn::Add(hn::Add(bits, is_odd), hn::Set(words, 0x7fff)),
                        hn::Set(words, 0x7fc00000));
}

/// The same roundings as widening, operating and narrowing, in one pass. A word holds two numbers,
/// and each is the upper half of a float, so none changes lanes.
template <int kOperation>
void bfloat16_arithmetic(Run run) {
  using Words = hn::ScalableTag<std::uint32_t>;
  constexpr std::int64_t kCount = 2 * kLanes<Words>;
  const auto results = [](const void* left, const void* right, void* out) HWY_ATTR {
    const auto upper = hn::Set(Words(), 0xffff0000);
    const auto x = load_once(Words(), left, 0, 2048);
    const auto y = load_once(Words(), right, 0, 2048);
    const auto even = in_bfloat16<kOperation>(hn::ShiftLeft<16>(x), hn::ShiftLeft<16>(y));
    const auto odd = in_bfloat16<kOperation>(hn::And(x, upper), hn::And(y, upper));
    hn::StoreU(hn::OrAnd(hn::ShiftRight<16>(even), odd, upper), Words(),
               static_cast<std::uint32_t*>(out));
  };
  in_steps_of_halves<kCount>(run, results);
}

#ifdef __x86_64__
// The processor's own float16 conversions, which Highway uses on some targets and versions only.

constexpr std::int64_t kHalves = 8;

__m256 with_our_nans(__m256 x) {
  return _mm256_blendv_ps(x, _mm256_set1_ps(std::numeric_limits<float>::quiet_NaN()),
                          _mm256_cmp_ps(x, x, _CMP_UNORD_Q));
}

void widen_float16(Run run) {
  std::int64_t i = 0;
  for (; i + kHalves <= run.count; i += kHalves) {
    prefetch_ahead(static_cast<const __m128i*>(run.x) + i / kHalves, 4096);
    const __m128i halves = _mm_loadu_si128(static_cast<const __m128i*>(run.x) + i / kHalves);
    _mm256_storeu_ps(static_cast<float*>(run.out) + i, with_our_nans(_mm256_cvtph_ps(halves)));
  }
  for (; i < run.count; ++i) loops::conversion_step<float, Float16>(run, i);
}

/// The same roundings as widening, operating and narrowing, in one pass.
template <int kOperation>
void float16_arithmetic(Run run) {
  const auto eight_results = [](const void* left, const void* right, void* out) HWY_ATTR {
    const __m256 x = _mm256_cvtph_ps(_mm_loadu_si128(static_cast<const __m128i*>(left)));
    const __m256 y = _mm256_cvtph_ps(_mm_loadu_si128(static_cast<const __m128i*>(right)));
    const __m256 result = kOperation == SB_ADD ? x + y : kOperation == SB_SUBTRACT ? x - y : x * y;
    _mm_storeu_si128(static_cast<__m128i*>(out),
                     _mm256_cvtps_ph(with_our_nans(result), _MM_FROUND_TO_NEAREST_INT));
  };
  in_steps_of_halves<kHalves>(run, eight_results);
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
#endif

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits {

template <>
RunKernel arithmetic_kernel<simd::kIsa>(int operation, DType type) {
  if (operation == SB_MULTIPLY && type == DType::complex64)
    return {simd::multiply_complex64, type, type};
  if (type == DType::bfloat16) {
    using simd::bfloat16_arithmetic;
    if (operation == SB_ADD) return {bfloat16_arithmetic<SB_ADD>, type, type};
    if (operation == SB_SUBTRACT) return {bfloat16_arithmetic<SB_SUBTRACT>, type, type};
    if (operation == SB_MULTIPLY) return {bfloat16_arithmetic<SB_MULTIPLY>, type, type};
  }
#ifdef __x86_64__
  if (type == DType::float16) {
    if (operation == SB_ADD) return {simd::float16_arithmetic<SB_ADD>, type, type};
    if (operation == SB_SUBTRACT) return {simd::float16_arithmetic<SB_SUBTRACT>, type, type};
    if (operation == SB_MULTIPLY) return {simd::float16_arithmetic<SB_MULTIPLY>, type, type};
  }
#endif
  return loops::arithmetic<simd::Vectorised>(operation, type);
}

template <>
RunKernel piecewise_kernel<simd::kIsa>(int operation, DType type) {
  return loops::piecewise<simd::Vectorised>(operation, type);
}

template <>
RunLoop conversion_loop<simd::kIsa>(DType from, DType to) {
#ifdef __x86_64__
  if (from == DType::float16 && to == DType::float32) return simd::widen_float16;
  if (from == DType::float32 && to == DType::float16) return simd::narrow_to_float16;
#endif
  return loops::conversion<simd::Vectorised>(from, to);
}

template <>
RunLoop filling_loop<simd::kIsa>(int size) {
  return loops::filling<simd::Vectorised>(size);
}

template <>
RunLoop storing_loop<simd::kIsa>(DType from) {
  return loops::storing<simd::Vectorised>(from);
}

}  // namespace samebits
