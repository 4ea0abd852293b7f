#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/arithmetic_probe.h"
#include "device/driver.hpp"

namespace samebits {

/// An expression whose value IEEE 754 fixes, and the fault that another value shows.
struct KnownAnswer {
  SbProbe probe;
  std::uint64_t bits;
  std::string fault;

  /// Any NaN will do for a NaN, since the kernels replace a computed one by our own.
  [[nodiscard]] bool accepts(std::uint64_t given) const;
};

/// Everything that the kernels rely on, for the types and operations that the device offers.
std::vector<KnownAnswer> known_answers(const DeviceTraits& traits);

}  // namespace samebits
