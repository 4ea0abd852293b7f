#pragma once

#include <cstdint>
#include <optional>

#include "samebits/tensor.hpp"

// Layers of neural networks, for real floating types, with the bits of the PyTorch mode. 16-bit
// types are worked in float32. Results live where the first input lives.
namespace samebits::nn {

struct LayerNormOptions {
  /// These have the shape of the normalised axes, or else broadcast to `x`.
  std::optional<View> weight = {};
  std::optional<View> bias = {};
  Axes axis = -1;
  double eps = 1e-5;
  std::optional<Device> device = {};
};

/// (x - mean(x)) * rsqrt(var(x) + eps) * weight + bias.
Tensor layer_norm(const View& x, const LayerNormOptions& options = {});

struct RmsNormOptions {
  /// As for `layer_norm`.
  std::optional<View> weight = {};
  Axes axis = -1;
  /// By default, the machine epsilon of the working type.
  std::optional<double> eps = {};
  std::optional<Device> device = {};
};

/// x * rsqrt(mean(x * x) + eps) * weight.
Tensor rms_norm(const View& x, const RmsNormOptions& options = {});

enum class Approximation : std::uint8_t { none, tanh };

struct GeluOptions {
  Approximation approximate = Approximation::none;
  std::optional<Device> device = {};
};

/// x times the normal distribution function of x.
Tensor gelu(const View& x, const GeluOptions& options = {});

struct SiluOptions {
  std::optional<Device> device = {};
};

/// x * sigmoid(x).
Tensor silu(const View& x, const SiluOptions& options = {});

enum class Reduction : std::uint8_t { none, mean, sum };

struct CrossEntropyOptions {
  /// One for each class.
  std::optional<View> weight = {};
  Reduction reduction = Reduction::mean;
  std::int64_t ignore_index = -100;
  double label_smoothing = 0;
  std::optional<Device> device = {};
};

/// `x` holds logits, as [class] or [sample, class, ...]. `target` holds either integer classes,
/// without the class axis, or probabilities in the shape of `x`.
Tensor cross_entropy(const View& x, const View& target, const CrossEntropyOptions& options = {});

struct AttentionOptions {
  /// Broadcasts to [..., query, key]. It is true for an open key, or else added to the scores.
  std::optional<View> mask = {};
  /// Closes the keys after a query's own position.
  bool causal = false;
  /// By default, 1 / sqrt(the width of `q`).
  std::optional<double> scale = {};
  std::optional<Device> device = {};
};

/// softmax(q * k^T * scale + mask) * v over each query's open keys, on [..., head, token, width].
/// Where `k` or `v` has fewer heads, each serves that many neighbouring heads of `q`.
Tensor attention(const View& q, const View& k, const View& v, const AttentionOptions& options = {});

struct ConvolutionOptions {
  /// One for each output channel.
  std::optional<View> bias = {};
  /// These have one value for all axes, or one for each.
  Shape stride = {1};
  Shape padding = {0};
  Shape dilation = {1};
  std::int64_t groups = 1;
  std::optional<Device> device = {};
};

/// In one to three dimensions, of [sample, channel, ...] or [channel, ...] with a weight of
/// [output channel, channel of the group, ...]. As in PyTorch, the kernel is not flipped.
Tensor convolution(const View& x, const View& weight, const ConvolutionOptions& options = {});

}  // namespace samebits::nn
