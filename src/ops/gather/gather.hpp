#pragma once

// Reads and writes by index along one axis. They move bits, of any type, and compute nothing.

#include <cstdint>
#include <optional>
#include <string>

#include "samebits/tensor.hpp"

namespace samebits {

/// An integer of `index` that is not from 0 to `length` - 1, as text. A device must finish its work
/// to tell, so where a caller is not to wait, a kernel asserts that there is none.
std::optional<std::string> index_out_of_range(const View& index, std::int64_t length,
                                              Device device);

/// The same, but it throws IndexError.
void require_in_range(const View& index, std::int64_t length, int axis, Device device);

// All arrays are on `device` and have one rank of at least 1. `index` is int64. An index outside
// the axis stands for its last place, so that no memory beyond it is touched.

/// Sets out[..., i, ...] = x[..., index[..., i, ...], ...]. `index` broadcasts to `out`, and so
/// does `x` along the other axes.
void take_along_axis(const Tensor& out, const View& x, const View& index, int axis, Device device);

/// Sets out[..., index[..., 0, ...], ...] = source[..., 0, ...]. Both have the shape of `out`, with
/// length 1 along the axis, so no place is written twice.
void put_along_axis(const Tensor& out, const View& source, const View& index, int axis,
                    Device device);

}  // namespace samebits
