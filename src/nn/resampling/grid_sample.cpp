// Sampling [sample, channel, ...] at the points of a grid, as in docs/torch/formulas.md. The
// operands are in the working type. Inside, a value is laid out as [sample, channel, tap, point].

#include "graph/indexing.hpp"
#include "nn/windows.hpp"

namespace samebits::layers {
namespace {

// These are in the order of PyTorch's numbers.
enum class Interpolation : std::uint8_t { linear, nearest, cubic };
enum class Border : std::uint8_t { zeros, clamp, reflect };

/// A number, and its derivative by the grid's coordinate.
struct Sloped {
  Value value;
  Value slope;
};

struct GridAxis {
  double length;
  Border border;
  bool align_corners;

  /// From -1 and 1 to the ends of the axis.
  [[nodiscard]] Sloped stretched(const Value& x) const {
    const double slope = (align_corners ? length - 1 : length) / 2;
    return {fma(x, slope, (length - 1) / 2), Term(slope).as(x.dtype(), x.graph())};
  }

  [[nodiscard]] Sloped confined(Sloped x) const {
    if (border == Border::zeros) return x;
    const double low = align_corners ? 0 : -0.5;
    const double span = align_corners ? length - 1 : length;
    if (border == Border::reflect && span > 0) {
      const Value beyond = fmod(abs(x.value - low), 2 * span);
      const Value is_back = less_equal(span, beyond);
      const Value is_turned = abs(is_back - less(x.value, low));
      x = {where(is_back, 2 * span - beyond, beyond) + low, where(is_turned, -x.slope, x.slope)};
    }
    return {minimum(maximum(x.value, 0), length - 1),
            where(less(0, x.value) & less(x.value, length - 1), x.slope, 0)};
  }
};

/// Of Keys' cubic convolution kernel, with PyTorch's parameter.
Sloped cubic_weight(const Value& offset) {
  constexpr double kA = -0.75;
  const Value d = abs(offset);
  const Value is_near = less_equal(d, 1);
  const Value weight =
      where(is_near, fma(fma(d, kA + 2, -kA - 3) * d, d, 1), fma(fma(d - 5, d, 8), d, -4) * kA);
  const Value slope =
      where(is_near, fma(d, 3 * (kA + 2), -2 * (kA + 3)) * d, fma(fma(d, 3, -10), d, 8) * kA);
  return {weight, where(less(offset, 0), -slope, slope)};
}

class GridSampler {
 public:
  GridSampler(const Value& x, const Value& grid, std::int64_t interpolation, std::int64_t border,
              bool align_corners)
      : x_(x),
        rank_(x.rank() - 2),
        points_(reshape(grid, {x.length(0), 1, 1, element_count(points_of(grid)), rank_})),
        interpolation_(static_cast<Interpolation>(interpolation)),
        place_(integers(x.graph(), {0}, {})),
        is_inside_(Term(1).as(x.dtype(), x.graph())) {
    if (std::min(interpolation, border) < 0 || std::max(interpolation, border) > 2)
      throw ValueError("there is no such mode");
    for (int axis = 0; axis < rank_; ++axis) taps_ *= taps_along_axis();
    for (int axis = 0; axis < rank_; ++axis) {
      add_axis(axis, {static_cast<double>(x.length(2 + axis)), static_cast<Border>(border),
                      align_corners});
    }
  }

  static Shape points_of(const Value& grid) {
    const Shape shape = grid.shape();
    return {shape.begin() + 1, shape.end() - 1};
  }

  /// [sample, channel, 1, point]
  [[nodiscard]] Value result() const { return sum(elements() * weight_without(-1), 2); }

  [[nodiscard]] Value gradient_of_input(const Value& grad) const {
    std::vector<std::int64_t> starts(x_.length(0));
    for (std::int64_t i = 0; i < x_.length(0); ++i) starts[i] = i * plane();
    const Value places = place_ + integers(x_.graph(), starts, {x_.length(0), 1, 1, 1});
    const Value terms = permute(where(is_inside_, grad * weight_without(-1), 0), {0, 2, 3, 1});
    const Value zeros = Term(0).as(x_.dtype(), x_.graph());
    const Value totals = scatter_add(broadcast(zeros, {x_.length(0) * plane(), x_.length(1)}),
                                     reshape(places, {places.size()}),
                                     reshape(terms, {places.size(), x_.length(1)}), 0);
    return reshape(transposed(reshape(totals, {x_.length(0), plane(), x_.length(1)})), x_.shape());
  }

