// Puts a report into words.

#include "core/text.hpp"
#include "judge/causes/causes.hpp"
#include "judge/names.hpp"
#include "judge/tallies.hpp"

namespace samebits {
namespace {

struct CauseText {
  std::string_view name;
  std::string_view meaning;
};

constexpr std::array<CauseText, 30> kCauses = {{
    {"index_overflow", "The right index wrapped in 32 bits"},
    {"index_offset", "Indices count from the wrong start: a row, a chunk or the whole array"},
    {"index_out_of_range",
     "An index lies outside the axis, as when a starting index is never replaced"},
    {"duplicate_index", "One element was picked twice"},
    {"index_value_mismatch", "An index does not point at the value returned with it"},
    {"tie_rule", "A true tie was broken against the rule in force"},
    {"nan_dropped", "A NaN was skipped or misranked"},
    {"flush_to_zero", "Subnormals were read or written as zero"},
    {"start_value", "The running value started wrong, or padding took part"},
    {"tail_skipped", "The elements after the last full vector or block were missed"},
    {"strides_ignored", "The order in memory was taken for the order of the elements"},
    {"narrow_accumulator", "The running sum was kept in too narrow a type"},
    {"narrow_operands", "The inputs passed through a narrower type"},
    {"dtype_reinterpreted", "The bytes were taken for another type"},
    {"intermediate_overflow", "A step overflowed or underflowed, though the result does not"},
    {"cancellation", "The variance was taken as the mean of the squares less the squared mean"},
    {"rounding_mode", "Results were not rounded to nearest"},
    {"wrong_scale", "The results are off by one constant factor"},
    {"conjugated", "The sign of an imaginary part, or of the transform, is reversed"},
    {"unwritten_output", "A stretch of the output was never written"},
    {"bit_flip",
     "A lone result is an honest one with one bit flipped, which points at the hardware"},
    {"terms_skipped", "A block of terms is missing from the sum"},
    {"fast_maths", "The errors are those of fast intrinsics, such as exp2 in place of exp"},
    {"padded_terms", "Padding counts among the terms, or in their number"},
    {"mask_offset", "A mask is off by one"},
    {"rescale_missed", "An online softmax does not rescale what it has when its maximum grows"},
    {"wrong_constant", "A number in the formula is another"},
    {"other_formula", "Another variant of the formula was used"},
    {"step_skipped", "A step of the formula was left out"},
    {"wrong_axis", "An operand is read along the wrong axis, or in the wrong order"},
}};

constexpr std::array<std::string_view, kVerdictCount> kVerdictMeanings = {
    "the same bits as ours", "another legal choice, not a fault", "within honest rounding",
    "not what honest rounding gives", "not a legal result"};

}  // namespace

std::string_view name_of(Verdict verdict) { return kVerdictNames.at(static_cast<int>(verdict)); }
std::string_view name_of(Rules rules) { return kRulesNames.at(static_cast<int>(rules)); }
std::string_view name_of(Cause cause) { return kCauses.at(static_cast<int>(cause)).name; }
std::string_view name_of(Precision precision) {
  return kPrecisionNames.at(static_cast<int>(precision));
}

std::string judging::sentence_of(const Explanation& explanation) {
  return concat(kCauses.at(static_cast<int>(explanation.cause)).meaning,
                explanation.detail.empty() ? "" : concat(" (", explanation.detail, ')'), '.');
}

std::string Report::text() const {
  std::vector<std::string> tallies;
  std::int64_t total = 0;
  for (int of = kVerdictCount - 1; of >= 0; --of) {
    if (counts[of] > 0) tallies.push_back(concat(counts[of], ' ', kVerdictNames[of]));
    total += counts[of];
  }
  const std::string_view meaning = printed && verdict == Verdict::identical
                                       ? "equal to ours at the printed precision"
                                       : kVerdictMeanings[static_cast<int>(verdict)];
  std::string text = concat(operation, ": ", name_of(verdict), " (", meaning, ") under rules \"",
                            name_of(rules), "\".\n", total, total == 1 ? " result" : " results",
                            total == 0 ? "" : ": ", join(tallies, ", "), '.');
  for (std::size_t i = 0; i < causes.size() && i < explanations.size(); ++i)
    text += concat("\nCause ", name_of(causes[i]), ": ", explanations[i]);
  if (!ok() && causes.empty()) text += "\nNo known kind of fault explains it.";
  for (std::size_t i = 0; i < std::min(findings.size(), judging::kPlacesInText); ++i) {
    const Finding& finding = findings[i];
    text += concat("\n  ", name_of(finding.verdict),
                   finding.position.empty() ? "" : concat(" at ", finding.position), ": ",
                   finding.detail, '.');
  }
  for (const std::string& note : notes) text += concat('\n', note);
  return text;
}

}  // namespace samebits
