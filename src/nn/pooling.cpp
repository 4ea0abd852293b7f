// Pooling along the last axes. The axes before those count as one, whose items are the planes.

#include "nn/kernels/pooling.hpp"

#include <numeric>

#include "core/arithmetic.hpp"
#include "device/placement.hpp"
#include "graph/indexing.hpp"
#include "graph/program.hpp"
#include "graph/reference.hpp"
#include "nn/windows.hpp"

namespace samebits::layers {
namespace {

using Integers = std::vector<std::int64_t>;

/// Where the windows of a plane lie.
struct Places {
  static constexpr std::int64_t kOutside = -1;

  std::int64_t per_window = 1;
  /// As [place, window], the number of each element in its plane.
  Integers elements = {0};
  /// For each window, how many of its places lie inside the plane, and inside it or its padding.
  Integers inside = {1};
  Integers with_padding = {1};

  [[nodiscard]] std::int64_t windows() const { return std::ssize(inside); }

  /// Adds an axis of `length` elements and `count` windows of `size` places each.
  template <class Coordinate>
  void extend(std::int64_t length, std::int64_t padding, std::int64_t count, std::int64_t size,
              const Coordinate& coordinate) {
    Places next{per_window * size, {}, {}, {}};
    next.elements.reserve(element_count({per_window, size, windows(), count}));
    Integers own(count);
    Integers own_inside(count);
    Integers own_with_padding(count);
    for (std::int64_t place = 0; place < next.per_window; ++place) {
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t at = coordinate(i, place % size);
        own[i] = at >= 0 && at < length ? at : kOutside;
        own_inside[i] += place < size && own[i] != kOutside ? 1 : 0;
        own_with_padding[i] += place < size && at < length + padding ? 1 : 0;
      }
      for (const std::int64_t outer :
           std::span(elements).subspan(place / size * windows(), windows())) {
        for (const std::int64_t at : own)
          next.elements.push_back(std::min(outer, at) == kOutside ? kOutside : outer * length + at);
      }
    }
    for (std::int64_t window = 0; window < windows(); ++window) {
      for (std::int64_t i = 0; i < count; ++i) {
        next.inside.push_back(inside[window] * own_inside[i]);
        next.with_padding.push_back(with_padding[window] * own_with_padding[i]);
      }
    }
    *this = std::move(next);
  }

