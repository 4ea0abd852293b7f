#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "samebits/select.hpp"
#include "samebits/tensor.hpp"

namespace samebits {

/// From best to worst.
enum class Verdict : std::uint8_t {
  identical,  ///< Our bits; any NaN stands for any NaN.
  valid,      ///< Another legal choice, such as a tie or the other zero.
  rounding,   ///< As near the exact answer as honest floating-point evaluation gets.
  suspect,    ///< Possible, yet far beyond what honest evaluation gives.
  wrong,      ///< Provably not a legal result.
};
inline constexpr int kVerdictCount = 5;

/// Whose documented promises bind the result.
enum class Rules : std::uint8_t { any, torch, numpy, onnx, samebits };

/// A known kind of fault.
enum class Cause : std::uint8_t {
  index_overflow,
  index_offset,
  index_out_of_range,
  index_value_mismatch,
  tie_rule,
  nan_dropped,
  flush_to_zero,
  start_value,
  tail_skipped,
};

std::string_view name_of(Verdict verdict);
std::string_view name_of(Rules rules);
std::string_view name_of(Cause cause);

/// The judged operation's own arguments, and the rules. A tie option that is set binds under all
/// rules; one that the operation does not take is a ValueError.
struct JudgeOptions {
  Rules rules = Rules::any;
  /// Unset, the operation's default.
  std::optional<Axes> axis = {};
  /// `ties` of argmax and argmin.
  std::optional<Occurrence> ties = {};
  /// `ties` of mode.
  std::optional<ModeTies> mode_ties = {};
  /// `index` of mode.
  std::optional<Occurrence> index = {};
};

/// One result that is not identical to ours.
struct Finding {
  /// Its index in the output, without the reduced axes.
  Shape position;
  Verdict verdict;
  std::string detail;
};

struct Report {
  std::string operation;
  Rules rules = Rules::any;
  /// The worst over all results.
  Verdict verdict = Verdict::identical;
  /// What explains the failures, best first; empty when nothing does.
  std::vector<Cause> causes = {};
  /// Results per verdict.
  std::array<std::int64_t, kVerdictCount> counts = {};
  /// Results for which honest rounding is so large that a pass means little.
  std::int64_t inconclusive = 0;
  /// The worst few places, worst first.
  std::vector<Finding> findings = {};

  [[nodiscard]] bool ok() const { return verdict < Verdict::suspect; }
  [[nodiscard]] std::int64_t count(Verdict of) const { return counts[static_cast<int>(of)]; }

  /// What happened, in plain words.
  [[nodiscard]] std::string text() const;
};

/// Decides whether somebody else's `outputs` are a legal result of `operation` on `inputs`.
/// Outputs come in the operation's order, with or without the reduced axes kept; one that was not
/// recorded is `std::nullopt`. "max" and "min" also take indices after the values.
Report judge(std::string_view operation, const std::vector<View>& inputs,
             const std::vector<std::optional<View>>& outputs, const JudgeOptions& options = {});

}  // namespace samebits
