#include "judge/function/sum_noise.hpp"

#include "judge/function/running_sums.hpp"

namespace samebits::judging {
namespace {

/// With this, ten deviations are the realistic bound of a lone sum: 3.5 u times the path.
constexpr double kPathUnits = 0.83;

/// Up to this length, the noise covers the worst that an order can do.
constexpr std::int64_t kShortSum = 32;
constexpr std::int64_t kLongReduction = 4096;

/// The terms of one sum, in figures that have the shape of its results.
struct Terms {
  Value total;
  Value squares;
  graph::Term count;
};

/// A sum is linear in each floating operand, so it adds up the terms' squares when given theirs.
Terms terms_of(const Function& function, const Widened& wide, int node, const Values& operands,
               const Value& clean) {
  const auto applied_to = [&](const auto& change) {
    Values changed;
    for (const Value& x : operands) changed.push_back(is_floating(x.dtype()) ? change(x) : x);
    return wide.apply(node, changed);
  };
  const auto squared = [](const Value& x) { return x * x; };
  const auto count = static_cast<double>(function.terms(node));
  const auto* reduce = function[node].as<graph::Reduce>();
  if (reduce == nullptr && count == 0) {
    const Value nonzero = applied_to([](const Value& x) { return !equal(x, 0); });
    return {clean, applied_to(squared), maximum(nonzero - 1, 0)};
  }
  if (reduce == nullptr) return {clean, applied_to(squared), count};
  if (reduce->statistic == graph::Statistic::sum) return {clean, applied_to(squared), count - 1};
  // The terms of a mean are its elements over their number.
  Value x = operands[0];
  if (reduce->statistic == graph::Statistic::var) x = squared(x - mean(x, function.axes(node)));
  return {clean, mean(x * x, function.axes(node)) / count, count};
}

/// Cutting loses towards zero: once in each block, and at each term if they have one sign.
Value on_tensor_cores(const Noise& noise, const Value& x, const Terms& terms, bool is_float8) {
  const double last_place = is_float8 ? 0x1p-13 : 0x1p-23;
  const double block = is_float8 ? 16 : 4;
  const Value size = sqrt(terms.squares);
  const Value one_sign = abs(terms.total) / sqrt(terms.squares * terms.count + 0x1p-1000);
  // Up to a quarter of the total's last place is lost each time. That is five deviations of this.
  const Value lean = terms.total * (one_sign + 1 / block) * terms.count * (last_place / 12);
  const Value walk = sqrt(terms.squares * terms.count) + size * terms.count / (4 * block);
  return noise.added(noise.leaning(x, lean), walk, last_place, 1);
}

/// Equal terms all lose the same. Their total's square is then the count times their squares.
Value drift_of(const Terms& terms) {
  Value alike = terms.total * terms.total / (terms.squares * terms.count + 0x1p-1000);
  alike = minimum(alike * alike, 1);
  return terms.total * terms.count * alike * alike / 4;
}

}  // namespace

NoisySum noisy_sum(const Model& model, const Widened& wide, const Noise& noise, int node,
                   const Values& operands, const Value& clean) {
  const Function& function = model.function();
  const Allowance& allowance = model.allowance();
  const Grid accumulator = model.accumulator(node);
  const Terms terms = terms_of(function, wide, node, operands, clean);
  const Value size = sqrt(terms.squares);
  const bool is_long_reduction = allowance.reduces_in_order && has_order(function, node) &&
                                 !function.is_product(node) &&
                                 function.terms(node) > kLongReduction;
  Value x = clean;
  if (allowance.adds_in_order && !has_order(function, node)) {
    x = noise.added(x, drift_of(terms), accumulator.unit(), 2);
  } else if ((allowance.adds_in_order && function.terms(node) > kShortSum) || is_long_reduction) {
    const Value ordered = in_order(function, node, operands, {accumulator}, noise.factor());
    x = where(equal(ordered, ordered), ordered, x);
  }
  // The partial sums are a ramp to the total, and a random walk about it.
  const Value path = sqrt(fma(clean * clean, 1.0 / 3, terms.squares) * terms.count);
  x = noise.added(x, path, kPathUnits * accumulator.unit() * (accumulator.digits == 53 ? 2 : 1));
  if (allowance.partials)
    x = noise.added(x, abs(clean) + size, 2 * Grid::of(*allowance.partials).unit(), 3);
  if (function.is_product(node) && (model.factors(node) || model.multiplies_float8(node)))
    x = on_tensor_cores(noise, x, terms, model.multiplies_float8(node));
  if (const auto* reduce = function[node].as<graph::Reduce>();
      reduce != nullptr && reduce->statistic == graph::Statistic::var) {
    // Welford's updates meet a running mean, which is rounded at each step.
    const Value centre = abs(mean(operands[0], function.axes(node)));
    x = noise.added(x, centre * sqrt(clean), 2 * accumulator.unit(), 4);
    if (allowance.has_one_pass_variance) {
      const double units = 2 + std::sqrt(static_cast<double>(function.terms(node))) / 4;
      x = noise.added(x, centre * centre, units * accumulator.unit(), 5);
    }
    // The mean of equal elements may be off, whose square is then all the variance.
    const Value off = centre * (4 * accumulator.unit());
    x = abs(noise.added(x, off * off, 1, 6));
  }
  return {x, size};
}

}  // namespace samebits::judging
