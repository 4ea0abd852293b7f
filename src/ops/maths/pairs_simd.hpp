#pragma once

// What the fastest first tries share. They work on vectors of pairs: a float or a double, and a
// small correction to it. In their comments, u is that type's kUnit. `make test-maths` vouches for
// the margins on every float32 argument, and the tests measure the float64 errors against them.

#include <array>
#include <bit>
#include <limits>

#include "cpu/simd.hpp"
#include "ops/maths/tables.hpp"
#include "ops/table.h"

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

template <class V, class Floats, class Doubles>
using ByType = std::conditional_t<sizeof(hn::TFromV<V>) == 4, Floats, Doubles>;

template <class V>
HWY_INLINE V all(double x) {
  return hn::Set(hn::DFromV<V>(), static_cast<hn::TFromV<V>>(x));
}

template <class V>
HWY_INLINE Words<V> words_of(V x) {
  return hn::BitCast(hn::RebindToSigned<hn::DFromV<V>>(), x);
}

template <class V>
HWY_INLINE Mask<V> never() {
  return hn::FirstN(hn::DFromV<V>(), 0);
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

/// Each block of 16 bytes is the start of a row. It takes the first of the block's places.
template <class D, class Place>
HWY_INLINE hn::Vec<D> rows_at(D d, const hn::TFromD<D>* table, const Place* places) {
  if constexpr (kLanes<D> * sizeof(Place) == 16) {
    return hn::Load(d, table + *places);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, rows_at(half, table, places + kLanes<D> / 2),
                       rows_at(half, table, places));
  }
}

