// Random tensors and dropout, as in docs/torch/layers.md. Each formula uses its key for one draw.

#include "nn/sampling.hpp"

#include <limits>
#include <numbers>

#include "core/entry_point.hpp"
#include "core/thread_pool.hpp"
#include "device/placement.hpp"
#include "graph/program.hpp"
#include "nn/opaque.hpp"
#include "numeric/element.hpp"
#include "ops/random/random.hpp"
#include "samebits/random.hpp"

namespace samebits::layers {
namespace {

/// A key on the host stays there, and reaches a kernel as its parameter.
template <class Draw>
Value drawn_by(const char* name, const Value& key, const graph::ArrayType& result,
               const Draw& draw) {
  const auto procedure = [=](const graph::Tensors& in, Device device) {
    return graph::Tensors{draw(in[0], device)};
  };
  return key.graph().add(
      graph::Opaque{.name = name, .procedure = procedure, .reads_anywhere = true}, {&key, 1},
      result);
}

Value uniform_draw(const Value& key, const Shape& size, DType dtype) {
  return drawn_by("random_uniform", key, {dtype, size}, [=](const Tensor& in, Device device) {
    return uniform_on(device, in, size, dtype);
  });
}

/// The Box-Muller transform.
Value normal_draw(const Value& key, const Shape& size, DType dtype) {
  const Precision precision(key, dtype);
  const Value pairs = uniform_draw(key, {element_count(size), 2}, precision.working());
  const auto part = [&](std::int64_t which) { return reshape(slice(pairs, 1, which, 1), size); };
  const Value radius = sqrt(-2 * log(1 - part(0)));
  return precision.narrow(radius * cos(2 * std::numbers::pi * part(1)));
}

Value uniform_between(const Value& key, const Shape& size, DType dtype, double low, double high) {
  const Precision precision(key, dtype);
  const Value u = precision.widen(uniform_draw(key, size, dtype));
  const Value result = precision.narrow(fma(u, high - low, low));
  const auto stored = [&](double limit) { return precision.narrow(precision.widen(limit)); };
  const Value is_too_high = equal(result, stored(high));
  return where(is_too_high, stored(low), result);
}

/// `dtype` is that of the draw. A mean or deviation in float64 widens the arithmetic.
Value normal_about(const Value& key, const Shape& size, DType dtype, const Term& mean,
                   const Term& deviation) {
  const auto is_wide = [](const Term& x) {
    return x.value() != nullptr && x.value()->dtype() == DType::float64;
  };
  const Precision precision(key, is_wide(mean) || is_wide(deviation) ? DType::float64 : dtype);
  const Value z = precision.widen(normal_draw(key, size, dtype));
  const Value scale = precision.widen(deviation);
  return precision.narrow(fma(z, scale, precision.widen(mean)));
}

/// A flag. The probabilities are float32 or float64.
Value bernoulli_flags(const Value& key, const Shape& size, const Value& p) {
  return less(cast(uniform_draw(key, size, DType::float32), p.dtype()), broadcast(p, size));
}

Value exponential_waits(const Value& key, const Shape& size, DType dtype, double rate) {
  const Precision precision(key, dtype);
  return precision.narrow(log1p(-uniform_draw(key, size, precision.working())) / -rate);
}

Value cauchy_draw(const Value& key, const Shape& size, DType dtype, double median, double scale) {
  const Precision precision(key, dtype);
  const Value u = uniform_draw(key, size, precision.working());
  return precision.narrow(fma(tan((u - 0.5) * std::numbers::pi), scale, median));
}

/// The number of trials up to the first success.
Value geometric_draw(const Value& key, const Shape& size, DType dtype, double p) {
  const Precision precision(key, dtype);
  const Value u = uniform_draw(key, size, precision.working());
  return precision.narrow(floor(log1p(-u) / log1p(precision.widen(-p))) + 1);
}

Value dropout_gradient(const Value& grad, const Value& kept, double scale) {
  const Precision precision(grad);
  const Value wide = precision.widen(grad);
  return precision.narrow(wide * precision.widen(kept) * scale);
}

/// From `first` to `last`. The host takes the remainders, for which there is no primitive.
Value integers_between(const Value& key, const Shape& size, std::int64_t first, std::int64_t last) {
  constexpr auto kLow63Bits = static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max());
  const std::uint64_t span = static_cast<std::uint64_t>(last) - static_cast<std::uint64_t>(first);
  if (first > last || span > kLow63Bits)
    throw ValueError(concat("expected from 1 to 2^63 integers, got ", first, " to ", last));
  const auto draw = [=](const Tensor& in, Device device) {
    const Device host = device.is_host() ? device : Device();
    Tensor result(DType::int64, size, host);
    const Tensor pairs = random_bits(reachable_from(host, in), {result.size(), 2}, {host});
    const auto* words = pairs.data<std::uint32_t>();
    auto* numbers = result.mutable_data<std::int64_t>();
    parallel_for_ranges(result.size(), 1 << 14,
                        threads_for(64 * static_cast<double>(result.size())),
                        [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
                          for (std::int64_t i = begin; i < end; ++i) {
                            const auto w = std::uint64_t{words[2 * i + 1]} << 32 | words[2 * i];
                            const std::uint64_t offset = (w & kLow63Bits) % (span + 1);
                            numbers[i] = first + static_cast<std::int64_t>(offset);
                          }
                        });
    return device.is_host() ? result : reachable_from(device, result);
  };
  return drawn_by("random_integers", key, {DType::int64, size}, draw);
}

/// A floating type may hold only the numbers from `least` to `most`.
Value integers_held(const Value& key, const Shape& size, std::int64_t first, std::int64_t last,
                    std::int64_t least, std::int64_t most) {
  const Value drawn = integers_between(key, size, first, last);
  return least == first && most == last ? drawn : minimum(maximum(drawn, least), most);
}

Value random_permutation(const Value& key, std::int64_t count) {
  const Value words = integers_between(key, {count}, 0, std::numeric_limits<std::int64_t>::max());
  return sorting_order(words, 0, false);
}

/// For each point, the first place in its row of ascending `edges` that exceeds it.
Value first_places_above(const Value& edges, const Value& points) {
  const auto procedure = [](const graph::Tensors& in, Device device) {
    const Tensor all_edges = to_device(in[0], Device());
    const Tensor all_points = to_device(in[1], Device());
    const Tensor places(DType::int64, all_points.shape());
    const std::int64_t length = all_edges.shape().back();
    const std::int64_t count = all_points.shape().back();
    const auto* point = all_points.data<double>();
    auto* place = places.mutable_data<std::int64_t>();
    for (std::int64_t i = 0; i < places.size(); ++i) {
      const double* row = all_edges.data<double>() + i / count * length;
      place[i] = std::upper_bound(row, row + length, point[i]) - row;
    }
    return graph::Tensors{device.is_host() ? places : reachable_from(device, places)};
  };
  return opaque(edges.graph(), "searchsorted", {edges, points}, {{DType::int64, points.shape()}},
                procedure)[0];
}

/// The weights lie along the last axis. They must be finite, none below 0 and some above it.
Value weighted_choices(const Value& key, const Value& weights, std::int64_t count,
                       bool replacement) {
  if (weights.rank() == 0) throw ValueError("the weights need an axis");
  const Value p = cast(weights, DType::float64);
  if (!replacement) {
    const Value speeds = p / exponential_waits(key, p.shape(), DType::float64, 1);
    return top_entries(where(equal(p, 0), -1, speeds), count, -1, true)[1];
  }
  Shape size = p.shape();
  size.back() = count;
  const Value edges = prefix_sums(p, -1);
  const Value totals = slice(edges, -1, p.length(-1) - 1, 1);
  return first_places_above(edges, uniform_draw(key, size, DType::float64) * totals);
}

Values dropout_with_mask(const Value& key, const Value& x, double p) {
  const Value kept = dropout_mask(key, x.shape(), p);
  return {dropped_out(x, kept, p), kept};
}

}  // namespace

