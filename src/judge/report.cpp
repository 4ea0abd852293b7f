// A report in words.

#include <charconv>

#include "core/text.hpp"
#include "core/visit.hpp"
#include "judge/names.hpp"
#include "judge/scoreboard.hpp"
#include "numeric/element.hpp"

namespace samebits {
namespace {

struct CauseText {
  std::string_view name;
  std::string_view meaning;
};

constexpr std::array<CauseText, 9> kCauses = {{
    {"index_overflow", "the right index wrapped in 32 bits"},
    {"index_offset", "indices count from the wrong start: a row, a chunk or the whole array"},
    {"index_out_of_range",
     "an index lies outside the axis, as when a starting index is never replaced"},
    {"index_value_mismatch", "an index does not point at the value returned with it"},
    {"tie_rule", "a true tie was broken against the rule in force"},
    {"nan_dropped", "a NaN was skipped or ranked below a number"},
    {"flush_to_zero", "subnormal inputs were read as zero"},
    {"start_value", "the search began from a value that beats the data, or padding took part"},
    {"tail_skipped", "the elements after the last full vector or block were never read"},
}};

constexpr std::array<std::string_view, kVerdictCount> kVerdictMeanings = {
    "the same bits as ours", "another legal choice, not a fault", "within honest rounding",
    "far beyond honest rounding", "not a legal result"};

}  // namespace

std::string_view name_of(Verdict verdict) { return kVerdictNames.at(static_cast<int>(verdict)); }
std::string_view name_of(Rules rules) { return kRulesNames.at(static_cast<int>(rules)); }
std::string_view name_of(Cause cause) { return kCauses.at(static_cast<int>(cause)).name; }

std::string format_element(DType dtype, std::uint64_t bits) {
  if (dtype == DType::boolean) return bits != 0 ? "true" : "false";
  if (is_signed_integer(dtype)) {
    return visit_width(size_of(dtype),
                       [&]<class T>() { return std::to_string(static_cast<T>(bits)); });
  }
  if (is_integer(dtype)) return std::to_string(bits);
  const double value = sb_to_double(bits, real_type(dtype));
  std::array<char, 32> digits = {};
  char* const first = digits.data();
  char* const last = first + digits.size();
  if (dtype == DType::float64) return {first, std::to_chars(first, last, value).ptr};
  if (dtype == DType::float32)
    return {first, std::to_chars(first, last, static_cast<float>(value)).ptr};
  return {first, std::to_chars(first, last, value, std::chars_format::general, 5).ptr};
}

std::string Report::text() const {
  std::vector<std::string> tallies;
  std::int64_t total = 0;
  for (int of = kVerdictCount - 1; of >= 0; --of) {
    if (counts[of] > 0) tallies.push_back(concat(counts[of], ' ', kVerdictNames[of]));
    total += counts[of];
  }
  std::string text =
      concat(operation, ": ", name_of(verdict), " (", kVerdictMeanings[static_cast<int>(verdict)],
             ") under rules \"", name_of(rules), "\".\n", total,
             total == 1 ? " result" : " results", total == 0 ? "" : ": ", join(tallies, ", "), '.');
  for (const Cause cause : causes) {
    text +=
        concat("\nCause: ", name_of(cause), ": ", kCauses[static_cast<int>(cause)].meaning, '.');
  }
  if (!ok() && causes.empty()) text += "\nNo known kind of fault explains it.";
  for (const Finding& finding : findings) {
    text += concat("\n  ", name_of(finding.verdict),
                   finding.position.empty() ? "" : concat(" at ", finding.position), ": ",
                   finding.detail, '.');
  }
  return text;
}

}  // namespace samebits
