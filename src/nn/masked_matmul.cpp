// What has to be computed depends on the data, so this is an opaque node. With finite values and
// no closed keys in front, it is one product. The host looks at the data to choose its steps, and a
// device leaves that to a kernel, so that nothing waits for it.

#include "nn/masked_matmul.hpp"

#include <cmath>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "device/accelerator.hpp"
#include "device/placement.hpp"
#include "graph/program.hpp"
#include "nn/mend_masked.h"
#include "numeric/element.hpp"
#include "ops/elementwise/backends.hpp"
#include "ops/gather/gather.hpp"
#include "ops/matmul/product.h"
#include "samebits/matmul.hpp"
#include "samebits/select.hpp"

namespace samebits::layers {
namespace {

/// NaN if there is one.
double largest_element(const View& x, Device device) {
  return to_vector<double>(astype(max(x, {.device = device}), DType::float64))[0];
}

/// Where in a block each row's first open key lies. An axis along which that does not
/// change, such as that of the heads, is cut to length 1.
Tensor offsets_in_block(const View& is_open, Device device) {
  Tensor offsets = argmax(is_open, {.axis = -1, .keepdims = true, .device = device});
  for (std::int64_t& offset : std::span(offsets.mutable_data<std::int64_t>(), offsets.size()))
    offset %= SB_CHAIN;
  for (int axis = 0; axis < offsets.rank(); ++axis) {
    if (offsets.shape()[axis] == 1) continue;
    const View first = slice_of(offsets, axis, 0, 1);
    if (to_vector<std::int64_t>(broadcast_to(first, offsets.shape())) ==
        to_vector<std::int64_t>(offsets))
      offsets = to_device(first, Device());
  }
  return offsets;
}

Tensor with_rows_in(const std::vector<std::int64_t>& order, const Shape& shape, const View& x,
                    Device device) {
  Tensor result(x.dtype(), x.shape(), device);
  take_along_axis(result, x, View(order.data(), shape), x.rank() - 2, device);
  return result;
}

/// Zeros ahead of a block change nothing, so rows whose blocks line up share one product.
Tensor from_first_keys(const Tensor& x, const View& y, const View& is_open, Device device) {
  const std::int64_t keys = x.shape().back();
  if (keys <= SB_CHAIN) return matmul(x, y, {.device = device});
  const Tensor offsets = offsets_in_block(is_open, device);
  const auto* offset_of = offsets.data<std::int64_t>();
  const int down = x.rank() - 2;
  const std::int64_t rows = offsets.shape()[down];

  // Sorted by their offsets, the rows of one product are neighbours.
  std::vector<std::int64_t> order(offsets.size());
  std::vector<std::int64_t> way_back(offsets.size());
  bool is_sorted = true;
  for (std::int64_t matrix = 0; matrix < offsets.size(); matrix += rows) {
    const std::span own(&order[matrix], rows);
    std::iota(own.begin(), own.end(), 0);
    std::ranges::stable_sort(own, {}, [&](std::int64_t row) { return offset_of[matrix + row]; });
    for (std::int64_t row = 0; row < rows; ++row) way_back[matrix + own[row]] = row;
    is_sorted = is_sorted && std::ranges::is_sorted(own);
  }
  const Tensor sorted = is_sorted ? x : with_rows_in(order, offsets.shape(), x, device);

  Shape shape = x.shape();
  shape.back() = y.shape().back();
  const Tensor result(x.dtype(), shape, device);
  for (std::int64_t first = 0, end = 0; first < offsets.size(); first = end) {
    const std::int64_t matrix = first - first % rows;
    const std::int64_t offset = offset_of[matrix + order[first]];
    while (end < matrix + rows && offset_of[matrix + order[end]] == offset) ++end;
    const Shape index = unravel(first, offsets.shape());
    const auto part = [&](View of, int axes) {
      for (int axis = 0; axis < axes; ++axis) {
        if (offsets.shape()[axis] > 1 && of.shape()[axis] > 1)
          of = slice_of(of, axis, index[axis], axis == down ? end - first : 1);
      }
      return of;
    };
    matmul(slice_of(part(sorted, down + 1), down + 1, offset, keys - offset),
           slice_of(part(y, down), down, offset, keys - offset),
           {.out = MutableView(part(result, down + 1)), .device = device});
  }
  return is_sorted ? result : with_rows_in(way_back, offsets.shape(), result, device);
}

struct NonFinite {
  /// `y` with zeros in their place.
  Tensor others;
  /// Flags for the results that an open NaN reaches.
  Tensor meets_nan;
  /// Flags for the rows that have an open infinity in any matrix.
  Tensor meets_infinity;
};

NonFinite non_finite_values(const View& y, const View& is_open, Device device) {
  graph::Call call;
  const graph::Value values = cast(call.input(y), working_dtype(y.dtype()));
  const graph::Value open = cast(call.input(is_open), values.dtype());
  const graph::Value is_nan = graph::is_nan(values);
  const graph::Value is_infinite = equal(abs(values), std::numeric_limits<double>::infinity());
  Shape all_but_rows = {-1};
  for (int axis = 0; axis < y.rank() - 2; ++axis) all_but_rows.push_back(axis);
  const graph::Tensors found = call.finish(
      {cast(where(is_nan | is_infinite, 0, values), y.dtype()), matmul(open, is_nan),
       cast(max(matmul(open, max(is_infinite, -1)), Axes(all_but_rows)), DType::float32)},
      device);
  return {found[0], found[1], found[2]};
}

Tensor zero_unless(const View& is_open, const View& y, Device device) {
  graph::Call call;
  const graph::Value values = call.input(y);
  return call.finish(where(call.input(is_open), values, 0), {}, device);
}

Tensor nan_where(const View& flag, const View& x, Device device) {
  graph::Call call;
  const graph::Value others = call.input(x);
  const double nan = std::numeric_limits<double>::quiet_NaN();
  return call.finish(where(call.input(flag), nan, others), {}, device);
}

/// The elements of `result` fill a stretch of memory, in any order of the axes.
void multiply_and_mend(const Tensor& x, const View& y, const View& is_open, const Tensor& result) {
  matmul(x, y, {.out = result});
  const std::int64_t keys = x.shape().back();
  std::optional<Tensor> first_open;
  if (keys > SB_CHAIN) first_open = argmax(is_open, {.axis = -1, .keepdims = true});
  const auto step = [](const View& of, int axis) {
    return of.shape()[axis] == 1 ? 0 : of.strides()[axis];
  };
  const int down = x.rank() - 2;
  const int across = down + 1;
  SbMendParams params{
      .type = type_code(x.dtype()),
      .count = result.size(),
      .out = result.location().offset,
      .keys = keys,
      .rank = 0,
      .origins = {x.location().offset, y.location().offset, is_open.location().offset, 0},
      .by_key = {step(x, across), step(y, down), step(is_open, across), 0},
      .loops = {}};
  std::vector<int> axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, std::greater(), [&](int axis) { return result.strides()[axis]; });
  for (const int axis : axes) {
    if (result.shape()[axis] == 1) continue;
    if (params.rank == SB_MEND_LOOPS) throw ValueError("attention has too many axes for a device");
    const auto by_row = [&](const View& of) { return axis == across ? 0 : step(of, axis); };
    params.loops[params.rank++] = {result.shape()[axis],
                                   {by_row(x), axis == down ? 0 : step(y, axis), by_row(is_open),
                                    first_open ? by_row(*first_open) : 0}};
  }
  Accelerator::of(x.device())
      .launch({"nn/mend_masked.cl", {{"SB_REAL_BYTES", size_of(working_dtype(x.dtype()))}}},
              ceil_div(result.size(), kGroupSize), params,
              {x.location().base, y.location().base, is_open.location().base,
               first_open ? first_open->location().base : nullptr, result.location().base});
}

/// A closed key can only spoil a result by making it NaN, since its weight is zero.
Tensor over_open_keys(const Tensor& x, const View& y, const View& is_open, Device device) {
  Tensor result = from_first_keys(x, y, is_open, device);
  if (!std::isnan(largest_element(result, device)) ||
      std::isfinite(largest_element(abs(y, {.device = device}), device)))
    return result;

  const NonFinite found = non_finite_values(y, is_open, device);
  result = from_first_keys(x, found.others, is_open, device);
  // What becomes of an infinity depends on its weight and on the other terms.
  const std::vector<float> meets_infinity = to_vector<float>(found.meets_infinity);
  const int down = x.rank() - 2;
  for (std::int64_t row = 0; row < x.shape()[down]; ++row) {
    const std::int64_t own = meets_infinity.size() == 1 ? 0 : row;
    if (meets_infinity[own] == 0) continue;
    const View open = slice_of(is_open, down, own, 1);
    const Tensor values = zero_unless(transposed(open), y, device);
    copy_into(MutableView(slice_of(result, down, row, 1)),
              from_first_keys({slice_of(x, down, row, 1), nullptr}, values, open, device));
  }
  return nan_where(found.meets_nan, result, device);
}

void write_product(const graph::Tensors& in, const Tensor& out, Device device) {
  if (in[0].size() == 0 || in[1].size() == 0) {
    matmul(in[0], in[1], {.out = out, .device = device});
  } else if (device.is_host()) {
    copy_into(out, over_open_keys(in[0], in[1], in[2], device));
  } else if (const Span span = span_of(out); span.first == 0 && span.count == out.size()) {
    multiply_and_mend(in[0], in[1], in[2], out);
  } else {
    const Tensor packed(out.dtype(), out.shape(), device);
    multiply_and_mend(in[0], in[1], in[2], packed);
    copy_into(out, packed);
  }
}

}  // namespace

