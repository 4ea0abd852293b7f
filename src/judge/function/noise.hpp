#pragma once

// Rounding errors as nodes of a graph of doubles, so that they are fused with the steps that they
// disturb. Each run of the graph is given other numbers, and so gets other errors.

#include "judge/function/function.hpp"
#include "samebits/elementwise.hpp"

namespace samebits::judging {

/// The error at an element is a pseudo-random function of its value: what is lost when it is
/// multiplied by the run's own factor. So equal values get equal errors, as in real rounding.
class Noise {
 public:
  /// With `is_steady` nothing is drawn, and each error is one standard deviation.
  Noise(const graph::Graph& graph, bool is_steady);

  /// The parameters of the graph for a run.
  static std::vector<Operand> numbers_of(int run);

  /// Off by up to `unit` times the amplitude. Each `variant` draws anew for the same amplitude.
  [[nodiscard]] Value added(const Value& x, const Value& amplitude, double unit,
                            int variant = 0) const;

  /// Off by as much as a rounding to the format, unless the format holds the element. Two calls
  /// draw apart, since a kernel may round at one step and not at another.
  [[nodiscard]] Value rounded(const Value& x, const Grid& format) const;

  /// Off by one multiple of the amplitude, from -1 to 1, that the whole run shares.
  [[nodiscard]] Value leaning(const Value& x, const Value& amplitude) const;

  /// For real and complex arrays. Each part is off by up to `amplitude(magnitude, rms)`, where the
  /// magnitude is its element's and the rms the whole array's.
  using Amplitude = std::function<double(double magnitude, double rms)>;
  [[nodiscard]] Value shaken(const Value& x, Amplitude amplitude) const;

  /// The same numbers, but for last bits that put equal ones in a random order.
  [[nodiscard]] Value untied(const Value& x) const;

  /// Near 1, and with no short binary form.
  [[nodiscard]] const Value& factor() const { return factor_; }

 private:
  /// Up to 2^-53 of the magnitude.
  [[nodiscard]] Value error_of(const Value& x) const;

  bool is_steady_;
  Value factor_, minus_factor_, inverse_factor_, lean_;
};

/// From -1 to 1, by a hash of its arguments.
double uniform_from(std::uint64_t seed, std::uint64_t key);

}  // namespace samebits::judging