/// The columns of a table with four numbers in a row. Transposing rows is faster than four gathers.
/// The low bits of the index must name a row that exists.
template <class T, std::size_t kEntries, class V>
HWY_INLINE std::array<V, 4> look_up_rows(const T (&table)[kEntries], V index) {
  using D = hn::DFromV<V>;
  const hn::RebindToUnsigned<D> words;
  alignas(64) hwy::MakeUnsigned<T> places[kLanes<D>];
  const auto first = hn::ShiftLeft<2>(hn::BitCast(words, index));
  hn::Store(hn::And(first, hn::Set(words, std::bit_ceil(kEntries) - 1)), words, places);
  // Reading the places back costs less than the extractions that a compiler would make of it.
  asm("" : "+m"(places));
  constexpr int kSide = 16 / sizeof(T);
  V columns[4];
  SB_UNROLLED
  for (int i = 0; i < 4; ++i) columns[i] = rows_at(D(), table + i - i % kSide, places + i % kSide);
  SB_UNROLLED
  for (int i = 0; i < 4; i += kSide) transpose_blocks<D>(columns + i);
  return {columns[0], columns[1], columns[2], columns[3]};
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

template <class V>
HWY_INLINE Pair<V> exact_product(V a, V b) {
  const V product = hn::Mul(a, b);
  return {product, hn::MulSub(a, b, product)};
}

/// The product of the low parts is dropped.
template <class V>
HWY_INLINE Pair<V> product(Pair<V> x, V high, V low) {
  const Pair<V> main = exact_product(x.high, high);
  return {main.high, hn::MulAdd(x.low, high, hn::MulAdd(x.high, low, main.low))};
}

/// AVX-512 estimates a float's inverse and inverse root to 2^-14, far sooner than it divides.
template <class V>
inline constexpr bool kHasEstimates = sizeof(hn::TFromV<V>) == 4 && kIsa == Isa::avx512;

/// Of a positive pair, to within 4 u^2 of it, or 2^-37 from an estimate.
template <class V>
HWY_INLINE Pair<V> square_root(Pair<V> x) {
  x = ordered_sum(x.high, x.low);
  if constexpr (kHasEstimates<V>) {
    const V inverse = hn::ApproximateReciprocalSqrt(x.high);
    const V rough = hn::Mul(x.high, inverse);
    const V slope = hn::Mul(inverse, all<V>(0.5));
    const V root = hn::MulAdd(hn::NegMulAdd(rough, rough, x.high), slope, rough);
    return {root, hn::Mul(hn::Add(hn::NegMulAdd(root, root, x.high), x.low), slope)};
  } else {
    const V root = hn::Sqrt(x.high);
    return {root, hn::Div(hn::Add(hn::NegMulAdd(root, root, x.high), x.low), hn::Add(root, root))};
  }
}

/// It is high + inverse * residual, where `high` is off by at most 4 u. The residual costs each of
/// the two low parts two more roundings, and the result 16 u^2 of itself.
template <class V>
struct Quotient {
  V high, inverse, residual;

  [[nodiscard]] HWY_INLINE Pair<V> pair() const { return {high, hn::Mul(inverse, residual)}; }
};

template <class V>
HWY_INLINE Quotient<V> quotient(Pair<V> above, Pair<V> below) {
  const V inverse = hn::Div(all<V>(1), hn::Add(below.high, below.low));
  const V y = hn::Mul(hn::Add(above.high, above.low), inverse);
  return {
      y, inverse,
      hn::Add(hn::NegMulAdd(y, below.high, above.high), hn::NegMulAdd(y, below.low, above.low))};
}

/// In the usable lanes, a function's value is high + unit * low, give or take unit * margin.
template <class V>
struct Estimate {
  V high, unit, low, margin;
  Mask<V> usable;
};

/// Times the sign of x.
template <class V>
HWY_INLINE Estimate<V> signed_like(V x, const Estimate<V>& y) {
  const V sign = hn::And(x, all<V>(-0.0));
  return {hn::Xor(y.high, sign), hn::Xor(y.unit, sign), y.low, y.margin, y.usable};
}

template <class V>
struct Attempt {
  V value;
  Mask<V> sure;
};

/// Ziv's rounding test.
template <class V>
HWY_INLINE Attempt<V> rounded(const Estimate<V>& y) {
  const V above = hn::MulAdd(y.unit, hn::Add(y.low, y.margin), y.high);
  const V below = hn::MulAdd(y.unit, hn::Sub(y.low, y.margin), y.high);
  return {above, hn::And(y.usable, hn::Eq(above, below))};
}

/// A function with such a route specialises this, says for which types it is the faster, and gives
/// `Estimate<V> estimate(V...)`. If rounding that is not all, it also gives `Attempt<V> finish(V,
/// Attempt<V>)`. A route may do its first steps in `prepare(V)`, and the other two then get what
/// that returns in the place of x. The loop overlaps it with the last steps of earlier vectors.
template <int kFunction>
struct Route {
  template <class T>
  static constexpr bool kSuits = false;
};

struct ForDoubles {
  template <class T>
  static constexpr bool kSuits = sizeof(T) == 8;
};

/// Pairs of floats beat plain doubles only where a table of 32 is read with one instruction.
struct ForDoublesAndAvx512 {
  template <class T>
  static constexpr bool kSuits = sizeof(T) == 8 || kIsa == Isa::avx512;
};

/// For a function that is x + c x^3 near 0, with c at most 1/3.
struct LinearNearZero {
  template <class V>
  static HWY_INLINE Attempt<V> finish(V x, Attempt<V> y) {
    const Mask<V> linear = hn::Lt(hn::Abs(x), all<V>(by_type<V>(0x1p-13, 0x1p-28)));
    return {hn::IfThenElse(linear, x, y.value), hn::Or(linear, y.sure)};
  }
};

template <int kFunction, class V>
HWY_INLINE auto prepare(V x) {
  if constexpr (requires { Route<kFunction>::prepare(x); }) {
    return Route<kFunction>::prepare(x);
  } else {
    return x;
  }
}

/// A function of one argument ignores the second.
template <int kFunction, class Prepared, class V>
HWY_INLINE Estimate<V> estimate(const Prepared& x, [[maybe_unused]] V y) {
  if constexpr (requires { Route<kFunction>::estimate(x); }) {
    return Route<kFunction>::estimate(x);
  } else {
    return Route<kFunction>::estimate(x, y);
  }
}

template <int kFunction, class Prepared, class V>
HWY_INLINE Attempt<V> attempt(const Prepared& x, V y) {
  const Attempt<V> result = rounded(estimate<kFunction>(x, y));
  if constexpr (requires { Route<kFunction>::finish(x, result); }) {
    return Route<kFunction>::finish(x, result);
  } else {
    return result;
  }
}

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
