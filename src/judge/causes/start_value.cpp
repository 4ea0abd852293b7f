#include <cstring>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "judge/causes/causes.hpp"

namespace samebits::judging {
namespace {

/// Zero, and the limits that get mistaken for the lowest or the highest value.
std::vector<Wide> usual_starts(DType dtype) {
  if (!is_real_floating(dtype)) return {0, -1, INT32_MAX, INT32_MIN};
  const Grid grid = Grid::of(dtype);
  return {0,
          grid.least_normal(),
          grid.largest(),
          -grid.largest(),
          Grid::of(DType::float32).least_normal(),
          Grid::of(DType::float32).largest(),
          -Grid::of(DType::float32).largest()};
}

/// Fits if the failures are just the results that never beat some start value, and each is that
/// value or index 0.
Explanation beaten_by_start(const Casebook& casebook) {
  const Trial& trial = casebook.trial();
  Examiner& examiner = casebook.examiner();
  const DType type = trial.x().dtype();
  const bool wants_largest =
      trial.form() == Form::topk ? trial.options.largest.value_or(true) : !trial.operation.reversed;
  const auto value_in = [&](const Tensor& values, std::int64_t result) {
    return value_of(bits_at(values, result), type);
  };
  std::vector<Wide> starts = usual_starts(type);
  if (trial.got.values && casebook.failures() >= 3)
    starts.push_back(value_in(*trial.got.values, casebook.failed()[0]));
  for (const Wide start : starts) {
    const double share = casebook.share_fitting([&](std::int64_t result) {
      const Wide ours = value_in(*examiner.ours().values, result);
      const Assessment assessment = examiner.assess(result);
      if (!(wants_largest ? ours < start : ours > start)) return !assessment.fails();
      if (assessment.flaw == Flaw::broken_tie) return false;
      // A limit may have been typed with just three digits, which is within 1/200 of it.
      const bool is_limit =
          is_floating(type) && (std::abs(start) < 1e-30 || std::abs(start) > 1e30);
      // A start that beats everything gives index 0, and so do many other faults.
      const bool beats_all = std::abs(start) > 1e9 && (start > 0) == wants_largest;
      if (!trial.got.values && beats_all && casebook.evidence_bits() < 4) return false;
      if (trial.got.values)
        return std::abs(value_in(*trial.got.values, result) - start) <=
               (is_limit ? std::abs(start) / 200 : 0) +
                   printed_radius(trial.printing, static_cast<double>(start));
      return load_as<std::int64_t>(
                 (trial.got.indices ? trial.got.indices : trial.got.last_indices)->bytes(),
                 result) == 0;
    });
    if (share > 0)
      return {
          share, concat("it is ", format_number(static_cast<double>(start))),
          trial.got.values || casebook.evidence_bits() >= 4 ? Support::replay : Support::signature};
  }
  return {};
}

/// Whether only rows of infinities fail, which no start value loses to. A wild index there is the
/// starting one rather than that of padding.
bool from_lowest(const Casebook& casebook) {
  return casebook.share_of_failures([&](std::int64_t result) {
    return std::isinf(value_at(*casebook.examiner().ours().values, result));
  }) > 0;
}

/// Does what `Casebook::replay` does, for an operation whose results grow with its padded input.
double replay_head(const Casebook& casebook, Trial padded, int axis) {
  const Tensor theirs = *std::exchange(padded.got.values, std::nullopt);
  const Tensor grown = *examine(padded)->ours().values;
  copy_into(head_of(grown, axis, theirs.shape()[axis]), theirs);
  padded.got.values = grown;
  const std::unique_ptr<Examiner> again = examine(padded);
  const Extents places = extents_of(head_of(grown, axis, theirs.shape()[axis]));
  return casebook.share_fitting(
      [&](std::int64_t result) { return !again->assess(offset_at(places, result)).fails(); });
}

/// The results are right for the rows filled up with zeros to a whole number of vectors or blocks.
Explanation zeros_joined(const Casebook& casebook) {
  const Trial& trial = casebook.trial();
  const bool flat = trial.axis().all();
  if (!casebook.can_replay() || trial.x().rank() == 0 || (!flat && trial.axis().list().size() != 1))
    return {};
  const Tensor x = flat ? reshaped(trial.x(), {trial.x().size()}) : trial.x();
  const int axis = flat ? 0 : resolve_axis(trial.one_axis(), x.rank());
  const std::int64_t length = x.shape()[axis];
  std::int64_t tried = length;
  for (std::int64_t block = 2; block <= 1024; block *= 2) {
    Shape shape = x.shape();
    shape[axis] = round_up(length, block);
    if (std::exchange(tried, shape[axis]) == shape[axis] || element_count(shape) > (1 << 27))
      continue;
    Trial changed = trial;
    if (trial.operation.is_full_sort()) {
      // Only the first entries of the longer sort are kept.
      changed.operation = find_operation("topk");
      changed.options.k = length;
      changed.options.largest = trial.options.descending.value_or(false);
    }
    const Tensor padded = changed.inputs[0].array = Tensor(x.dtype(), shape);
    std::memset(padded.mutable_bytes(), 0, padded.size() * size_of(x.dtype()));
    copy_into(head_of(padded, axis, length), x);
    if (const double share = trial.operation.is_softmax() ? replay_head(casebook, changed, axis)
                                                          : casebook.replay(changed);
        share > 0)
      return {share, concat("zeros fill each row up to ", shape[axis]),
              casebook.support_of_replay()};
  }
  return {};
}

/// Each total has some terms too many: its first once more, or squared deviations of zeros.
Explanation extra_terms(const Casebook& casebook) {
  SumExaminer& examiner = *casebook.summing();
  if (casebook.floating() == nullptr || examiner.length() == 0 || casebook.evidence_bits() < 8)
    return {};
  const auto replay = [&](const auto& extra_of) {
    // Failures that are barely such would match by chance.
    bool tells = false;
    const double share = casebook.share_fitting([&](std::int64_t result) {
      const Expectation due = examiner.expectation(result, 0);
      const double value = value_at(*examiner.got().values, result);
      const Wide total = examiner.total_for(due.exact) + extra_of(result);
      const double allowed =
          examiner.tolerance(due, value) + 8 * examiner.accumulator().unit() * std::abs(value);
      const bool fits = std::abs(examiner.finish(total) - value) <= allowed;
      tells = tells || (fits && std::abs(value - due.exact) >
                                    (casebook.failures() >= 8 ? 1.5 : 6) * allowed);
      return fits;
    });
    return tells ? share : 0;
  };
  const auto first_of = [](const Series& terms) { return totals_of(terms.head(1)).sum; };
  // A running sum would show it at once, before its rounding could hide so little.
  const bool starts_right = casebook.trial().form() == Form::cumsum &&
                            !examiner.assess(0).fails() && first_of(examiner.terms(0, 0)) != 0;
  if (const double share =
          replay([&](std::int64_t result) { return first_of(examiner.terms(result, 0)); });
      share > 0 && !starts_right)
    return {share, "the first term counts twice"};
  for (std::int64_t block = 2; block <= 1024 && casebook.operation().is_spread(); block *= 2) {
    const std::int64_t zeros = round_up(examiner.length(), block) - examiner.length();
    const double share = zeros == 0 ? 0 : replay([&](std::int64_t result) {
      const Wide mean = totals_of(examiner.elements(result, 0)).sum / examiner.length();
      return zeros * mean * mean;
    });
    if (share > 0) return {share, concat(zeros, " zeros deviate from the mean too")};
  }
  return {};
}

/// Every total is off by the same amount.
Explanation constant_offset(const Casebook& casebook) {
  SumExaminer& examiner = *casebook.summing();
  const auto offset_of = [&](std::int64_t result) -> std::pair<Wide, Wide> {
    const Tensor& values = *examiner.got().values;
    if (!is_floating(examiner.type()))
      return {static_cast<std::int64_t>(bits_at(values, result) -
                                        bits_at(*examiner.ours().values, result)),
              0};
    const Expectation due = examiner.expectation(result, 0);
    const double value = value_at(values, result);
    const Wide total = examiner.total_for(value);
    const Wide offset = total - examiner.total_for(due.exact);
    const Wide adding =
        examiner.accumulator().unit() * std::abs(offset) * static_cast<Wide>(examiner.length());
    return {offset, examiner.total_for(std::abs(value) + examiner.tolerance(due, value)) -
                        std::abs(total) + adding};
  };
  const auto [offset, doubt] = offset_of(casebook.failed()[0]);
  const bool is_one = std::abs(std::abs(offset) - 1) <= doubt && doubt < 1.0 / 256;
  if (!(std::abs(offset) > 8 * doubt) || (!is_one && casebook.distinct_failures() < 3)) return {};
  const double share =
      casebook.share_fitting([&, offset = offset, doubt = doubt](std::int64_t result) {
        const auto [other, other_doubt] = offset_of(result);
        return std::abs(other - offset) <= doubt + other_doubt;
      });
  return {share, concat("each total is off by ", format_number(static_cast<double>(offset))),
          Support::signature};
}

}  // namespace

Explanation start_value(const Casebook& casebook) {
  const Form form = casebook.trial().form();
  Explanation found;
  if (casebook.operation().is_extreme() || form == Form::topk || form == Form::running)
    found = beaten_by_start(casebook);
  const bool pads = casebook.picking() != nullptr
                        ? form != Form::running && !from_lowest(casebook)
                        : form == Form::mean || casebook.operation().is_spread() ||
                              casebook.operation().is_softmax();
  if (found.share == 0 && pads) found = zeros_joined(casebook);
  if (found.share > 0 || casebook.summing() == nullptr) return found;
  found = extra_terms(casebook);
  return found.share > 0 ? found : constant_offset(casebook);
}

}  // namespace samebits::judging
