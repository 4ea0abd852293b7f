#include "core/text.hpp"
#include "judge/causes/causes.hpp"
#include "judge/whole.hpp"
#include "numeric/convert.h"

namespace samebits::judging {
namespace {

/// Integers were added in fewer bits, and wrapped.
Explanation wrapped_total(const Casebook& casebook) {
  SumExaminer& examiner = *casebook.summing();
  for (const DType type :
       {DType::int32, DType::uint32, DType::int16, DType::uint16, DType::int8, DType::uint8}) {
    const double share = casebook.share_fitting([&](std::int64_t result) {
      std::uint64_t total = bits_at(*examiner.ours().values, result);
      if (is_floating(examiner.type()))
        total = std::llrint(totals_of(examiner.terms(result, 0)).sum);
      const Wide due = examiner.finish(value_of(total & sb_mask(real_type(type)), type));
      const std::uint64_t bits = bits_at(*examiner.got().values, result);
      const Wide value =
          value_of(bits, examiner.type() == DType::uint64 ? DType::int64 : examiner.type());
      return std::abs(value - due) <= 0x1p-50 * std::abs(due);
    });
    if (share > 0) return {share, std::string(name_of(type))};
  }
  return {};
}

/// An integer total is the float64 nearest to the right one.
Explanation total_in_float64(const Casebook& casebook) {
  Examiner& examiner = casebook.examiner();
  const Tensor& got = *examiner.got().values;
  if (is_floating(got.dtype())) return {};
  const double share = casebook.share_of_failures([&](std::int64_t result) {
    const std::uint64_t bits = bits_at(got, result);
    const Wide whole = got.dtype() == DType::uint64
                           ? static_cast<Wide>(bits)
                           : static_cast<Wide>(static_cast<std::int64_t>(bits));
    return whole == value_at(*examiner.ours().values, result);
  });
  return {share, "float64"};
}

/// The share of the failures that a declaration would let pass, if it lets the whole pass too.
double passing_with(const Casebook& casebook, std::optional<Precision> JudgeOptions::*option,
                    Precision format) {
  Trial changed = casebook.trial();
  changed.options.*option = format;
  const double share = casebook.replay(changed);
  return share > 0 && !judge_whole(*examine(changed)) ? share : 0;
}

/// The denominator of a softmax is off by no more than a narrower sum would be.
Explanation narrow_denominator(const Casebook& casebook) {
  if (!casebook.can_replay() || casebook.evidence_bits() < 8) return {};
  for (const Precision format : {Precision::float32, Precision::float16, Precision::bfloat16}) {
    if (format != Precision::float32 && name_of(format) != name_of(casebook.trial().x().dtype()))
      continue;
    if (const double share = passing_with(casebook, &JudgeOptions::accumulate, format); share > 0)
      return {share, std::string(name_of(format)), Support::signature};
  }
  return {};
}

}  // namespace

Explanation narrow_accumulator(const Casebook& casebook) {
  if (casebook.operation().is_softmax()) return narrow_denominator(casebook);
  SumExaminer* examiner = casebook.summing();
  if (examiner == nullptr || !casebook.can_replay()) return {};
  if (examiner->length() < 2 && casebook.trial().form() != Form::index_add) return {};
  if (!is_floating(casebook.trial().x().dtype())) {
    if (Explanation found = wrapped_total(casebook); found.share > 0) return found;
    if (Explanation found = total_in_float64(casebook); found.share > 0) return found;
  }
  const bool floating = is_floating(examiner->type());
  Explanation likely;
  for (const Precision format :
       narrower_than(floating ? examiner->accumulator() : Grid::of(DType::float64))) {
    const Grid grid = Grid::of(format);
    const std::string name(name_of(format));
    if (format == Precision::tf32) continue;
    // It is a sign of this format if each total fits it, though the result has room for more
    // digits.
    const bool has_room = !floating || examiner->grid().digits > grid.digits + 8;
    const bool fits = has_room && casebook.share_of_failures([&](std::int64_t result) {
      const double value = value_at(*examiner->got().values, result);
      const auto total = static_cast<double>(examiner->total_for(value));
      const double slack = floating ? 8 * examiner->grid().unit() * std::abs(total) : 0;
      return grid.round(value) == value || std::abs(grid.round(total) - total) <= slack;
    }) > 0;
    const bool is_own = floating && examiner->grid().digits == grid.digits;
    if (!fits && has_room) continue;
    if (const double share = replay_additions(casebook, grid, &Grid::round); share > 0)
      return {.share = share,
              .detail = name,
              .support = casebook.support_of_replay(),
              .is_usual = is_own};

    // Atomics add in the result's own type, in an order that cannot be replayed.
    const bool is_atomic = is_own && casebook.trial().form() == Form::index_add &&
                           casebook.failures() + casebook.count(Verdict::rounding) > 1;
    const bool enough = fits ? casebook.evidence_bits() >= 8
                             : is_atomic || (is_own && casebook.distinct_failures() >= 3);
    if (!floating || !enough || likely.share > 0) continue;
    if (!is_atomic)
      likely = {passing_with(casebook, &JudgeOptions::partials, format),
                concat(name, ", perhaps only for a few partial sums"), Support::signature};
    if (likely.share == 0)
      likely = {.share = passing_with(casebook, &JudgeOptions::accumulate, format),
                .detail = name,
                .support = Support::signature,
                .is_usual = is_atomic};
  }
  return likely;
}

}  // namespace samebits::judging
