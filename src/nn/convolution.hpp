#pragma once

#include "graph/indexing.hpp"
#include "nn/windows.hpp"

namespace samebits::layers {

/// Of [sample, channel, ...].
inline Shape grid_of(const Value& x) { return from_axis(x.shape(), 2); }

/// It goes from a fine grid to a coarse one. A transposed convolution goes the other way. These
/// members are the definition, which holds all the columns.
class Convolution {
 public:
  /// Throws ValueError.
  Convolution(const Value& weight, const Sliding& sliding, std::int64_t groups);

  [[nodiscard]] const Value& weight() const { return weight_; }
  [[nodiscard]] const Sliding& sliding() const { return sliding_; }
  [[nodiscard]] std::int64_t groups() const { return groups_; }
  [[nodiscard]] std::int64_t fine_channels() const { return weight_.length(1) * groups_; }
  [[nodiscard]] std::int64_t coarse_channels() const { return weight_.length(0); }

  /// [group, output channel, channel and kernel]
  [[nodiscard]] Value filters() const;

  /// im2col: [group, channel and kernel, sample and place]. The grid's first axis may begin later.
  [[nodiscard]] Value columns(const Value& fine, const Shape& coarse, std::int64_t first = 0) const;

  /// [group, output channel, sample and place]
  [[nodiscard]] Value rows(const Value& coarse) const;

  [[nodiscard]] Value to_coarse(const Value& fine, const Shape& coarse, std::optional<Value> bias,
                                std::int64_t first = 0) const;

  /// In the working type. The second step is col2im.
  [[nodiscard]] Value to_fine(const Value& coarse, const Shape& fine) const;

  /// The weight's gradient, for which only its shape matters.
  [[nodiscard]] Value to_weight(const Value& fine, const Value& coarse) const;

 private:
  [[nodiscard]] std::int64_t depth() const { return element_count(from_axis(weight_.shape(), 1)); }

  /// [channel, *kernel, sample, *coarse]
  [[nodiscard]] Shape shape_of_windows(std::int64_t samples, const Shape& coarse) const;

  /// Through [sample, channel, *fine], with its padding.
  [[nodiscard]] graph::Restride steps_of_windows() const;

  Value weight_;
  Sliding sliding_;
  std::int64_t groups_;
};

// The same bits from nodes that hold a part of the columns at a time.

Value to_coarse_by_tiles(const Convolution& of, const Value& fine, const Shape& coarse,
                         const std::optional<Value>& bias = {});
Value to_fine_by_tiles(const Convolution& of, const Value& coarse, const Shape& fine);
Value to_weight_by_tiles(const Convolution& of, const Value& fine, const Value& coarse);

}  // namespace samebits::layers
