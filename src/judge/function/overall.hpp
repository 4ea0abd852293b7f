#pragma once

#include "judge/function/comparison.hpp"

namespace samebits::judging {

/// The errors of an output as a whole, each in units of its own scale, with the limits that the
/// honest runs set. A fault that hides in each element's bound shows here.
struct Overall {
  double rms = 0;
  double most_rms = HUGE_VAL;
  /// The part of the errors that is a multiple of the exact results.
  double slope = 0;
  double most_slope = HUGE_VAL;
  /// The rms of the errors over that of the results.
  double relative_error = 0;
  /// The least relative error of all elements that some element's bound, or the slope's, rejects.
  double sensitivity = HUGE_VAL;

  [[nodiscard]] bool fails() const { return rms > most_rms || std::abs(slope) > most_slope; }
  [[nodiscard]] std::string describe() const;
};

Overall measure(const OutputComparison& comparison);

/// Whether the errors beyond the last rounding have no more energy than those of the runs so far.
bool has_honest_energy(const OutputComparison& comparison);

}  // namespace samebits::judging