  /// `elements`, with a window's first element at its places outside.
  [[nodiscard]] Integers without_gaps() const {
    Integers filled = elements;
    for (std::int64_t window = 0; window < windows(); ++window) {
      if (inside[window] == per_window) continue;
      if (inside[window] == 0) throw ValueError("a window holds nothing but padding");
      std::int64_t first = window;
      while (elements[first] == kOutside) first += windows();
      for (std::int64_t i = window; i < std::ssize(filled); i += windows())
        filled[i] = filled[i] == kOutside ? elements[first] : filled[i];
    }
    return filled;
  }
};

/// [plane, element]
Value as_planes(const Value& x, int rank) {
  if (rank < 1 || rank > x.rank())
    throw ValueError(concat("cannot pool ", rank, " axes of an input of shape ", x.shape()));
  const Shape shape = x.shape();
  return reshape(x, {element_count({shape.begin(), shape.end() - rank}),
                     element_count(from_axis(shape, x.rank() - rank))});
}

Term least_of(DType type) {
  if (is_real_floating(type)) return -std::numeric_limits<double>::infinity();
  if (!is_signed_integer(type)) return false;
  return std::numeric_limits<std::int64_t>::min() >> (64 - 8 * size_of(type));
}

/// Of int64 [plane, window] by a divisor for each window, cut toward zero.
Value truncated_quotient(const Value& totals, const Integers& divisors) {
  const auto procedure = [divisors](const graph::Tensors& in, Device device) {
    const Tensor result = to_device(in[0], Device());
    auto* elements = result.mutable_data<std::int64_t>();
    for (std::int64_t i = 0; i < result.size(); ++i) {
      // The least integer divided by -1 wraps, where the processor would trap.
      __extension__ using Wide = __int128;
      elements[i] = static_cast<std::int64_t>(Wide{elements[i]} / divisors[i % divisors.size()]);
    }
    return graph::Tensors{device.is_host() ? result : to_device(result, device)};
  };
  return opaque(totals.graph(), "truncated_quotient", {totals}, {totals.node().type}, procedure)[0];
}

/// The windows as [place, plane, window].
Value slid(const Value& x, const Sliding& sliding, const Shape& pooled, const Term& fill) {
  const int first = x.rank() - pooled.size();
  const Shape whole = x.shape();
  const Shape planes(whole.begin(), whole.begin() + first);
  graph::Restride how{per_axis("start", {0}, x.rank(), 0), {}};
  sliding.append_places(how, first);
  for (int axis = 0; axis < first; ++axis) how.strides.push_back({axis, 1});
  sliding.append_windows(how, first);
  const Value padded = sliding.padded(x, pooled, fill);
  return reshape(restride(padded, joined(sliding.kernel, joined(planes, pooled)), how),
                 {element_count(sliding.kernel), element_count(planes), element_count(pooled)});
}

/// Of [plane, element], by their numbers as [place, plane, window].
Value gathered(const Value& planes, const Value& elements) {
  return gather(reshape(planes, joined({1}, planes.shape())), elements, 2, graph::Indices::trusted);
}

/// The first largest of each window's terms, and its number in the plane, from a table of those.
Values first_largest(const Value& planes, const Value& terms, const Value& table,
                     const Shape& shape) {
  const Value winners = gather(table, argmax(terms, 0), 0, graph::Indices::trusted);
  return {reshape(gathered(planes, winners), shape), reshape(winners, shape)};
}

/// Padding can only win at a window's first place, for which the table has its first element.
Values largest_by_steps(const Value& x, const Sliding& sliding, const Value& table,
                        const Shape& shape) {
  const Shape pooled = from_axis(shape, shape.size() - sliding.rank());
  return first_largest(as_planes(x, sliding.rank()), slid(x, sliding, pooled, least_of(x.dtype())),
                       table, shape);
}

/// The same, as one node for which the CPU has a kernel.
Values largest_by_kernel(const Value& x, const Sliding& sliding, const Value& table,
                         const Shape& shape) {
  const int first = x.rank() - sliding.rank();
  const Shape planes = {1, as_planes(x, sliding.rank()).length(0)};
  const Shape pooled = joined(planes, from_axis(shape, first));
  const auto procedure = [=](const graph::Tensors& in, Device device) {
    if (!graph::has_cpu_kernels(device)) {
      graph::Call call;
      const Value own = call.input(in[0]);
      return call.finish(largest_by_steps(own, sliding, call.input(in[1]), pooled), device);
    }
    graph::Tensors results = {{DType::float32, pooled}, {DType::int64, pooled}};
    kernels::max_pool(in[0], sliding, results[0], results[1], device);
    return results;
  };
  const Values results = opaque(x.graph(), "max_pool",
                                {reshape(x, joined(planes, from_axis(x.shape(), first))), table},
                                {{DType::float32, pooled}, {DType::int64, pooled}}, procedure);
  return {reshape(results[0], shape), reshape(results[1], shape)};
}

class Pooling {
 public:
  Pooling(const Value& x, const Sliding& sliding, bool ceil_mode)
      : x_(x), planes_(as_planes(x, sliding.rank())), sliding_(sliding) {
    const Shape lengths = from_axis(x.shape(), x.rank() - sliding.rank());
    pooled_ = sliding.counts(lengths, ceil_mode);
    for (int axis = 0; axis < sliding.rank(); ++axis) {
      places_.extend(lengths[axis], sliding.padding[axis], pooled_[axis], sliding.kernel[axis],
                     [&](std::int64_t window, std::int64_t place) {
                       return window * sliding.stride[axis] + place * sliding.dilation[axis] -
                              sliding.padding[axis];
                     });
    }
  }

