// Products and other reductions that take their elements in C order, as in docs/recipes/sums.md and
// docs/torch/formulas.md.

#include "core/entry_point.hpp"
#include "graph/program.hpp"
#include "nn/host/host.hpp"
#include "nn/host/scaled_product.hpp"
#include "ops/sum/reduction.hpp"
#include "samebits/product.hpp"

namespace samebits::layers {
namespace {

/// The kept axes come first, and the reduced ones last.
Shape order_with_last(AxisSet axes, int rank) {
  Shape order;
  for (const bool is_reduced : {false, true}) {
    for (int axis = 0; axis < rank; ++axis)
      if (has_axis(axes, axis) == is_reduced) order.push_back(axis);
  }
  return order;
}

/// `State` takes a row's elements by `multiply`. A running scan keeps its `value` after each.
template <class T, class State>
Value scanned(std::string name, const Value& x, AxisSet axes, bool is_running, DType dtype) {
  const Shape order = order_with_last(axes, x.rank());
  const Value rows = permute(x, order);
  const Shape kept = reduced_shape(x.shape(), axes, true);
  const std::int64_t count = element_count(kept);
  const auto recipe = [=](const HostArrays& arrays) {
    const std::int64_t length = count == 0 ? 0 : arrays.in[0].size() / count;
    const T* in = arrays.in[0].data<T>();
    T* out = arrays.result<T>(0);
    for_each_item(count, 64.0 * static_cast<double>(count * length), [&](std::int64_t row) {
      State state;
      for (std::int64_t i = row * length; i < (row + 1) * length; ++i) {
        state.multiply(in[i]);
        if (is_running) out[i] = state.value();
      }
      if (!is_running) out[row] = state.value();
    });
  };
  const Value result =
      on_host(std::move(name), {rows}, {{dtype, is_running ? rows.shape() : kept}}, recipe)[0];
  Shape way_back = order;
  for (int axis = 0; axis < order.size(); ++axis) way_back[static_cast<int>(order[axis])] = axis;
  return is_running ? permute(result, way_back) : result;
}

struct WrappingProduct {
  std::uint64_t bits = 1;

  void multiply(std::int64_t x) { bits *= static_cast<std::uint64_t>(x); }
  [[nodiscard]] std::int64_t value() const { return static_cast<std::int64_t>(bits); }
};

struct SumOfExponentials {
  double logarithm = -kInfinity;

  void multiply(double x) { logarithm = host_logaddexp(logarithm, x); }
  [[nodiscard]] double value() const { return logarithm; }
};

Value multiplied(const Value& x, AxisSet axes, bool is_running, std::optional<DType> dtype) {
  require_arithmetic_type(x.dtype());
  const DType type = result_dtype(SB_SUM, x.dtype(), dtype);
  if (is_complex(type)) throw TypeError(concat("expected a real type, got ", type));
  if (!is_real_floating(type))
    return scanned<std::int64_t, WrappingProduct>("prod", x, axes, is_running, type);
  const Value factors = is_real_floating(x.dtype()) ? x : cast(x, DType::float64);
  return scanned<double, ScaledProduct>("prod", factors, axes, is_running, type);
}

/// The axes are kept.
Value product_along(const Value& x, const Axes& axes, std::optional<DType> dtype) {
  return multiplied(x, resolve_axes(axes, x.rank()), false, dtype);
}

Value running_products(const Value& x, std::int64_t axis, std::optional<DType> dtype) {
  return multiplied(x, resolve_axes(axis, x.rank()), true, dtype);
}

Value logcumsumexp(const Value& x, std::int64_t axis) {
  return scanned<double, SumOfExponentials>("logcumsumexp", x, resolve_axes(axis, x.rank()), true,
                                            x.dtype());
}

double combined(std::string_view reduction, double total, double x) {
  if (reduction == "prod") return total * x;
  if (std::isnan(total) || std::isnan(x)) return kNan;
  // As in `maximum`, -0 is below +0.
  const bool is_larger = x > total || (x == total && std::signbit(total));
  return is_larger == (reduction == "amax") ? x : total;
}

/// `x`, the places in it and the source are vectors. The reduction is "amax", "amin" or "prod".
Value scatter_reduce(const Value& x, const Value& places, const Value& source,
                     std::string_view reduction, bool include_self) {
  const auto recipe = [=, name = std::string(reduction)](const HostArrays& arrays) {
    const std::int64_t length = arrays.in[0].size();
    double* out = arrays.result(0);
    std::copy_n(arrays.numbers(0), length, out);
    std::vector<bool> has_begun(length, include_self);
    for (std::int64_t i = 0; i < arrays.in[1].size(); ++i) {
      const std::int64_t place = arrays.integers(1)[i];
      if (place < 0 || place >= length) throw IndexError(concat("there is no place ", place));
      const double term = arrays.numbers(2)[i];
      out[place] = has_begun[place] ? combined(name, out[place], term) : term;
      has_begun[place] = true;
    }
  };
  if (places.size() != source.size()) throw ValueError("expected a place for each element");
  return on_host("scatter_reduce", {x, places, source}, {x.node().type}, recipe)[0];
}

}  // namespace

Layers scan_layers() {
  return {
      layer("prod", product_along, {"x", "axis", "dtype"}),
      layer("cumprod", running_products, {"x", "axis", "dtype"}),
      layer("logcumsumexp", logcumsumexp, {"x", "axis"}),
      layer("scatter_reduce", scatter_reduce,
            {"x", "places", "source", "reduction", "include_self"}),
  };
}

}  // namespace samebits::layers

namespace samebits {

Tensor prod(const View& x, const ProdOptions& options) {
  return entry_point("prod", [&] {
    graph::Call call;
    const graph::Value y = layers::product_along(call.input(x), options.axis, options.dtype);
    const AxisSet axes = resolve_axes(options.axis, x.rank());
    return call.finish(reshape(y, reduced_shape(x.shape(), axes, options.keepdims)), {},
                       options.device);
  });
}

Tensor cumprod(const View& x, const CumprodOptions& options) {
  return entry_point("cumprod", [&] {
    graph::Call call;
    return call.finish(layers::running_products(call.input(x), options.axis, options.dtype), {},
                       options.device);
  });
}

}  // namespace samebits
