#pragma once

#include "nn/layer.hpp"

namespace samebits::layers {

/// Of float64.
Value digamma(In x);

}  // namespace samebits::layers