graph::Value masked_matmul(const graph::Value& x, const graph::Value& y,
                           const graph::Value& is_open) {
  if (x.dtype() != y.dtype() || is_open.dtype() != DType::boolean) {
    throw TypeError(concat("expected factors of one type and a boolean mask, got ", x.dtype(), ", ",
                           y.dtype(), " and ", is_open.dtype()));
  }
  if (x.rank() < 2 || y.rank() < 2)
    throw ValueError(concat("expected matrices, got the shapes ", x.shape(), " and ", y.shape()));
  const graph::ArrayType type = matmul(x, y).node().type;
  Shape of_x = type.shape();
  of_x.back() = x.length(-1);
  if (broadcast_shape(is_open.shape(), of_x) != of_x)
    throw ValueError(concat("a mask of shape ", is_open.shape(), " does not broadcast to ", of_x));
  const auto in_full_rank = [&](const graph::Value& operand, std::int64_t columns) {
    Shape shape;
    for (int axis = -of_x.size(); axis < -1; ++axis)
      shape.push_back(axis < -operand.rank() ? 1 : operand.length(axis));
    shape.push_back(columns);
    return broadcast(operand, shape);
  };
  const graph::Values operands = {broadcast(x, of_x), in_full_rank(y, y.length(-1)),
                                  in_full_rank(is_open, x.length(-1))};
  return written(x.graph(), "masked_matmul", operands, type, write_product);
}

}  // namespace samebits::layers
