// Whether one answer for one row is legal.

#include <algorithm>

#include "judge/selection.hpp"

namespace samebits {
namespace {

/// The better of two readings of the rules decides; a later Flaw is the nearer miss.
Flaw milder(Flaw a, Flaw b) {
  return a == Flaw::none || b == Flaw::none ? Flaw::none : std::max(a, b);
}

/// Against the winner `best`. A unique key is a NaN that equals no other.
Flaw mode_flaw(const std::vector<std::int64_t>& keys, std::int64_t key, const Tally& best,
               bool key_is_unique, const Answer& answer, const TieRules& ties) {
  const std::int64_t occurrences = std::count(keys.begin(), keys.end(), key);
  const std::int64_t count = key_is_unique ? std::min<std::int64_t>(occurrences, 1) : occurrences;
  if (count != best.count) return Flaw::loser;
  if (answer.count && *answer.count != count) return Flaw::miscounted;
  if (ties.mode_ties && key != best.key) return Flaw::broken_tie;
  if (!ties.occurrence_binds || !answer.index || key_is_unique) return Flaw::none;
  const auto at = keys.begin() + *answer.index;
  const std::int64_t beyond = answer.occurrence == Occurrence::first
                                  ? std::count(keys.begin(), at, key)
                                  : std::count(at + 1, keys.end(), key);
  return beyond == 0 ? Flaw::none : Flaw::broken_tie;
}

/// No library documents whether NaNs count as one value, so either reading is legal.
Flaw mode_flaw(const Selection& selection, std::int64_t row, std::int64_t key, const Answer& answer,
               const TieRules& ties) {
  const std::vector<std::int64_t> keys = selection.keys(row);
  const Tally ours{selection.ours(row).key, selection.our_count(row)};
  const Flaw as_one = mode_flaw(keys, key, ours, false, answer, ties);
  const std::int64_t top = *std::max_element(keys.begin(), keys.end());
  if (as_one == Flaw::none || !selection.is_nan(top)) return as_one;

  const ModeTies rule = ties.mode_ties.value_or(ModeTies::smallest);
  std::vector<std::int64_t> numbers = keys;
  std::erase(numbers, top);
  Tally best{top, 1};
  if (!numbers.empty()) {
    const Mode of_numbers = mode(numbers, {.ties = rule});
    best.merge({*of_numbers.values.data<std::int64_t>(), *of_numbers.counts.data<std::int64_t>()},
               rule);
  }
  return milder(as_one, mode_flaw(keys, key, best, key == top, answer, ties));
}

Flaw extreme_flaw(const Selection& selection, std::int64_t row, std::int64_t key,
                  const Answer& answer, const TieRules& ties) {
  const Extreme ours = selection.ours(row);
  if (ties.rules == Rules::onnx && selection.is_nan(ours.key)) {
    // ONNX says nothing of NaN, so any element of the row will do.
    if (answer.index) return Flaw::none;
    const std::vector<std::int64_t> keys = selection.keys(row);
    return std::find(keys.begin(), keys.end(), key) == keys.end() ? Flaw::loser : Flaw::none;
  }
  if (key != ours.key) return Flaw::loser;
  const std::int64_t due = answer.occurrence == Occurrence::first ? ours.first : ours.last;
  return ties.occurrence_binds && answer.index && *answer.index != due ? Flaw::broken_tie
                                                                       : Flaw::none;
}

}  // namespace

Answer our_answer(const Selection& selection, std::int64_t row, const Answer& answer) {
  const Extreme ours = selection.ours(row);
  const std::int64_t index = answer.occurrence == Occurrence::first ? ours.first : ours.last;
  Answer same_parts = answer;
  if (answer.value) same_parts.value = selection.element(row, index);
  if (answer.index) same_parts.index = index;
  if (answer.count) same_parts.count = selection.our_count(row);
  return same_parts;
}

Assessment assess(const Selection& selection, std::int64_t row, const Answer& answer,
                  const TieRules& ties) {
  const Answer ours = our_answer(selection, row, answer);
  const bool same_key =
      !answer.value || selection.key_of(*answer.value) == selection.key_of(*ours.value);
  const bool same_place = same_key && answer.index == ours.index && answer.count == ours.count;
  if (same_place &&
      (answer.value == ours.value || selection.is_nan(selection.key_of(*answer.value)))) {
    return {Verdict::identical};
  }
  if (answer.index && (*answer.index < 0 || *answer.index >= selection.rows().length)) {
    return {Verdict::wrong, Flaw::out_of_range};
  }
  const std::int64_t key =
      selection.key_of(answer.index ? selection.element(row, *answer.index) : *answer.value);
  if (answer.value && selection.key_of(*answer.value) != key)
    return {Verdict::wrong, Flaw::mismatch};

  const Flaw flaw = selection.is_mode() ? mode_flaw(selection, row, key, answer, ties)
                                        : extreme_flaw(selection, row, key, answer, ties);
  if (flaw != Flaw::none) return {Verdict::wrong, flaw};
  if (ties.rules != Rules::samebits) return {Verdict::valid};
  return {Verdict::wrong, same_place ? Flaw::other_zero : Flaw::broken_tie};
}

}  // namespace samebits
