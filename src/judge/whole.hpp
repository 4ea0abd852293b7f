#pragma once

// A verdict on the result as a whole. Where the format is narrow, each element's bound has to allow
// for rare bad luck, and only all the errors together show that they are more than luck.

#include <optional>
#include <string>

#include "judge/examiner.hpp"

namespace samebits::judging {

struct WholeFailure {
  Verdict verdict;
  /// The `Trial::tightening` under which the elements that make up the failure fail too.
  double tightening;
  std::string sentence;
};

/// Compares the errors' rms, bias and slope with those of simulated honest kernels.
std::optional<WholeFailure> judge_whole(Examiner& examiner);

}  // namespace samebits::judging
