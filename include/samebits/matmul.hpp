#pragma once

#include <optional>

#include "samebits/elementwise.hpp"

namespace samebits {

struct MatmulOptions {
  /// Broadcasts to the result, and is added last. A number is rounded to the working type.
  std::optional<Operand> bias = {};
  /// It must have exactly the result's type and shape. It may overlap the inputs, but not itself.
  std::optional<MutableView> out = {};
  std::optional<Device> device = {};
};

/// The product over the last two axes, as in NumPy, for real floating types. Each block of 256
/// terms is one chain of fused multiply-adds, and the blocks are added in order.
Tensor matmul(const View& x, const View& y, const MatmulOptions& options = {});

}  // namespace samebits
