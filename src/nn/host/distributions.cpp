// The distributions whose draws take a varying count of random numbers, and the derivatives of
// those draws by their parameters, as in docs/torch/formulas.md.

#include <cmath>

#include "nn/host/host.hpp"
#include "nn/pointwise/gamma_functions.hpp"
#include "ops/random/philox.h"

namespace samebits::layers {
namespace {

/// One element's own numbers, so that its draw does not depend on those of the others.
class Sampler {
 public:
  Sampler(SbKey key, std::int64_t element)
      : key_(key), block_(static_cast<std::uint64_t>(element) << kBlockBits) {}

  /// Marsaglia and Tsang's method.
  double gamma(double shape) {
    if (!(shape > 0 && shape < kInfinity)) return shape >= 0 ? shape : kNan;
    const double boost = shape < 1 ? host_exp(host_log(uniform()) / shape) : 1;
    const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
    while (true) {
      const double z = normal();
      const double root = 1 + z / std::sqrt(9 * d);
      const double v = root * root * root;
      if (root > 0 && host_log(uniform()) < z * z / 2 + d * (1 - v + host_log(v)))
        return boost * d * v;
    }
  }

  // These two halve the work by an order statistic until little is left, as in Knuth's 3.4.1 F.

  double binomial(double count, double p) {
    if (std::isnan(p) || !std::isfinite(count)) return kNan;
    double hits = 0;
    for (count = std::floor(count); count > kFew;) {
      const double rank = 1 + std::floor(count / 2);
      const double below = gamma(rank);
      const double middle = below / (below + gamma(count + 1 - rank));
      hits += middle < p ? rank : 0;
      count = middle < p ? count - rank : rank - 1;
      p = middle < p ? (p - middle) / (1 - middle) : p / middle;
    }
    for (int trial = 0; trial < count; ++trial) hits += uniform() < p ? 1 : 0;
    return hits;
  }

  double poisson(double rate) {
    if (!(rate >= 0 && rate < kInfinity)) return rate > 0 ? rate : kNan;
    double events = 0;
    while (rate > kFew) {
      const double some = std::floor(0.875 * rate);
      const double wait = gamma(some);
      if (wait >= rate) return events + binomial(some - 1, rate / wait);
      events += some;
      rate -= wait;
    }
    const double limit = host_exp(-rate);
    double product = uniform();
    for (; product > limit; ++events) product *= uniform();
    return events;
  }

 private:
  static constexpr int kBlockBits = 20;
  static constexpr double kFew = 16;

  /// Neither 0 nor 1.
  double uniform() {
    const SbRandomBlock block = sb_philox(key_, block_++);
    const std::uint64_t bits = std::uint64_t{block.words[1]} << 32 | block.words[0];
    return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
  }

  /// Marsaglia's polar method.
  double normal() {
    while (true) {
      const double x = 2 * uniform() - 1;
      const double y = 2 * uniform() - 1;
      const double square = x * x + y * y;
      if (square < 1) return x * std::sqrt(-2 * host_log(square) / square);
    }
  }

