#include "judge/extended.hpp"

#include <algorithm>

namespace samebits::judging {

Extended::operator double() const {
  if (!is_ordinary()) return kind_;
  const int excess = std::clamp(-1074 - exponent_, 11, 66);
  const auto digits = static_cast<std::uint64_t>(without_last(digits_, excess));
  return kind_ * std::ldexp(static_cast<double>(digits), exponent_ + excess);
}

Extended operator+(Extended x, Extended y) {
  if (x.is_ordinary() && y.kind_ == 0) return x;
  if (y.is_ordinary() && x.kind_ == 0) return y;
  if (!x.is_ordinary() || !y.is_ordinary()) return x.kind_ + y.kind_;
  if (std::is_lt(x.against_magnitude_of(y))) std::swap(x, y);
  const int gap = std::min(x.exponent_ - y.exponent_, 127);
  const Extended::Digits large = Extended::Digits{x.digits_} << 63;
  const Extended::Digits whole = Extended::Digits{y.digits_} << 63;
  // The last digit stands for all that were shifted out, which is enough to round by.
  const Extended::Digits small = whole >> gap | (whole >> gap << gap != whole ? 1 : 0);
  const Extended::Digits total = x.kind_ == y.kind_ ? large + small : large - small;
  return Extended::rounded(x.kind_ < 0 && total != 0, total, x.exponent_ - 63);
}

Extended operator*(Extended x, Extended y) {
  if (!x.is_ordinary() || !y.is_ordinary()) return x.kind_ * y.kind_;
  return Extended::rounded(x.kind_ != y.kind_, Extended::Digits{x.digits_} * y.digits_,
                           x.exponent_ + y.exponent_);
}

Extended operator/(Extended x, Extended y) {
  if (!x.is_ordinary() || !y.is_ordinary()) return x.kind_ / y.kind_;
  const Extended::Digits dividend = Extended::Digits{x.digits_} << 64;
  const Extended::Digits rest = dividend % y.digits_ << 2;
  const Extended::Digits digits =
      dividend / y.digits_ << 2 | rest / y.digits_ | (rest % y.digits_ != 0 ? 1 : 0);
  return Extended::rounded(x.kind_ != y.kind_, digits, x.exponent_ - y.exponent_ - 66);
}

Extended Extended::scaled(int power) const {
  return is_ordinary() ? rounded(kind_ < 0, digits_, std::int64_t{exponent_} + power) : *this;
}

Extended Extended::root() const {
  if (!is_ordinary() || kind_ < 0) return std::sqrt(kind_);
  const int shift = 64 - (exponent_ & 1);
  const Digits square = Digits{digits_} << shift;
  const auto guess = static_cast<Digits>(std::sqrt(static_cast<double>(square)));
  // A step of Newton's never lands below the root.
  Digits below = std::min<Digits>((guess + square / guess) / 2, UINT64_MAX);
  while (below * below > square) --below;
  return rounded(false, below + (square - below * below > below ? 1 : 0), (exponent_ - shift) / 2);
}

Extended Extended::nearest_whole() const {
  if (exponent_ >= 0) return *this;
  return rounded(kind_ < 0, without_last(digits_, std::min(-exponent_, 66)), 0);
}

constexpr Extended kLogOfTwo = Extended::rounded(false, 0xb17217f7d1cf79ac, -64);

Extended exponential(Extended x) {
  if (!(std::abs(x) < 12000)) return std::exp(static_cast<double>(x));
  const Extended doublings = std::rint(x / kLogOfTwo);
  const Extended rest = x - doublings * kLogOfTwo;
  Extended sum = 1;
  for (int n = 16; n > 0; --n) sum = 1 + sum * rest / n;
  return sum.scaled(static_cast<int>(doublings));
}

Extended logarithm(Extended x) {
  if (!x.is_ordinary() || x < 0) return std::log(x.kind());
  const int doublings = (x * std::numbers::sqrt2).binade();
  const Extended near_one = x.scaled(-doublings);
  // The logarithm is twice the inverse hyperbolic tangent of this.
  const Extended ratio = (near_one - 1) / (near_one + 1);
  Extended sum = 0;
  for (int n = 27; n > 0; n -= 2) sum = Extended(1) / n + sum * ratio * ratio;
  return doublings * kLogOfTwo + 2 * ratio * sum;
}

Extended cosine(Extended x) {
  const Extended half_turns = std::rint(x / std::numbers::pi_v<Extended>);
  const Extended rest = x - half_turns * std::numbers::pi_v<Extended>;
  Extended sum = 1;
  for (int n = 24; n > 0; n -= 2) sum = 1 - sum * rest * rest / (n * (n - 1));
  return std::rint(half_turns / 2) == half_turns / 2 ? sum : -sum;
}

Extended whole_power(Extended x, int power) {
  Extended product = 1;
  for (int rest = power; rest != 0; rest /= 2, x *= x) {
    if (rest % 2 != 0) product *= x;
  }
  return power < 0 ? 1 / product : product;
}

}  // namespace samebits::judging
