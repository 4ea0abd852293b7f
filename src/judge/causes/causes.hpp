#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "judge/causes/casebook.hpp"

namespace samebits::judging {

struct Explanation {
  /// The share of the failures that it explains. With 0 there is no explanation.
  double share = 0;
  std::string detail = {};
  Support support = Support::replay;
  Cause cause = {};
  /// The fault is so common here that it leads all others that explain as much.
  bool is_usual = false;
};

/// Lists the causes that fit, the best first.
std::vector<Explanation> explain(const Casebook& casebook);

std::string sentence_of(const Explanation& explanation);

// Each cause that needs a search has a function, in the file of the same name.
Explanation index_overflow(const Casebook& casebook);
Explanation index_offset(const Casebook& casebook);
Explanation nan_dropped(const Casebook& casebook);
Explanation flush_to_zero(const Casebook& casebook);
Explanation start_value(const Casebook& casebook);
Explanation conjugated(const Casebook& casebook);
Explanation dtype_reinterpreted(const Casebook& casebook);
Explanation strides_ignored(const Casebook& casebook);
Explanation tail_skipped(const Casebook& casebook);
Explanation wrong_scale(const Casebook& casebook);
Explanation cancellation(const Casebook& casebook);
Explanation narrow_operands(const Casebook& casebook);
Explanation rounding_mode(const Casebook& casebook);
Explanation narrow_accumulator(const Casebook& casebook);
Explanation unwritten_output(const Casebook& casebook);
Explanation bit_flip(const Casebook& casebook);
Explanation terms_skipped(const Casebook& casebook);
Explanation fast_maths(const Casebook& casebook);

/// A stretch of the summed axis that this share of the failures lacks.
struct MissingTerms {
  std::int64_t first = 0;
  std::int64_t end = 0;
  double share = 0;
};

std::optional<MissingTerms> find_missing_terms(const Casebook& casebook);

/// A fault that stays within honest rounding, but gives the very bits of too many results.
struct HiddenFault {
  Explanation explanation;
  std::function<bool(std::int64_t result)> matches;
};

std::optional<HiddenFault> find_hidden_fault(const Casebook& casebook);

/// The share of the failures that adding in some usual order gives, if each step is `rounded`.
double replay_additions(const Casebook& casebook, const Grid& accumulator,
                        double (Grid::*rounded)(double) const);

/// The formats that lose digits or range against a floating type, the widest first.
std::vector<Precision> narrower_than(const Grid& own);

}  // namespace samebits::judging