  /// [sample, point, coordinate]
  [[nodiscard]] Value gradient_of_grid(const Value& grad) const {
    const Value pulls = sum(grad * elements(), 1);
    const std::vector<std::int64_t> numbers = {0, 1, 2};
    const Value coordinate = slice(integers(x_.graph(), numbers, {3}), 0, 0, rank_);
    Value result = Term(0).as(x_.dtype(), x_.graph());
    for (int axis = 0; axis < rank_; ++axis) {
      const Value total = sum(pulls * (weights_[axis].slope * weight_without(axis)), 2);
      result = where(equal(coordinate, rank_ - 1 - axis),
                     reshape(total, {x_.length(0), total.length(3), 1}), result);
    }
    return result;
  }

 private:
  [[nodiscard]] std::int64_t plane() const { return element_count(from_axis(x_.shape(), 2)); }

  [[nodiscard]] std::int64_t taps_along_axis() const {
    return std::array{2, 1, 4}.at(static_cast<std::size_t>(interpolation_));
  }

  /// For each tap, its step along this axis from the whole part of the coordinate.
  [[nodiscard]] Value offsets(int axis) const {
    std::vector<std::int64_t> steps(taps_);
    for (std::int64_t tap = 0; tap < taps_; ++tap) {
      std::int64_t digits = tap;
      for (int later = axis + 1; later < rank_; ++later) digits /= taps_along_axis();
      steps[tap] = digits % taps_along_axis() - (interpolation_ == Interpolation::cubic ? 1 : 0);
    }
    return cast(integers(x_.graph(), steps, {taps_, 1}), x_.dtype());
  }

  void add_axis(int axis, const GridAxis& along) {
    // The grid names the last axis first.
    const Value given = slice(points_, 4, rank_ - 1 - axis, 1);
    Sloped at = along.stretched(reshape(given, {x_.length(0), 1, 1, given.length(3)}));
    if (interpolation_ != Interpolation::cubic) at = along.confined(at);
    const Value offset = offsets(axis);
    const Value whole =
        interpolation_ == Interpolation::nearest ? round(at.value) : floor(at.value);
    const Value fraction = at.value - whole;
    Value place = whole + offset;
    if (interpolation_ == Interpolation::cubic) {
      place = along.confined({place, at.slope}).value;
      const Sloped weight = cubic_weight(fraction - offset);
      weights_.push_back({weight.value, weight.slope * at.slope});
    } else if (interpolation_ == Interpolation::linear) {
      weights_.push_back(
          {where(offset, fraction, 1 - fraction), where(offset, at.slope, -at.slope)});
    } else {
      weights_.push_back({offset + 1, offset});
    }
    const Value is_inside = less_equal(0, place) & less(place, along.length);
    is_inside_ = is_inside_ & is_inside;
    place_ = fma(place_, x_.length(2 + axis), cast(where(is_inside, place, 0), DType::int64));
  }

  [[nodiscard]] Value weight_without(int skipped) const {
    std::optional<Value> product;
    for (int axis = 0; axis < rank_; ++axis) {
      if (axis != skipped)
        product = product ? *product * weights_[axis].value : weights_[axis].value;
    }
    return *product;
  }

  [[nodiscard]] Value elements() const {
    const Value planes = reshape(x_, {x_.length(0), x_.length(1), 1, plane()});
    // A float32 coordinate cannot name every place of a longer axis, and so is checked.
    return where(is_inside_, gather(planes, place_, 3), 0);
  }

  Value x_;
  int rank_;
  Value points_;
  Interpolation interpolation_;
  std::int64_t taps_ = 1;
  /// Of each tap in its plane, or 0 for one outside.
  Value place_;
  Value is_inside_;
  std::vector<Sloped> weights_;
};

Value grid_sample(const Value& x, const Value& grid, std::int64_t interpolation,
                  std::int64_t border, bool align_corners) {
  const GridSampler sampler(x, grid, interpolation, border, align_corners);
  return reshape(sampler.result(),
                 joined({x.length(0), x.length(1)}, GridSampler::points_of(grid)));
}

/// For x and the grid.
Values grid_sample_gradient(const Value& grad, const Value& x, const Value& grid,
                            std::int64_t interpolation, std::int64_t border, bool align_corners) {
  const GridSampler sampler(x, grid, interpolation, border, align_corners);
  const std::int64_t points = element_count(GridSampler::points_of(grid));
  const Value g = reshape(grad, {x.length(0), x.length(1), 1, points});
  return {sampler.gradient_of_input(g), reshape(sampler.gradient_of_grid(g), grid.shape())};
}

}  // namespace

Layers grid_sample_layers() {
  return {
      layer("grid_sample", grid_sample, {"x", "grid", "interpolation", "border", "align_corners"}),
      layer("grid_sample_gradient", grid_sample_gradient,
            {"grad", "x", "grid", "interpolation", "border", "align_corners"}),
  };
}

}  // namespace samebits::layers