Value dropout_mask(const Value& key, const Shape& size, double p) {
  return drawn_by("random_flags", key, {DType::boolean, size},
                  [=](const Tensor& in, Device device) {
                    return uniform_at_least(device, in, size, static_cast<float>(p));
                  });
}

Value dropped_out(const Value& x, const Value& kept, double p) {
  return dropout_gradient(x, kept, p < 1 ? 1 / (1 - p) : 0);
}

Layers sampling_layers() {
  return {
      layer("random_uniform", uniform_draw, {"key", "size", "dtype"}),
      layer("random_normal", normal_draw, {"key", "size", "dtype"}),
      layer("uniform", uniform_between, {"key", "size", "dtype", "low", "high"}),
      layer("normal", normal_about, {"key", "size", "dtype", "mean", "std"}),
      layer("bernoulli", bernoulli_flags, {"key", "size", "p"}),
      layer("exponential", exponential_waits, {"key", "size", "dtype", "rate"}),
      layer("cauchy", cauchy_draw, {"key", "size", "dtype", "median", "scale"}),
      layer("geometric", geometric_draw, {"key", "size", "dtype", "p"}),
      layer("dropout", dropout_with_mask, {"key", "x", "p"}),
      layer("dropout_gradient", dropout_gradient, {"grad", "kept", "scale"}),
      layer("random_integers", integers_held, {"key", "size", "first", "last", "least", "most"}),
      layer("permutation", random_permutation, {"key", "count"}),
      layer("multinomial", weighted_choices, {"key", "weights", "count", "replacement"}),
  };
}

}  // namespace samebits::layers

namespace samebits {

Tensor random_normal(const View& key, const Shape& size, const RandomOptions& options) {
  return entry_point("random_normal", [&] {
    graph::Call call;
    return call.finish(layers::normal_draw(call.input(key), size, options.dtype), {},
                       options.device);
  });
}

}  // namespace samebits
