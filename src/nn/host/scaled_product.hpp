#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace samebits::layers {

/// A running product in float64 whose exponent has no bounds, so that only its end can overflow.
class ScaledProduct {
 public:
  void multiply(double x) {
    int own = 0;
    int carried = 0;
    fraction_ = std::frexp(fraction_ * std::frexp(x, &own), &carried);
    if (std::isfinite(fraction_)) exponent_ += own + carried;
  }

  [[nodiscard]] double value() const {
    // Any exponent past this is out of range, and `ldexp` takes only an int.
    constexpr std::int64_t kReach = 4096;
    return std::ldexp(fraction_, static_cast<int>(std::clamp(exponent_, -kReach, kReach)));
  }

 private:
  double fraction_ = 1;
  std::int64_t exponent_ = 0;
};

}  // namespace samebits::layers
