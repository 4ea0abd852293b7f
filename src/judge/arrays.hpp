#pragma once

// Helpers that view or copy a host array in another type, shape or layout.

#include "device/placement.hpp"
#include "judge/numbers.hpp"

namespace samebits::judging {

/// Returns `x` on the host and in C order. It copies only if it must.
inline Tensor packed(const Tensor& x) {
  return x.device().is_host() && x.is_contiguous() ? x : to_device(x, Device());
}

inline Tensor packed(const View& x) { return packed(Tensor(x, nullptr)); }

/// The memory of `x` from its index zero on, with another type, shape or strides.
inline Tensor seen_as(const Tensor& x, DType dtype, const Shape& shape, const Strides& strides) {
  return {View({.base = x.bytes()}, dtype, shape, strides), x.owner()};
}

inline Tensor seen_as(const Tensor& x, DType dtype, const Shape& shape) {
  return seen_as(x, dtype, shape, contiguous_strides(shape));
}

inline Tensor reshaped(const Tensor& x, const Shape& shape) {
  return seen_as(packed(x), x.dtype(), shape);
}

inline Tensor widened(const Tensor& x) { return astype(x, in_doubles(x.dtype())); }

/// The first `count` slices along an axis.
inline Tensor head_of(const Tensor& x, int axis, std::int64_t count) {
  Shape shape = x.shape();
  shape[axis] = count;
  return seen_as(x, x.dtype(), shape, x.strides());
}

/// The axis along which the results of one row lie, in an array in C order.
struct ResultAxis {
  std::int64_t size = 1;
  std::int64_t stride = 1;

  static ResultAxis of(const Shape& shape, std::int64_t given) {
    if (shape.empty()) return {};
    const int axis = resolve_axis(given, shape.size());
    return {shape[axis], contiguous_strides(shape)[axis]};
  }

  [[nodiscard]] std::int64_t row_of(std::int64_t result) const {
    return result / (size * stride) * stride + result % stride;
  }
  [[nodiscard]] std::int64_t position_of(std::int64_t result) const {
    return result / stride % size;
  }
  [[nodiscard]] std::int64_t first_of(std::int64_t row) const {
    return row / stride * stride * size + row % stride;
  }
};

/// A packed copy of a floating array, with `change(value)` in place of each part of each element.
template <class Change>
Tensor mapped(const Tensor& x, const Change& change) {
  Tensor result = to_device(x, Device());
  const DType type = part_dtype(x.dtype());
  const int size = size_of(type);
  std::byte* bytes = result.mutable_bytes();
  for (std::int64_t i = 0; i < x.size() * parts_of(x.dtype()); ++i) {
    const double value = double_of(load_bits(bytes, i, size), type);
    store_bits(bytes, i, size, nearest_bits(change(value), type));
  }
  return result;
}

/// Whether some part of some element of a floating array satisfies `test(value)`.
template <class Test>
bool any_value(const Tensor& x, const Test& test) {
  const Tensor all = packed(x);
  const DType type = part_dtype(x.dtype());
  const std::byte* bytes = all.bytes();
  const int size = size_of(type);
  for (std::int64_t i = 0; i < x.size() * parts_of(x.dtype()); ++i) {
    if (test(double_of(load_bits(bytes, i, size), type))) return true;
  }
  return false;
}

}  // namespace samebits::judging
