#pragma once

// Vectors of numbers that are each a float or a double and a small correction to it.

#include <bit>
#include <limits>

#include "cpu/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <class V>
using Words = hn::Vec<hn::RebindToSigned<hn::DFromV<V>>>;
template <class V>
using Mask = hn::Mask<hn::DFromV<V>>;

template <class V>
inline constexpr int kFractionBits = std::numeric_limits<hn::TFromV<V>>::digits - 1;

/// The largest relative error of one rounding.
template <class V>
inline constexpr double kUnit = std::numeric_limits<hn::TFromV<V>>::epsilon() / 2;

template <class V>
constexpr double by_type(double for_floats, double for_doubles) {
  return sizeof(hn::TFromV<V>) == 4 ? for_floats : for_doubles;
}

template <class V>
HWY_INLINE V all(double x) {
  return hn::Set(hn::DFromV<V>(), static_cast<hn::TFromV<V>>(x));
}

template <class V>
HWY_INLINE Words<V> words_of(V x) {
  return hn::BitCast(hn::RebindToSigned<hn::DFromV<V>>(), x);
}

/// By the low bits of the index.
template <class T, int kEntries, class Index>
HWY_INLINE hn::Vec<hn::ScalableTag<T>> look_up(const T (&table)[kEntries], Index index) {
  const hn::ScalableTag<T> d;
  const hn::DFromV<Index> words;
#if HWY_TARGET == HWY_AVX3
  if constexpr (sizeof(T) == 4) {
    return {_mm512_permutex2var_ps(load(d, table).raw, index.raw, load(d, table, 16).raw)};
  } else {
    return {_mm512_mask_blend_pd(
        hn::TestBit(index, hn::Set(words, 16)).raw,
        _mm512_permutex2var_pd(load(d, table).raw, index.raw, load(d, table, 8).raw),
        _mm512_permutex2var_pd(load(d, table, 16).raw, index.raw, load(d, table, 24).raw))};
  }
#else
#if HWY_TARGET == HWY_AVX2
  if constexpr (kEntries == 8) return {_mm256_permutevar8x32_ps(load(d, table).raw, index.raw)};
#endif
  return hn::GatherIndex(d, table, hn::And(index, hn::Set(words, kEntries - 1)));
#endif
}

template <class T, int kCount, class V>
HWY_INLINE V polynomial(const T (&coefficients)[kCount], V t) {
  V value = all<V>(coefficients[kCount - 1]);
  SB_UNROLLED
  for (int i = kCount - 2; i >= 0; --i) value = hn::MulAdd(value, t, all<V>(coefficients[i]));
  return value;
}

template <class V>
struct Pair {
  V high, low;
};

/// Exact where `larger` is no smaller than `other`, or is a multiple of its last place.
template <class V>
HWY_INLINE Pair<V> ordered_sum(V larger, V other) {
  const V sum = hn::Add(larger, other);
  return {sum, hn::Add(hn::Sub(larger, sum), other)};
}

/// For x above -1.
template <class V>
HWY_INLINE Pair<V> one_plus(V x) {
  return ordered_sum(hn::Max(x, all<V>(1)), hn::Min(x, all<V>(1)));
}

/// For a whole number, and an x whose last place is at most 1.
template <class V>
HWY_INLINE Pair<V> plus_whole(Pair<V> x, double whole) {
  const Pair<V> sum = ordered_sum(all<V>(whole), x.high);
  return {sum.high, hn::Add(sum.low, x.low)};
}

/// x + a * b, for a product well under x.
template <class V>
HWY_INLINE Pair<V> plus_product(V x, V a, V b) {
  const V sum = hn::MulAdd(a, b, x);
  return {sum, hn::MulAdd(a, b, hn::Sub(x, sum))};
}

/// In the usable lanes, a function's value is high + unit * low, give or take unit * margin.
template <class V>
struct Estimate {
  V high, unit, low, margin;
  Mask<V> usable;
};

template <class V>
struct Attempt {
  V value;
  Mask<V> sure;
};

template <class V>
HWY_INLINE Attempt<V> rounded(const Estimate<V>& y) {
  const V above = hn::MulAdd(y.unit, hn::Add(y.low, y.margin), y.high);
  const V below = hn::MulAdd(y.unit, hn::Sub(y.low, y.margin), y.high);
  return {above, hn::And(y.usable, hn::Eq(above, below))};
}

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
