#pragma once

#include "samebits/tensor.hpp"

namespace samebits {

/// As `random_uniform`, but the result stays on `device`, wherever the key lies.
Tensor uniform_on(Device device, const View& key, const Shape& size, DType dtype);

/// Whether each of its float32 elements is at least `least`, in a quarter of their bytes.
Tensor uniform_at_least(Device device, const View& key, const Shape& size, float least);

}  // namespace samebits
