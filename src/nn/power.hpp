#pragma once

#include <cstdint>

namespace samebits::layers {

/// `whole_power` is within 1 ulp up to this exponent, and takes no larger one.
inline constexpr std::int64_t kLargestWholePower = 64;

}  // namespace samebits::layers
