#pragma once

// Max pooling on the CPU. Its definition is in nn/pooling.cpp.

#include "nn/windows.hpp"

namespace samebits::kernels {

/// `x` is float32 [1, plane, ...], with at most three more axes and fewer than 2^31 elements in a
/// plane. The results are contiguous and not empty, and each window holds an element.
void max_pool(const View& x, const layers::Sliding& sliding, const Tensor& values,
              const Tensor& indices, Device device);

}  // namespace samebits::kernels
