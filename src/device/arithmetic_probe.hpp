#pragma once

#include <string>
#include <vector>

#include "device/accelerator.hpp"

namespace samebits {

/// Runs sums whose answers are known, and returns what the device does wrong, such as "flushes
/// float32 subnormals to zero". It never uses the disk cache: an environment variable can change
/// what today's compiler makes of the same text.
std::vector<std::string> arithmetic_faults(Accelerator& accelerator);

}  // namespace samebits
