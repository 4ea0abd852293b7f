#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "device/accelerator.hpp"

namespace samebits {

inline constexpr std::string_view kProbeFile = "device/arithmetic_probe.cl";

/// Evaluates expressions whose answers are known, and returns what the device does wrong, such as
/// "flushes float32 subnormals to zero". It never uses the disk cache: an environment variable can
/// change what today's compiler makes of the same text.
std::vector<std::string> arithmetic_faults(Accelerator& accelerator);

}  // namespace samebits
