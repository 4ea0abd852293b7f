#pragma once

#include "graph/operations.hpp"

namespace samebits::layers {

/// `matmul` over each row's open keys, with the blocks counted from the first of them. `x` is zero
/// at the closed keys, whose rows of `y` may hold anything. `is_open` broadcasts to `x`.
graph::Value masked_matmul(const graph::Value& x, const graph::Value& y,
                           const graph::Value& is_open);

}  // namespace samebits::layers
