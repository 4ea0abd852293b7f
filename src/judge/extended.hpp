#pragma once

// The 80-bit format of x86 in software, for platforms whose long double is only a double.

#include <bit>
#include <cmath>
#include <compare>
#include <concepts>
#include <cstdint>
#include <numbers>

namespace samebits::judging {

/// A number with 64 digits, whose four operations and square root round to nearest. It has no
/// subnormals, and gives zero below 2^-16382.
class Extended {
 public:
  using Digits = __uint128_t;

  constexpr Extended() = default;

  constexpr Extended(double x) : kind_(x) {
    const auto bits = std::bit_cast<std::uint64_t>(x);
    const auto field = static_cast<int>(bits >> 52 & 0x7ff);
    const std::uint64_t fraction = bits << 12 >> 12;
    if (x == 0 || field == 0x7ff) return;
    *this = field == 0 ? rounded(x < 0, fraction, -1074)
                       : rounded(x < 0, fraction | std::uint64_t{1} << 52, field - 1075);
  }

  template <std::integral Integer>
  constexpr Extended(Integer x) : Extended(rounded(x < 0, x < 0 ? 0 - Digits(x) : Digits(x), 0)) {}

  /// The number nearest to ±digits * 2^exponent.
  static constexpr Extended rounded(bool negative, Digits digits, std::int64_t exponent) {
    const double sign = negative ? -1 : 1;
    if (digits == 0) return {sign * 0, 0, 0};
    const auto high = static_cast<std::uint64_t>(digits >> 64);
    int excess = high != 0 ? 64 - std::countl_zero(high)
                           : -std::countl_zero(static_cast<std::uint64_t>(digits));
    digits = excess > 0 ? without_last(digits, excess) : digits << -excess;
    if (digits >> 64 != 0) {
      digits >>= 1;
      ++excess;
    }
    exponent += excess;
    if (exponent + 63 > 16383) return {sign * HUGE_VAL, 0, 0};
    if (exponent + 63 < -16382) return {sign * 0, 0, 0};
    return {sign, static_cast<std::uint64_t>(digits), static_cast<int>(exponent)};
  }

  explicit operator double() const;
  /// It rounds to a double first.
  explicit operator float() const { return static_cast<float>(static_cast<double>(*this)); }

  /// The number must lie in the type's range.
  template <std::integral Integer>
  explicit operator Integer() const {
    const std::uint64_t whole = exponent_ > -64 && exponent_ <= 0 ? digits_ >> -exponent_ : 0;
    return static_cast<Integer>(kind_ < 0 ? 0 - whole : whole);
  }

  Extended operator-() const { return {-kind_, digits_, exponent_}; }
  friend Extended operator+(Extended x, Extended y);
  friend Extended operator-(Extended x, Extended y) { return x + -y; }
  friend Extended operator*(Extended x, Extended y);
  friend Extended operator/(Extended x, Extended y);
  Extended& operator+=(Extended y) { return *this = *this + y; }
  Extended& operator-=(Extended y) { return *this = *this - y; }
  Extended& operator*=(Extended y) { return *this = *this * y; }
  Extended& operator/=(Extended y) { return *this = *this / y; }

  friend bool operator==(const Extended& x, const Extended& y) = default;
  friend std::partial_ordering operator<=>(const Extended& x, const Extended& y) {
    if (x.kind_ != y.kind_) return x.kind_ <=> y.kind_;
    return x.kind_ > 0 ? x.against_magnitude_of(y) : y.against_magnitude_of(x);
  }

  /// A zero, an infinity or a NaN is its own kind, and any other number has the kind 1 or -1.
  [[nodiscard]] double kind() const { return kind_; }
  [[nodiscard]] bool is_ordinary() const { return digits_ != 0; }
  /// The power of two of the leading digit, or what `ilogb` gives for the kind.
  [[nodiscard]] int binade() const { return is_ordinary() ? exponent_ + 63 : std::ilogb(kind_); }
  [[nodiscard]] Extended scaled(int power) const;
  [[nodiscard]] Extended root() const;
  /// The nearest whole number, with ties to even.
  [[nodiscard]] Extended nearest_whole() const;

