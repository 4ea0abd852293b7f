#pragma once

// Windows that slide along the last axes of an array, for convolution and pooling.

#include "nn/layer.hpp"

namespace samebits::layers {

/// A setting for each of `rank` axes, where one value may stand for all. Throws ValueError.
Shape per_axis(std::string_view name, const Shape& given, int rank, std::int64_t least);

Shape joined(Shape outer, const Shape& inner);

/// The sizes from axis `first` on.
inline Shape from_axis(const Shape& shape, int first) {
  return {shape.begin() + first, shape.end()};
}

/// Each member has an entry for each sliding axis.
struct Sliding {
  Shape kernel;
  Shape stride;
  Shape padding;
  Shape dilation;

  /// A missing stride or dilation is 1, and missing padding 0. Throws ValueError.
  Sliding(const Shape& sizes, const std::optional<Shape>& strides,
          const std::optional<Shape>& margins, const std::optional<Shape>& gaps);

  [[nodiscard]] int rank() const { return kernel.size(); }

  /// How far `count` windows reach along an axis, from the start of the padding.
  [[nodiscard]] std::int64_t reach(int axis, std::int64_t count) const {
    return (count - 1) * stride[axis] + (kernel[axis] - 1) * dilation[axis] + 1;
  }

  /// How many windows lie along each axis. With `ceil_mode`, the last may overhang the padding.
  /// Throws ValueError if none fits.
  [[nodiscard]] Shape counts(const Shape& lengths, bool ceil_mode = false) const;

  /// Steps from place to place within a window, and from window to window, for an array whose
  /// sliding axes begin at `first`.
  void append_places(graph::Restride& how, int first) const;
  void append_windows(graph::Restride& how, int first) const;

  /// `x` with its padding, and with more of it where so many windows overhang.
  [[nodiscard]] Value padded(const Value& x, const Shape& windows, const Term& fill) const;
};

}  // namespace samebits::layers
