// Resizing along one axis, as in docs/torch/formulas.md. Each result is a weighted sum of a few
// elements, its taps, whose places and weights are worked out as the graph is built.

#include <cmath>

#include "graph/indexing.hpp"
#include "nn/layer.hpp"

namespace samebits::layers {
namespace {

enum class Filter : std::uint8_t { nearest, nearest_exact, linear, cubic };

constexpr std::array<std::string_view, 4> kFilterNames = {"nearest", "nearest_exact", "linear",
                                                          "cubic"};

struct Tap {
  std::int64_t place;
  double weight;
};

using Taps = std::vector<Tap>;

/// Keys' cubic convolution kernel with the parameter `a`, or the triangle.
double filter_weight(Filter filter, double offset, double a) {
  const double d = std::abs(offset);
  if (filter == Filter::linear) return std::max(1 - d, 0.0);
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? (((d - 5) * d + 8) * d - 4) * a : 0;
}

struct Resizing {
  std::int64_t from;
  std::int64_t to;
  Filter filter;
  bool align_corners;
  bool antialias;
  /// How far apart the results lie among the input's elements.
  double step;

  Resizing(std::int64_t length, std::int64_t new_length, std::string_view name, bool aligns,
           bool smooths, std::optional<double> scale)
      : from(length),
        to(new_length),
        filter(parse_choice<Filter>("the filter", name, kFilterNames)),
        align_corners(aligns),
        antialias(smooths),
        step(aligns                  ? ratio(from - 1, to - 1)
             : scale.value_or(0) > 0 ? 1 / *scale
                                     : ratio(from, to)) {
    if (std::min(from, to) < 1)
      throw ValueError(concat("sizes should be greater than 0, got ", from, " and ", to));
  }

  static double ratio(std::int64_t a, std::int64_t b) {
    return b > 0 ? static_cast<double>(a) / static_cast<double>(b) : 0;
  }

  [[nodiscard]] bool picks() const { return filter <= Filter::nearest_exact; }
  [[nodiscard]] int radius() const { return filter == Filter::cubic ? 2 : 1; }

  [[nodiscard]] Taps taps_of(std::int64_t result) const {
    const auto i = static_cast<double>(result);
    if (picks()) return {{nearest_to(result), 1}};
    if (antialias) return averaged_around(step * (i + 0.5));
    if (from == to && filter == Filter::linear) return {{result, 1}};
    double at = align_corners ? step * i : step * (i + 0.5) - 0.5;
    if (filter == Filter::linear) at = std::max(at, 0.0);
    Taps taps;
    for (int offset = 1 - radius(); offset <= radius(); ++offset) {
      const double place = std::floor(at) + offset;
      taps.push_back({std::clamp<std::int64_t>(std::llround(place), 0, from - 1),
                      filter_weight(filter, at - place, -0.75)});
    }
    return taps;
  }

  /// PyTorch works these out in float32, and another rounding would pick other elements.
  [[nodiscard]] std::int64_t nearest_to(std::int64_t result) const {
    const double centre = static_cast<double>(result) + (filter == Filter::nearest ? 0 : 0.5);
    const auto at = static_cast<float>(centre * static_cast<float>(step));
    return std::min(static_cast<std::int64_t>(at), from - 1);
  }

  /// When shrinking, the filter widens to cover all that lies between the results, as in Pillow.
  [[nodiscard]] Taps averaged_around(double centre) const {
    const double width = std::max(step, 1.0);
    const double reach = radius() * width;
    const auto first = std::clamp<std::int64_t>(
        static_cast<std::int64_t>(std::trunc(centre - reach + 0.5)), 0, from - 1);
    const auto end =
        std::clamp(static_cast<std::int64_t>(std::trunc(centre + reach + 0.5)), first + 1, from);
    Taps taps;
    double total = 0;
    for (std::int64_t place = first; place < end; ++place) {
      const double offset = (static_cast<double>(place) - centre + 0.5) / width;
      total += taps.emplace_back(Tap{place, filter_weight(filter, offset, -0.5)}).weight;
    }
    for (Tap& tap : taps) tap.weight = total != 0 ? tap.weight / total : 0;
    return taps;
  }
};

/// A table that lies along that axis of `x`.
template <class Number>
Value along(const Value& x, std::int64_t axis, const std::vector<Number>& numbers) {
  Shape shape = reduced_shape(x.shape(), ~AxisSet{0}, true);
  shape[resolve_axis(axis, x.rank())] = std::ssize(numbers);
  return constant(x.graph(), to_device(View(numbers.data(), shape), Device()));
}

Value taken_along(const Value& x, std::int64_t axis, const std::vector<std::int64_t>& places) {
  return gather(x, along(x, axis, places), axis, graph::Indices::trusted);
}

Value weights_along(const Value& x, std::int64_t axis, const std::vector<double>& weights) {
  // The host narrows them, since a device may have no float64.
  if (x.dtype() == DType::float64) return along(x, axis, weights);
  return along(x, axis, std::vector<float>(weights.begin(), weights.end()));
}

/// Unless it only picks elements, `x` is in the working type.
Value resize(const Value& x, std::int64_t axis, std::int64_t length, std::string_view filter,
             bool align_corners, bool antialias, std::optional<double> scale) {
  const Resizing how(x.length(axis), length, filter, align_corners, antialias, scale);
  std::vector<Taps> all(length);
  for (std::int64_t i = 0; i < length; ++i) all[i] = how.taps_of(i);
  const std::size_t most = std::ranges::max(all, {}, &Taps::size).size();
  std::optional<Value> total;
  for (std::size_t turn = 0; turn < most; ++turn) {
    std::vector<std::int64_t> places;
    std::vector<double> weights;
    for (const Taps& taps : all) {
      places.push_back(taps[std::min(turn, taps.size() - 1)].place);
      weights.push_back(turn < taps.size() ? taps[turn].weight : 0);
    }
    Value elements = taken_along(x, axis, places);
    if (how.picks()) return elements;
    const Value weight = weights_along(x, axis, weights);
    // A tap that does not count must not make NaN of an infinity.
    elements = where(weight, elements, 0);
    total = total ? fma(weight, elements, *total) : weight * elements;
  }
  return *total;
}

/// `length` is that of the input.
Value resize_gradient(const Value& grad, std::int64_t axis, std::int64_t length,
                      std::string_view filter, bool align_corners, bool antialias,
                      std::optional<double> scale) {
  const Resizing how(length, grad.length(axis), filter, align_corners, antialias, scale);
  std::vector<std::int64_t> owners;
  std::vector<std::int64_t> places;
  std::vector<double> weights;
  for (std::int64_t i = 0; i < how.to; ++i) {
    for (const auto [place, weight] : how.taps_of(i)) {
      if (weight == 0) continue;
      owners.push_back(i);
      places.push_back(place);
      weights.push_back(weight);
    }
  }
  Shape shape = grad.shape();
  shape[resolve_axis(axis, grad.rank())] = length;
  const Value terms =
      how.picks() ? grad : taken_along(grad, axis, owners) * weights_along(grad, axis, weights);
  return scatter_add(broadcast(Term(0).as(grad.dtype(), grad.graph()), shape),
                     integers(grad.graph(), places, {-1}), terms, axis);
}

}  // namespace

Layers resize_layers() {
  return {
      layer("resize", resize,
            {"x", "axis", "length", "filter", "align_corners", "antialias", "scale"}),
      layer("resize_gradient", resize_gradient,
            {"grad", "axis", "length", "filter", "align_corners", "antialias", "scale"}),
  };
}

}  // namespace samebits::layers