  /// Adaptive: window i of n reaches from floor(i * length / n) to ceil((i + 1) * length / n).
  Pooling(const Value& x, const Shape& pooled)
      : x_(x),
        planes_(as_planes(x, pooled.size())),
        pooled_(per_axis("size", pooled, pooled.size(), 0)) {
    for (int axis = 0; axis < pooled.size(); ++axis) {
      const std::int64_t length = x.length(axis - pooled.size());
      const std::int64_t count = pooled[axis];
      const std::int64_t longest = length / std::max<std::int64_t>(count, 1) + 2;
      places_.extend(length, 0, count, longest, [&](std::int64_t window, std::int64_t place) {
        const std::int64_t at = window * length / count + place;
        return at < ceil_div((window + 1) * length, count) ? at : length;
      });
    }
  }

  [[nodiscard]] const Places& places() const { return places_; }

  /// The first largest element of each window, and its number in the plane.
  [[nodiscard]] Values largest() const {
    const Value table = by_window(places_.without_gaps(), places_.per_window);
    if (!sliding_) return first_largest(planes_, gathered(planes_, table), table, shape());
    const bool has_kernel = !x_.graph().holds_definitions() && x_.dtype() == DType::float32 &&
                            x_.size() > 0 && sliding_->rank() <= 3 &&
                            planes_.length(1) <= std::numeric_limits<std::int32_t>::max() / 2;
    return (has_kernel ? largest_by_kernel : largest_by_steps)(x_, *sliding_, table, shape());
  }

  [[nodiscard]] Value average(const Integers& divisors) const {
    const Value terms = sliding_ ? slid(x_, *sliding_, pooled_, false) : gathered_with_zeros();
    if (is_integer(x_.dtype())) {
      const Value quotients = truncated_quotient(cast(sum(terms, 0), DType::int64), divisors);
      return reshape(cast(quotients, x_.dtype()), shape());
    }
    const Precision precision(x_);
    const Value totals = sum(terms, 0, precision.working());
    return reshape(precision.narrow(totals / precision.widen(by_window(divisors, 1))), shape());
  }

  [[nodiscard]] Value average_gradient(const Value& grad, const Integers& divisors) const {
    if (grad.shape() != shape())
      throw ValueError(concat("grad must have shape ", shape(), ", got ", grad.shape()));
    Integers owners;
    Integers elements;
    for (std::int64_t window = 0; window < places_.windows(); ++window) {
      for (std::int64_t i = window; i < std::ssize(places_.elements); i += places_.windows()) {
        if (places_.elements[i] == Places::kOutside) continue;
        owners.push_back(window);
        elements.push_back(places_.elements[i]);
      }
    }
    const Precision precision(x_);
    const Value shares = as_planes(precision.widen(grad), pooled_.size()) /
                         precision.widen(integers(x_.graph(), divisors, {places_.windows()}));
    const Value terms =
        gather(shares, integers(x_.graph(), owners, {1, -1}), 1, graph::Indices::trusted);
    const Value totals = scatter_add(broadcast(precision.widen(0), planes_.shape()),
                                     integers(x_.graph(), elements, {-1}), terms, 1);
    return reshape(precision.narrow(totals), x_.shape());
  }

 private:
  [[nodiscard]] Shape shape() const {
    const Shape whole = x_.shape();
    return joined({whole.begin(), whole.end() - pooled_.size()}, pooled_);
  }

  // These are [place, plane, window], which lets vectors run along the windows.

  [[nodiscard]] Value by_window(const Integers& table, std::int64_t places) const {
    return integers(x_.graph(), table, {places, 1, places_.windows()});
  }

  [[nodiscard]] Value gathered_with_zeros() const {
    const Value table = by_window(places_.elements, places_.per_window);
    return where(equal(table, Places::kOutside), false, gathered(planes_, maximum(table, 0)));
  }

