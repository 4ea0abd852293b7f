#pragma once

#include <cstdint>
#include <optional>

#include "samebits/tensor.hpp"

// Below, d is x - max(x) and s is the exact sum of exp(d). 16-bit types are worked in float32.
namespace samebits {

struct SoftmaxOptions {
  std::int64_t axis = -1;
  /// It must have exactly the result's type and shape. It may overlap the input, but not itself.
  std::optional<MutableView> out = {};
  std::optional<Device> device = {};
};

/// exp(d) / s.
Tensor softmax(const View& x, const SoftmaxOptions& options = {});

/// d - log(s).
Tensor log_softmax(const View& x, const SoftmaxOptions& options = {});

}  // namespace samebits