 private:
  constexpr Extended(double kind, std::uint64_t digits, int exponent)
      : kind_(kind), digits_(digits), exponent_(exponent) {}

  /// Divides by 2^count, for a count from 1 to 127, and rounds to nearest with ties to even.
  static constexpr Digits without_last(Digits digits, int count) {
    const Digits kept = digits >> count;
    const Digits lost = digits - (kept << count);
    return kept + (lost + (kept & 1) > Digits{1} << (count - 1) ? 1 : 0);
  }

  [[nodiscard]] std::strong_ordering against_magnitude_of(const Extended& y) const {
    return exponent_ != y.exponent_ ? exponent_ <=> y.exponent_ : digits_ <=> y.digits_;
  }

  // An ordinary number is kind * digits * 2^exponent, with the top digit set. Others have no
  // digits.
  double kind_ = 0;
  std::uint64_t digits_ = 0;
  int exponent_ = 0;
};

// These are off by a few units in the last of the 64 digits: of the result for the logarithm, and
// of the argument, if that is over 1, for the other two.
Extended exponential(Extended x);
Extended logarithm(Extended x);
Extended cosine(Extended x);
Extended whole_power(Extended x, int power);

}  // namespace samebits::judging

// With these, the judge is written once for this type and for long double.
// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {

#define SB_EXTENDED samebits::judging::Extended

template <>
inline constexpr SB_EXTENDED numbers::pi_v<SB_EXTENDED> = SB_EXTENDED::rounded(false,
                                                                               0xc90fdaa22168c235,
                                                                               -62);

inline bool isnan(SB_EXTENDED x) { return isnan(x.kind()); }
inline bool isinf(SB_EXTENDED x) { return isinf(x.kind()); }
inline bool isfinite(SB_EXTENDED x) { return isfinite(x.kind()); }
inline bool signbit(SB_EXTENDED x) { return signbit(x.kind()); }
inline int ilogb(SB_EXTENDED x) { return x.binade(); }
inline SB_EXTENDED abs(SB_EXTENDED x) { return signbit(x) ? -x : x; }
inline SB_EXTENDED copysign(SB_EXTENDED x, SB_EXTENDED y) { return signbit(y) ? -abs(x) : abs(x); }
inline SB_EXTENDED ldexp(SB_EXTENDED x, int power) { return x.scaled(power); }
inline SB_EXTENDED sqrt(SB_EXTENDED x) { return x.root(); }
inline SB_EXTENDED rint(SB_EXTENDED x) { return x.nearest_whole(); }
inline long long llrint(SB_EXTENDED x) { return static_cast<long long>(rint(x)); }
inline SB_EXTENDED exp(SB_EXTENDED x) { return exponential(x); }
inline SB_EXTENDED log(SB_EXTENDED x) { return logarithm(x); }
inline SB_EXTENDED log2(SB_EXTENDED x) { return logarithm(x) / logarithm(SB_EXTENDED(2)); }
inline SB_EXTENDED cos(SB_EXTENDED x) { return cosine(x); }
inline SB_EXTENDED pow(SB_EXTENDED x, std::same_as<int> auto n) { return whole_power(x, n); }

inline SB_EXTENDED log1p(SB_EXTENDED x) {
  const SB_EXTENDED sum = 1 + x;
  if (sum == 1) return x;
  return isinf(x) ? log(x) : log(sum) * (x / (sum - 1));
}

/// Both must lie in the range of a double.
inline SB_EXTENDED hypot(SB_EXTENDED x, SB_EXTENDED y) {
  return isinf(x) || isinf(y) ? HUGE_VAL : sqrt(x * x + y * y);
}

/// `y` must be a power of two.
inline SB_EXTENDED remainder(SB_EXTENDED x, SB_EXTENDED y) { return x - rint(x / y) * y; }

#undef SB_EXTENDED

}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification)
