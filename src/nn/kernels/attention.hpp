#pragma once

// Attention on the CPU, a block of queries at a time. Its definition is in nn/attention.cpp.

#include <array>
#include <optional>

#include "ops/random/philox.h"
#include "samebits/tensor.hpp"

namespace samebits::kernels {

struct Dropout {
  SbKey key;
  double p;
};

/// All the arrays of a call have the same leading axes, and none is empty. The mask has the shape
/// of the scores, and a type that is no wider than the working one. The scale is finite in that
/// type.
struct AttentionTask {
  View q, k, v;
  std::optional<View> mask;
  bool causal;
  double scale;
  std::optional<Dropout> dropout;
  Device device;
};

void attend(const AttentionTask& task, const MutableView& out);

/// Writes those of q, k and v.
void attention_gradients(const AttentionTask& task, const View& grad,
                         const std::array<Tensor, 3>& gradients);

}  // namespace samebits::kernels
