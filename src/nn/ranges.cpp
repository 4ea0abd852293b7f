// Evenly spaced numbers and windows, as in docs/torch/layers.md.

#include <numbers>
#include <numeric>

#include "device/placement.hpp"
#include "nn/layer.hpp"

namespace samebits::layers {
namespace {

/// From 0 up. They are made at each run, since a program that kept them could be large.
Value counting_numbers(const graph::Graph& graph, std::int64_t count, DType dtype) {
  const auto procedure = [=](const graph::Tensors& /*operands*/, Device device) {
    const Tensor numbers(DType::int64, {count});
    auto* first = numbers.mutable_data<std::int64_t>();
    std::iota(first, first + count, std::int64_t{0});
    return graph::Tensors{device.is_host() ? numbers : reachable_from(device, numbers)};
  };
  return cast(opaque(graph, "iota", {}, {{DType::int64, {count}}}, procedure)[0], dtype);
}

Value evenly_from(const Value& start, const Value& step, std::int64_t count) {
  return fma(counting_numbers(start.graph(), count, start.dtype()), step, start);
}

/// The last number is `end` itself.
Value evenly_between(const Value& start, const Value& end, std::int64_t count) {
  const std::int64_t gaps = std::max<std::int64_t>(count - 1, 1);
  const Value numbers = counting_numbers(start.graph(), count, start.dtype());
  const Value points = fma(numbers, (end - start) / gaps, start);
  return where(equal(numbers, gaps), end, points);
}

/// `span` is the number of steps in one period.
Value cosine_window(const Value& span, std::int64_t count, double a0, double a1, double a2) {
  const Value angles =
      counting_numbers(span.graph(), count, span.dtype()) * (2 * std::numbers::pi) / span;
  return fma(a2, cos(2 * angles), fma(-a1, cos(angles), a0));
}

Value triangular_window(const Value& span, std::int64_t count) {
  return 1 - abs(2 * counting_numbers(span.graph(), count, span.dtype()) - span) / span;
}

}  // namespace

Layers range_layers() {
  return {
      layer("arange", evenly_from, {"start", "step", "count"}),
      layer("linspace", evenly_between, {"start", "end", "count"}),
      layer("cosine_window", cosine_window, {"span", "count", "a0", "a1", "a2"}),
      layer("triangular_window", triangular_window, {"span", "count"}),
  };
}

}  // namespace samebits::layers