  SbKey key_;
  std::uint64_t block_;
};

/// `formula(arrays, i)` gives element i. The operands that are not a key broadcast to `model`.
template <class Formula>
Value for_each_element(const Value& model, const Values& operands, Formula formula) {
  const auto recipe = [=](const HostArrays& arrays) {
    const std::int64_t count = arrays.out[0].size();
    for_each_item(count, 2000.0 * static_cast<double>(count),
                  [&](std::int64_t i) { arrays.result(0)[i] = formula(arrays, i); });
  };
  return on_host("distribution", operands, {model.node().type}, recipe)[0];
}

Sampler sampler_of(const HostArrays& arrays, std::int64_t element) {
  const std::int64_t* key = arrays.integers(0);
  return {{static_cast<std::uint64_t>(key[0]), static_cast<std::uint64_t>(key[1])}, element};
}

Value gamma_draw(In key, In shape) {
  return for_each_element(shape, {key, shape}, [](const HostArrays& arrays, std::int64_t i) {
    return sampler_of(arrays, i).gamma(arrays.numbers(1)[i]);
  });
}

/// Along the last axis. In float32, the draws for a small concentration would all be 0.
Value dirichlet_draw(In key, In concentration) {
  const Value draws = maximum(gamma_draw(key, cast(concentration, DType::float64)),
                              std::numeric_limits<double>::min());
  return cast(draws / sum(draws, -1), concentration.dtype());
}

Value poisson_draw(In key, In rate) {
  return for_each_element(rate, {key, rate}, [](const HostArrays& arrays, std::int64_t i) {
    return sampler_of(arrays, i).poisson(arrays.numbers(1)[i]);
  });
}

Value binomial_draw(In key, In count, In p) {
  const Values operands = {key, count, broadcast(p, count.shape())};
  return for_each_element(count, operands, [](const HostArrays& arrays, std::int64_t i) {
    return sampler_of(arrays, i).binomial(arrays.numbers(1)[i], arrays.numbers(2)[i]);
  });
}

/// The sum of c(n) w(n), where `next(n)` gives the ratio of c(n + 1) to c(n), which starts at 1,
/// and the difference from w(n) to w(n + 1).
template <class Next>
double weighted_series(double weight, const Next& next) {
  constexpr std::int64_t kMostTerms = 1 << 24;
  double total = 0;
  double term = 1;
  double largest = 1;
  for (std::int64_t n = 0; n < kMostTerms && term > largest * 0x1p-60; ++n) {
    total += term * weight;
    const auto [ratio, difference] = next(static_cast<double>(n));
    term *= ratio;
    weight += difference;
    largest = std::max(largest, term);
  }
  return total;
}

// A draw moves with its parameter so that its distribution function stays as it is. These are the
// power series of that function, differentiated term by term and divided by the density.

Value gamma_draw_gradient(In shape, In x) {
  const Values operands = {shape, x, digamma(cast(shape, DType::float64) + 1)};
  return for_each_element(x, operands, [](const HostArrays& arrays, std::int64_t i) {
    const double a = arrays.numbers(0)[i];
    const double z = arrays.numbers(1)[i];
    const auto next = [&](double n) { return std::pair(z / (a + n + 1), -1 / (a + n + 1)); };
    return z == 0 ? 0 : -z / a * weighted_series(host_log(z) - arrays.numbers(2)[i], next);
  });
}

/// Of a beta draw by its first parameter, divided by 1 - x. `total` is the sum of both.
Value dirichlet_draw_gradient(In x, In concentration, In total) {
  const Value shift =
      digamma(cast(total, DType::float64)) - digamma(cast(concentration, DType::float64));
  const Values operands = {x, broadcast(concentration, x.shape()), broadcast(total, x.shape()),
                           broadcast(shift, x.shape())};
  return for_each_element(x, operands, [](const HostArrays& arrays, std::int64_t i) {
    const double z = arrays.numbers(0)[i];
    const double a = arrays.numbers(1)[i];
    const double sum = arrays.numbers(2)[i];
    const double b = sum - a;
    const double weight = host_log(z) + arrays.numbers(3)[i];
    const auto from_zero = [&](double n) {
      return std::pair(z * (sum + n) / (a + n + 1), 1 / (sum + n) - 1 / (a + n + 1));
    };
    const auto from_one = [&](double n) {
      return std::pair((1 - z) * (sum + n) / (b + n + 1), 1 / (sum + n));
    };
    if (z > (a + 1) / (sum + 2)) return z / b * weighted_series(weight, from_one);
    return z == 0 ? 0 : -z / a * weighted_series(weight - 1 / a, from_zero);
  });
}

}  // namespace

Layers distribution_layers() {
  return {
      layer("gamma_draw", gamma_draw, {"key", "shape"}),
      layer("dirichlet_draw", dirichlet_draw, {"key", "concentration"}),
      layer("poisson_draw", poisson_draw, {"key", "rate"}),
      layer("binomial_draw", binomial_draw, {"key", "count", "p"}),
      layer("gamma_draw_gradient", gamma_draw_gradient, {"shape", "x"}),
      layer("dirichlet_draw_gradient", dirichlet_draw_gradient, {"x", "concentration", "total"}),
  };
}

}  // namespace samebits::layers