  Value x_;
  Value planes_;
  std::optional<Sliding> sliding_;
  Shape pooled_;
  Places places_;
};

/// As many axes are pooled as `size` has entries. By default the windows lie side by side.
Values max_pool(const Value& x, const Shape& size, const std::optional<Shape>& stride,
                const std::optional<Shape>& padding, const std::optional<Shape>& dilation,
                std::optional<bool> ceil_mode) {
  const Sliding sliding(size, stride.value_or(size), padding, dilation);
  return Pooling(x, sliding, ceil_mode.value_or(false)).largest();
}

Values adaptive_max_pool(const Value& x, const Shape& size) { return Pooling(x, size).largest(); }

Value max_pool_gradient(const Value& grad, const Value& x, const Value& indices,
                        std::int64_t rank) {
  const Value planes = as_planes(x, static_cast<int>(rank));
  Integers starts(planes.length(0));
  for (std::int64_t i = 0; i < std::ssize(starts); ++i) starts[i] = i * planes.length(1);
  const Value places = cast(as_planes(indices, static_cast<int>(rank)), DType::int64) +
                       integers(x.graph(), starts, {planes.length(0), 1});
  const Value zeros = broadcast(Term(0).as(x.dtype(), x.graph()), {x.size()});
  return reshape(scatter_add(zeros, reshape(places, {-1}), reshape(grad, {-1}), 0), x.shape());
}

Integers divisors_of(const Places& places, std::optional<bool> count_padding,
                     std::optional<std::int64_t> divisor) {
  if (divisor == 0) throw ValueError("divisor must not be 0");
  if (divisor) return Integers(places.windows(), *divisor);
  if (std::ranges::count(places.inside, 0) > 0)
    throw ValueError("a window holds nothing but padding");
  return count_padding.value_or(true) ? places.with_padding : places.inside;
}

Value average_pool(const Value& x, const Shape& size, const std::optional<Shape>& stride,
                   const std::optional<Shape>& padding, std::optional<bool> ceil_mode,
                   std::optional<bool> count_padding, std::optional<std::int64_t> divisor) {
  const Pooling of(x, {size, stride.value_or(size), padding, {}}, ceil_mode.value_or(false));
  return of.average(divisors_of(of.places(), count_padding, divisor));
}

Value average_pool_gradient(const Value& grad, const Value& x, const Shape& size,
                            const std::optional<Shape>& stride, const std::optional<Shape>& padding,
                            std::optional<bool> ceil_mode, std::optional<bool> count_padding,
                            std::optional<std::int64_t> divisor) {
  const Pooling of(x, {size, stride.value_or(size), padding, {}}, ceil_mode.value_or(false));
  return of.average_gradient(grad, divisors_of(of.places(), count_padding, divisor));
}

Value adaptive_average_pool(const Value& x, const Shape& size) {
  const Pooling of(x, size);
  return of.average(divisors_of(of.places(), false, {}));
}

Value adaptive_average_pool_gradient(const Value& grad, const Value& x, const Shape& size) {
  const Pooling of(x, size);
  return of.average_gradient(grad, divisors_of(of.places(), false, {}));
}

}  // namespace

Layers pooling_layers() {
  return {
      layer("max_pool", max_pool, {"x", "size", "stride", "padding", "dilation", "ceil_mode"}),
      layer("adaptive_max_pool", adaptive_max_pool, {"x", "size"}),
      layer("max_pool_gradient", max_pool_gradient, {"grad", "x", "indices", "rank"}),
      layer("average_pool", average_pool,
            {"x", "size", "stride", "padding", "ceil_mode", "count_padding", "divisor"}),
      layer("average_pool_gradient", average_pool_gradient,
            {"grad", "x", "size", "stride", "padding", "ceil_mode", "count_padding", "divisor"}),
      layer("adaptive_average_pool", adaptive_average_pool, {"x", "size"}),
      layer("adaptive_average_pool_gradient", adaptive_average_pool_gradient,
            {"grad", "x", "size"}),
  };
}

}  // namespace samebits::layers
