#include "judge/function/noise.hpp"

#include <numbers>

#include "core/arithmetic.hpp"
#include "judge/arrays.hpp"

namespace samebits::judging {
namespace {

/// The rms of a rounding's relative error over a binade, in units of its largest value.
constexpr double kRoundingDeviation = 0.42;

/// A compiler may regroup the products of a wide type, which adds roundings that no node has.
constexpr double kRegrouping = 1.5;

/// Where noise on an infinity has made a NaN, the element stays as it was.
Value unless_nan(const Value& noisy, const Value& x) {
  return where(equal(noisy, noisy), noisy, x);
}

/// `change(doubles, seed)` works on a copy of all the parts of `x`.
template <class Change>
Value by_seed(const Value& x, const Value& factor, const Change& change) {
  const auto procedure = [change, node = x.number()](const Tensors& in, Device /*device*/) {
    const Tensor copy = to_device(in[0], Device());
    change(std::span(reinterpret_cast<double*>(copy.mutable_bytes()),
                     copy.size() * parts_of(copy.dtype())),
           bits_at(in[1], 0) + node);
    return Tensors{copy};
  };
  return opaque(x.graph(), "noise", {x, factor}, {x.node().type}, procedure)[0];
}

}  // namespace

double uniform_from(std::uint64_t seed, std::uint64_t key) {
  return static_cast<double>(scramble(scramble(seed) + key) >> 11) * 0x1p-52 - 1;
}

Noise::Noise(const graph::Graph& graph, bool is_steady)
    : is_steady_(is_steady),
      factor_(parameter(graph, 0, false, DType::float64)),
      minus_factor_(parameter(graph, 0, true, DType::float64)),
      inverse_factor_(parameter(graph, 1, false, DType::float64)),
      lean_(parameter(graph, 2, false, DType::float64)) {}

std::vector<Operand> Noise::numbers_of(int run) {
  const double factor = 1.06 + 0.35 * uniform_from(run, 0);
  // Multiples of the golden ratio spread evenly, however few runs there are.
  const double turns = (run + 1) * std::numbers::phi;
  return {factor, 1 / factor, 2 * (turns - std::floor(turns)) - 1};
}

Value Noise::error_of(const Value& x) const {
  if (is_steady_) return x * (kRoundingDeviation * 0x1p-53);
  return fma(x, factor_, x * minus_factor_);
}

Value Noise::added(const Value& x, const Value& amplitude, double unit, int variant) const {
  // Without this, a power of two would lose nothing in the product.
  const double lengthening = 1 + (variant + 1) * (std::numbers::pi / 1024);
  return unless_nan(fma(error_of(amplitude * lengthening), unit * 0x1p53, x), x);
}

Value Noise::rounded(const Value& x, const Grid& format) const {
  const Value error = error_of(x * (1 + std::numbers::pi * 0x1p-24 * x.number()));
  const double gain = format.unit() * 0x1p53 * (format.digits >= 24 ? kRegrouping : 1);
  // Our own evaluation in doubles is as far off as another, and adding the noise rounds it too.
  if (format.digits == 53) return unless_nan(fma(error, 2 * gain, x), x);
  // This is Veltkamp's splitting.
  const Value scaled = x * (0x1p53 * format.unit() + 1);
  Value held = scaled - (scaled - x);
  Value noisy = fma(error, gain, x);
  if (format.bottom > Grid::of(DType::float32).bottom) {
    // Adding this rounds to a multiple of the least subnormal.
    const double shift = format.least() * 0x1.8p52;
    held = held + shift - shift;
    noisy = (fma(noisy, factor_, shift) - shift) * inverse_factor_;
  }
  return where(less(0, abs(x - held)), noisy, x);
}

Value Noise::leaning(const Value& x, const Value& amplitude) const {
  if (is_steady_) return unless_nan(fma(abs(amplitude), std::numbers::inv_sqrt3, x), x);
  return unless_nan(fma(amplitude, lean_, x), x);
}

Value Noise::shaken(const Value& x, Amplitude amplitude) const {
  const auto change = [amplitude = std::move(amplitude), parts = parts_of(x.dtype()),
                       is_steady = is_steady_](std::span<double> values, std::uint64_t seed) {
    Wide squares = 0;
    for (const double value : values) squares += std::isfinite(value) ? Wide{value} * value : 0;
    const auto rms = static_cast<double>(std::sqrt(squares * parts / values.size()));
    for (std::size_t i = 0; i < values.size(); i += parts) {
      const double magnitude =
          parts == 2 ? std::hypot(values[i], values[i + 1]) : std::abs(values[i]);
      if (!std::isfinite(magnitude)) continue;
      const double reach = amplitude(magnitude, rms);
      for (std::size_t at = i; at < i + parts; ++at) {
        const double draw = uniform_from(seed, at);
        values[at] += reach * (is_steady ? std::copysign(std::numbers::inv_sqrt3, draw) : draw);
      }
    }
  };
  return by_seed(x, factor_, change);
}

Value Noise::untied(const Value& x) const {
  return by_seed(x, factor_, [](std::span<double> values, std::uint64_t seed) {
    constexpr double kBelowAnyFloat = 0x1p-1000;
    for (std::size_t i = 0; i < values.size(); ++i) {
      // Infinities may be tied too, as the closed keys of a row are.
      const double finite = std::clamp(values[i], -1 / kBelowAnyFloat, 1 / kBelowAnyFloat);
      values[i] = finite + uniform_from(seed, i) * (std::abs(finite) * 0x1p-48 + kBelowAnyFloat);
    }
  });
}

}  // namespace samebits::judging
