#include "judge/rounding/tensor_cores.hpp"

#include "core/arithmetic.hpp"

namespace samebits::judging {
namespace {

constexpr int kFloat32FractionBits = 23;

// Khattak and Mikaitis measured these on real hardware. The narrowest formats come first.
constexpr std::array<TensorCore, 17> kTensorCores = {{
    {"Ada", Precision::float8_e4m3fn, 16, 13},
    {"H100", Precision::float8_e4m3fn, 32, 13},
    {"Ada", Precision::float8_e5m2, 16, 13},
    {"H100", Precision::float8_e5m2, 32, 13},
    {"V100", Precision::float16, 4, 23},
    {"A100", Precision::float16, 8, 24},
    {"Ada", Precision::float16, 8, 24},
    {"H100", Precision::float16, 16, 25},
    {"B200", Precision::float16, 16, 25},
    {"A100", Precision::bfloat16, 8, 24},
    {"Ada", Precision::bfloat16, 8, 24},
    {"H100", Precision::bfloat16, 16, 25},
    {"B200", Precision::bfloat16, 16, 25},
    {"A100", Precision::tf32, 4, 24},
    {"Ada", Precision::tf32, 4, 24},
    {"H100", Precision::tf32, 8, 25},
    {"B200", Precision::tf32, 8, 25},
}};

/// The power of two of a number's exponent field, which for a subnormal is the least normal one.
double field_of(double x, const Grid& format) {
  return x == 0 ? 0 : format.ulp(x) / (2 * format.unit());
}

}  // namespace

double TensorCore::dot(std::span<const double> x, std::span<const double> y, double start) const {
  const Grid factors = Grid::of(operands);
  const Grid sums{std::min(fraction_bits, kFloat32FractionBits) + 1, 127};
  const double last_place = std::ldexp(1, -fraction_bits);
  double total = start;
  for (std::size_t first = 0; first < x.size(); first += block) {
    const std::size_t end = std::min(first + block, x.size());
    double largest = field_of(total, sums);
    for (std::size_t i = first; i < end; ++i) {
      if (!std::isfinite(x[i] * y[i] + total)) return std::nan("");
      largest = std::max(largest, field_of(x[i], factors) * field_of(y[i], factors));
    }
    if (largest == 0) continue;
    const double step = largest * last_place;
    const auto cut = [per_step = 1 / step](double term) {
      return static_cast<std::int64_t>(term * per_step);
    };
    std::int64_t steps = cut(total);
    for (std::size_t i = first; i < end; ++i) steps += cut(x[i] * y[i]);
    total = sums.truncate(static_cast<double>(steps) * step);
  }
  return total;
}

std::vector<TensorCore> tensor_cores_for(const Grid& x, const Grid& y) {
  const auto is_float8 = [](const Grid& format) {
    return Grid::of(Precision::float8_e4m3fn).holds_all_of(format) ||
           Grid::of(Precision::float8_e5m2).holds_all_of(format);
  };
  std::vector<TensorCore> cores;
  for (const TensorCore& core : kTensorCores) {
    const Grid format = Grid::of(core.operands);
    // The two float8 formats may be mixed.
    const bool takes =
        format.holds_all_of(x) && (format.holds_all_of(y) || (is_float8(format) && is_float8(y)));
    if (takes && (cores.empty() || cores[0].operands == core.operands)) cores.push_back(core);
  }
  return cores;
}

// As for rounding to nearest, a term loses what cutting it to the total's last place would, in any
// order. Here each loss has its term's sign, so terms of one sign lose in proportion to their
// count.
Truncation bounds_of_truncating(std::span<const TensorCore> cores, std::span<const double> x,
                                std::span<const double> y, double start) {
  const Grid factors = Grid::of(cores[0].operands);
  std::vector<double> terms = {start};
  double largest_field = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    terms.push_back(x[i] * y[i]);
    largest_field = std::max(largest_field, field_of(x[i], factors) * field_of(y[i], factors));
  }
  const Extents loop = {{std::ssize(terms), 1}};
  const View all(terms);
  const Totals totals = totals_of(Series::of(all, 0, loop, std::ssize(terms), 0));
  if (!totals.finite || totals.magnitude == 0) return {};

  const int fewest_bits = std::ranges::min(cores, {}, &TensorCore::fraction_bits).fraction_bits;
  const auto top =
      static_cast<double>(binade_of(std::max<Wide>(totals.reach * 1.05, largest_field)));
  const double step = std::ldexp(top, -fewest_bits);
  const double last_place = std::ldexp(top, -std::min(fewest_bits, kFloat32FractionBits));
  const auto loss = [](double places) { return places - std::trunc(places); };
  if (std::ranges::all_of(terms, [&](double term) { return loss(term / last_place) == 0; }))
    return {};

  // The total may stay in any of the top binades over any stretch of terms.
  double rise = 0;
  double fall = 0;
  double squares = 0;
  for (const double place : {step, step / 2, step / 4, step / 8}) {
    double rising = 0;
    double falling = 0;
    for (const double term : terms) {
      const double lost = loss(term / place) * place;
      rising = std::max(rising + lost, 0.0);
      falling = std::max(falling - lost, 0.0);
      rise = std::max(rise, rising);
      fall = std::max(fall, falling);
      if (place == step) squares += lost * lost;
    }
  }

  // The total is cut too: after each block if it has spare bits, and else when it doubles. The
  // count of doublings, 4 + 2 sqrt(blocks), is a chosen estimate.
  double cuts = 0;
  double most_blocks = 0;
  for (const TensorCore& core : cores) {
    const double blocks = std::min(static_cast<double>(ceil_div(std::ssize(x), core.block)),
                                   static_cast<double>(totals.nonzero));
    const int spare_bits = core.fraction_bits - kFloat32FractionBits;
    cuts = std::max(cuts, spare_bits > 0 ? blocks * (1 - std::ldexp(1, -spare_bits))
                                         : std::min(blocks, 4 + 2 * std::sqrt(blocks)));
    most_blocks = std::max(most_blocks, blocks);
  }
  // Those cuts are toward zero. A partial sum crosses it by no more than the terms of that sign.
  const Wide toward_zero = cuts * last_place;
  const Wide away =
      toward_zero * std::min<Wide>((totals.magnitude - std::abs(totals.sum)) / totals.reach, 1);
  const double noise = 2 * std::sqrt(squares);
  return {.below = rise + noise + (totals.sum > 0 ? toward_zero : away),
          .above = fall + noise + (totals.sum > 0 ? away : toward_zero),
          .rigorous = (totals.nonzero + most_blocks) * last_place / top *
                      std::max<Wide>(totals.magnitude, top)};
}

}  // namespace samebits::judging
