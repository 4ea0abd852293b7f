#include "judge/causes/causes.hpp"

namespace samebits::judging {
namespace {

template <Flaw kFlaw>
Explanation symptom(const Casebook& casebook) {
  return {.share = casebook.share_with(kFlaw), .support = Support::symptom};
}

/// The bounds have worked out which steps of a usual formula leave the range.
Explanation intermediate_overflow(const Casebook& casebook) {
  const double share = casebook.share_with(Flaw::left_range);
  return {share >= 0.5 ? share : 0};
}

// Of two that explain as much, the earlier is the plainer account.
constexpr std::array<std::pair<Cause, Explanation (*)(const Casebook&)>, 23> kUnits = {{
    {Cause::index_overflow, index_overflow},
    {Cause::index_offset, index_offset},
    {Cause::nan_dropped, nan_dropped},
    {Cause::flush_to_zero, flush_to_zero},
    {Cause::conjugated, conjugated},
    {Cause::intermediate_overflow, intermediate_overflow},
    {Cause::index_out_of_range, symptom<Flaw::out_of_range>},
    {Cause::start_value, start_value},
    {Cause::tail_skipped, tail_skipped},
    {Cause::terms_skipped, terms_skipped},
    {Cause::strides_ignored, strides_ignored},
    {Cause::dtype_reinterpreted, dtype_reinterpreted},
    {Cause::wrong_scale, wrong_scale},
    {Cause::cancellation, cancellation},
    {Cause::rounding_mode, rounding_mode},
    {Cause::fast_maths, fast_maths},
    {Cause::narrow_accumulator, narrow_accumulator},
    {Cause::unwritten_output, unwritten_output},
    {Cause::narrow_operands, narrow_operands},
    {Cause::bit_flip, bit_flip},
    {Cause::duplicate_index, symptom<Flaw::duplicate>},
    {Cause::index_value_mismatch, symptom<Flaw::mismatch>},
    {Cause::tie_rule, symptom<Flaw::broken_tie>},
}};

/// Whether a cause would fit a lone failure by chance too often to be named.
bool is_guess(const Casebook& casebook, const Explanation& one) {
  if (casebook.failures() > 1 || one.cause == Cause::bit_flip) return false;
  // An answer at odds with itself has shown what is wrong with it.
  if (casebook.share_with(Flaw::duplicate) + casebook.share_with(Flaw::mismatch) > 0)
    return one.cause == Cause::narrow_operands || one.cause == Cause::tail_skipped ||
           one.cause == Cause::unwritten_output;
  const bool has_sound_neighbours = casebook.examiner().results() >= 8;
  const bool has_16_bits =
      casebook.floating() != nullptr && casebook.floating()->grid().digits < 24;
  switch (one.cause) {
    case Cause::unwritten_output:
    case Cause::cancellation:
      return has_sound_neighbours && one.support == Support::signature;
    case Cause::narrow_accumulator:
      // The sum of a softmax serves its whole row, and some order gives almost any 16 bits.
      return (has_sound_neighbours && casebook.operation().is_softmax()) ||
             (has_16_bits && !one.is_usual);
    case Cause::tail_skipped:
      return casebook.picking() != nullptr
                 ? !casebook.operation().is_extreme() && casebook.examiner().length() < 128
                 : casebook.operation().is_softmax() && has_sound_neighbours;
    case Cause::wrong_scale:
      return has_16_bits && casebook.operation().is_product();
    case Cause::rounding_mode:
      // A neighbour of the right value is too likely a guess with so few digits. But a cast
      // does nothing else that could go wrong.
      return has_16_bits && casebook.operation().form != Form::astype;
    case Cause::intermediate_overflow:
      // Products that underflow can explain a wide band of finite results.
      return has_16_bits && casebook.operation().is_product() &&
             std::isfinite(casebook.examiner().assess(casebook.failed().front()).ratio);
    case Cause::start_value:
      return casebook.picking() != nullptr && !casebook.operation().is_extreme() &&
             casebook.examiner().length() < 128;
    case Cause::dtype_reinterpreted:
      return casebook.picking() != nullptr;
    default:
      return false;
  }
}

}  // namespace

std::vector<Explanation> explain(const Casebook& casebook) {
  const bool only_ours_pass = casebook.trial().options.rules == Rules::samebits;
  const bool other_ties = only_ours_pass && casebook.other_ties() > 0;
  if (casebook.failures() == 0 ? other_ties : casebook.share_with(Flaw::broken_tie) == 1)
    return {{.share = 1, .cause = Cause::tie_rule}};
  if (casebook.failures() == 0) return {};

  std::vector<Explanation> found;
  for (const auto& [cause, unit] : kUnits) {
    Explanation explanation = unit(casebook);
    explanation.cause = cause;
    if (explanation.share > 0 && !is_guess(casebook, explanation)) found.push_back(explanation);
  }
  const auto explains_all = [](const Explanation& one) {
    return one.share >= Casebook::kNearlyAll;
  };
  // One pick in a short row fits many a signature by chance.
  const Support decisive = casebook.picking() != nullptr && casebook.evidence_bits() < 3
                               ? Support::symptom
                               : Support::replay;
  if (std::any_of(found.begin(), found.end(), [&](const Explanation& one) {
        return explains_all(one) && one.support <= decisive;
      }))
    std::erase_if(found, [](const Explanation& one) { return one.support == Support::signature; });
  const auto rank = [](const Explanation& one) {
    return std::tuple(one.share, one.is_usual, one.support != Support::signature);
  };
  std::stable_sort(found.begin(), found.end(),
                   [&](const Explanation& a, const Explanation& b) { return rank(a) > rank(b); });
  return found;
}

std::vector<Precision> narrower_than(const Grid& own) {
  std::vector<Precision> formats = {Precision::float32, Precision::tf32, Precision::float16,
                                    Precision::bfloat16};
  std::erase_if(formats, [&](Precision format) { return Grid::of(format).holds_all_of(own); });
  return formats;
}

}  // namespace samebits::judging
