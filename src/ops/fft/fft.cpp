// The entry points: arguments, types, and the order of the axes.

#include "samebits/fft.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "core/entry_point.hpp"
#include "core/host_memory.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"
#include "device/output.hpp"
#include "numeric/element.hpp"
#include "ops/fft/names.hpp"
#include "ops/fft/transform.hpp"
#include "samebits/elementwise.hpp"

namespace samebits::fft {
namespace {

struct Kind {
  bool inverse;
  bool real;
};

constexpr Kind kForward{false, false};
constexpr Kind kInverse{true, false};
constexpr Kind kRealForward{false, true};
constexpr Kind kRealInverse{true, true};

/// The transform along one axis.
struct Leg {
  Kind kind;
  int axis;
  std::int64_t length;

  [[nodiscard]] std::int64_t result_length() const {
    return kind.real && !kind.inverse ? length / 2 + 1 : length;
  }
};

using AxisList = PerAxis<std::int64_t>;
using Lengths = PerAxis<std::optional<std::int64_t>>;

/// In the order in which they run: from the last axis named, or for a real inverse from the first.
std::vector<Leg> plan_legs(Kind kind, const Shape& shape, const AxisList& axes,
                           const Lengths& lengths) {
  if (kind.real && axes.empty()) throw ValueError("a real transform needs at least one axis");
  std::vector<Leg> legs;
  for (int i = axes.size() - 1; i >= 0; --i) {
    const int axis = resolve_axis(axes[i], shape.size());
    const bool real = kind.real && legs.empty();
    std::int64_t length = lengths[i].value_or(shape[axis]);
    if (!lengths[i] && real && kind.inverse && __builtin_mul_overflow(length - 1, 2, &length))
      throw ValueError(concat("an input of shape ", shape, " gives a length of 2^63 or more"));
    if (length < 1) {
      throw ValueError(concat("the length along axis ", axes[i], " must be at least 1, got ",
                              length, lengths[i] ? "" : concat(" from an input of shape ", shape)));
    }
    legs.push_back({{kind.inverse, real}, axis, length});
  }
  if (kind.real && kind.inverse) std::reverse(legs.begin(), legs.end());
  return legs;
}

double scale_of(const Leg& leg, Norm norm) {
  const auto length = static_cast<double>(leg.length);
  if (norm == Norm::ortho) return 1 / std::sqrt(length);
  return leg.kind.inverse == (norm == Norm::backward) ? 1 / length : 1;
}

void run_leg(const Placement& placement, const Leg& leg, Norm norm, const Tensor& from,
             const Tensor& to) {
  const Device device = placement.device();
  const Tensor source = Lines::can_describe(from, leg.axis) ? from : to_device(from, device);
  const bool direct = Lines::can_describe(to, leg.axis);
  const Tensor target = direct ? to : Tensor(to.dtype(), to.shape(), device);
  const auto recipe = leg.kind.real ? (leg.kind.inverse ? real_inverse : real_forward)
                                    : (leg.kind.inverse ? complex_inverse : complex_forward);
  recipe(placement, {device, complex_type_for(to.dtype()), to.size() / leg.result_length(),
                     leg.length, Lines::along(source, leg.axis).cut_to(leg.length),
                     Lines::along(target, leg.axis), scale_of(leg, norm)});
  if (!direct) copy_into(to, target);
}

/// Throws MemoryError for a length so large that its size in bytes overflows.
Shape shape_after(Shape shape, const Leg& leg) {
  shape[leg.axis] = leg.result_length();
  std::int64_t bytes = sizeof(double);
  for (const std::int64_t size : shape) bytes = byte_count(std::max<std::int64_t>(size, 1), bytes);
  return shape;
}

Tensor run_legs(Kind kind, const View& input, const AxisList& axes, const Lengths& lengths,
                Norm norm, const std::optional<MutableView>& out, std::optional<Device> device) {
  require_arithmetic_type(input.dtype());
  if (kind.real && !kind.inverse && is_complex(input.dtype()))
    throw TypeError(concat("expected real elements, got ", input.dtype(), "; use fft"));
  const View x =
      input.rank() > 0 || axes.empty() ? input : View(input.location(), input.dtype(), {1}, {1});
  const std::vector<Leg> legs = plan_legs(kind, x.shape(), axes, lengths);
  const DType working = complex_type_for(x.dtype());
  Shape shape = x.shape();
  AxisSet seen = 0;
  for (const Leg& leg : legs) {
    shape = shape_after(shape, leg);
    seen |= AxisSet{1} << leg.axis;
  }
  const bool repeats_an_axis = std::popcount(seen) < std::ssize(legs);

  const Placement placement(x, device);
  const Output output(placement, out, kind.real && kind.inverse ? part_dtype(working) : working,
                      shape, std::array{&x});
  const Tensor& result = output.target();
  if (result.size() == 0) return output.finish();

  Tensor current = placement.stage(x);
  const DType read_as = is_complex(x.dtype()) || legs.empty() ? working : part_dtype(working);
  if (x.dtype() != read_as) current = astype(current, read_as, {.device = placement.device()});
  if (legs.empty()) copy_into(result, current);
  for (const Leg& leg : legs) {
    const Shape next_shape = shape_after(current.shape(), leg);
    const bool fits_result = next_shape == shape && result.dtype() == working && !repeats_an_axis;
    // Only the first leg reads the caller's memory, so later ones may work in place.
    const bool in_place = &leg != &legs.front() && next_shape == current.shape();
    const Tensor next = &leg == &legs.back() || fits_result ? result
                        : in_place                          ? current
                                   : Tensor(working, next_shape, placement.device());
    if (next.size() > 0) run_leg(placement, leg, norm, current, next);
    current = next;
  }
  return output.finish();
}

Tensor along_one(std::string_view name, Kind kind, const View& x, const Options& options) {
  return entry_point(name, [&] {
    return run_legs(kind, x, {options.axis}, {options.n}, options.norm, options.out,
                    options.device);
  });
}

/// Without `axes`, the last `default_count` of them are taken.
Tensor along_several(std::string_view name, Kind kind, const View& x, const AxesOptions& options,
                     int default_count) {
  return entry_point(name, [&] {
    AxisList axes;
    for (int axis = -default_count; axis < 0; ++axis) axes.push_back(axis);
    if (options.axes) axes = *options.axes;
    if (options.s && options.s->size() != axes.size())
      throw ValueError(concat("s and axes must be equally long, got ", *options.s, " and ", axes));
    Lengths lengths;
    for (int i = 0; i < axes.size(); ++i) {
      lengths.push_back(options.s ? std::optional((*options.s)[i]) : std::nullopt);
      if (lengths[i] == -1)
        lengths[i] = x.rank() == 0 ? 1 : x.shape()[resolve_axis(axes[i], x.rank())];
    }
    return run_legs(kind, x, axes, lengths, options.norm, options.out, options.device);
  });
}

Tensor along_all(std::string_view name, Kind kind, const View& x, const AxesOptions& options) {
  return along_several(name, kind, x, options, options.s ? options.s->size() : x.rank());
}

}  // namespace

Tensor fft(const View& x, const Options& options) { return along_one("fft", kForward, x, options); }
Tensor ifft(const View& x, const Options& options) {
  return along_one("ifft", kInverse, x, options);
}
Tensor rfft(const View& x, const Options& options) {
  return along_one("rfft", kRealForward, x, options);
}
Tensor irfft(const View& x, const Options& options) {
  return along_one("irfft", kRealInverse, x, options);
}

Tensor fft2(const View& x, const AxesOptions& options) {
  return along_several("fft2", kForward, x, options, 2);
}
Tensor ifft2(const View& x, const AxesOptions& options) {
  return along_several("ifft2", kInverse, x, options, 2);
}
Tensor rfft2(const View& x, const AxesOptions& options) {
  return along_several("rfft2", kRealForward, x, options, 2);
}
Tensor irfft2(const View& x, const AxesOptions& options) {
  return along_several("irfft2", kRealInverse, x, options, 2);
}

Tensor fftn(const View& x, const AxesOptions& options) {
  return along_all("fftn", kForward, x, options);
}
Tensor ifftn(const View& x, const AxesOptions& options) {
  return along_all("ifftn", kInverse, x, options);
}
Tensor rfftn(const View& x, const AxesOptions& options) {
  return along_all("rfftn", kRealForward, x, options);
}
Tensor irfftn(const View& x, const AxesOptions& options) {
  return along_all("irfftn", kRealInverse, x, options);
}

}  // namespace samebits::fft
