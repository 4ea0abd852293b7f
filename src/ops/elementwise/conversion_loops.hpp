#pragma once

// The CPU's loops for each pair of real types. They give what sb_convert does, in fewer steps.

#include "ops/elementwise/run_loops.hpp"

namespace samebits::loops {

template <class T>
inline constexpr bool kIsHalf = std::is_class_v<T>;

/// A double that rounds to 16 bits as the integer does: any bits that it lacks are kept as one.
template <class T>
double sticky_double(T x) {
  if constexpr (sizeof(T) < 8) {
    return static_cast<double>(x);
  } else {
    constexpr T kLow = 0x7ff;
    const bool fits = (x >> 52) == 0 || (std::is_signed_v<T> && (x >> 52) == T(-1));
    return static_cast<double>(fits ? x : (x | ((x & kLow) + kLow)) & ~kLow);
  }
}

template <class To, class From>
To saturated(From x) {
  using Limits = std::numeric_limits<To>;
  constexpr From kLeast = Limits::min();
  constexpr From kPast = From{2} * static_cast<From>((Limits::max() >> 1) + 1);
  const To cut = static_cast<To>(((x > kLeast) & (x < kPast)) ? x : 0);
  return x >= kPast ? Limits::max() : x <= kLeast ? Limits::min() : cut;
}

template <class To, class From>
To converted(From x) {
  if constexpr (kIsHalf<From>) {
    return converted<To>(sb_to_float(x.bits, kFloatingType<From>));
  } else if constexpr (kIsHalf<To> && std::is_same_v<From, float>) {
    return {static_cast<std::uint16_t>(sb_from_float(x, kFloatingType<To>))};
  } else if constexpr (kIsHalf<To> && std::is_same_v<From, double>) {
    return converted<To>(sb_odd_float(x));
  } else if constexpr (kIsHalf<To>) {
    return sizeof(From) <= 2 ? converted<To>(static_cast<float>(x))
                             : converted<To>(sticky_double(x));
  } else if constexpr (std::is_same_v<To, bool> || std::is_integral_v<From>) {
    return static_cast<To>(x);
  } else if constexpr (std::is_integral_v<To>) {
    return saturated<To>(x);
  } else {
    return with_our_nan(static_cast<To>(x));
  }
}

template <class From>
auto load_element(const Run& run, std::int64_t i) {
  // Compilers vectorise plain integers, where they would not a bool or a struct.
  std::conditional_t<std::is_same_v<From, bool>, std::uint8_t, From> x;
  if constexpr (std::is_same_v<From, bool>) {
    x = std::min<std::uint8_t>(load_as<std::uint8_t>(run.x, i), 1);
  } else if constexpr (kIsHalf<From>) {
    x.bits = load_as<std::uint16_t>(run.x, i);
  } else {
    x = load_as<From>(run.x, i);
  }
  return x;
}

template <class To, class From>
void conversion_step(const Run& run, std::int64_t i) {
  const auto x = load_element<From>(run, i);
  if constexpr (std::is_same_v<To, bool>) {
    store_as<std::uint8_t>(run.out, i, converted<To>(x) ? 1 : 0);
  } else if constexpr (kIsHalf<To>) {
    store_as(run.out, i, converted<To>(x).bits);
  } else {
    store_as(run.out, i, converted<To>(x));
  }
}

template <class Build>
RunLoop conversion(DType from, DType to) {
  return visit_dtype(from, [&]<class From>() {
    return visit_dtype(to, []<class To>() -> RunLoop {
      if constexpr (is_complex(dtype_of<From>) || is_complex(dtype_of<To>)) {
        return nullptr;
      } else if constexpr (std::is_integral_v<From> && is_integer(dtype_of<To>)) {
        // Wrapping does not depend on the sign of the result's type.
        return Build::template kBuilt<plain_loop<conversion_step<std::make_unsigned_t<To>, From>>>;
      } else {
        return Build::template kBuilt<plain_loop<conversion_step<To, From>>>;
      }
    });
  });
}

template <class Bits>
void fill(Run run) {
  const auto bits = load_as<Bits>(run.x);
  for (std::int64_t i = 0; i < run.count; ++i) store_as(run.out, i, bits);
}

template <class Build>
RunLoop filling(int size) {
  return visit_width(size, []<class Bits>() { return Build::template kBuilt<fill<Bits>>; });
}

/// The bits of a float that rounds to a storage type as element `i` does.
template <class From>
sb_u32 sticky_float(const Run& run, std::int64_t i) {
  if constexpr (std::is_same_v<From, float>) {
    // GCC 12 leaves the loop scalar if it loads a float only to take its bits.
    return load_as<sb_u32>(run.x, i);
  } else if constexpr (kIsHalf<From>) {
    return sb_float_bits(sb_to_float(load_as<std::uint16_t>(run.x, i), kFloatingType<From>));
  } else if constexpr (std::is_same_v<From, double>) {
    return sb_float_bits(sb_odd_float(load_as<double>(run.x, i)));
  } else {
    return sb_float_bits(sb_odd_float(sticky_double(load_element<From>(run, i))));
  }
}

template <class From>
void store_narrowed(Run run) {
  const auto format = load_as<SbStorageFormat>(run.y);
  SAMEBITS_INDEPENDENT_STEPS
  for (std::int64_t i = 0; i < run.count; ++i) {
    const sb_u32 bits = sticky_float<From>(run, i);
    store_as(run.out, i, static_cast<std::uint8_t>(sb_to_storage(bits, format)));
  }
}

template <class Build>
RunLoop storing(DType from) {
  return visit_dtype(from, []<class From>() -> RunLoop {
    if constexpr (is_complex(dtype_of<From>)) {
      return nullptr;
    } else {
      return Build::template kBuilt<store_narrowed<From>>;
    }
  });
}

}  // namespace samebits::loops
