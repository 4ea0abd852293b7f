#pragma once

#include "nn/layer.hpp"

namespace samebits::layers {

/// Which elements dropout keeps, as bool.
Value dropout_mask(const Value& key, const Shape& size, double p);

/// It is linear, and so is its own gradient.
Value dropped_out(const Value& x, const Value& kept, double p);

}  // namespace samebits::layers
