// Decides whether each entry of a sort, of a selection from one, or of a running extreme is legal.

#include <stdexcept>
#include <unordered_map>
#include <unordered_set>

#include "judge/order/picking.hpp"
#include "samebits/sort.hpp"

namespace samebits::judging {
namespace {

class SortExaminer : public PickingExaminer {
 public:
  explicit SortExaminer(const Trial& trial) : PickingExaminer(trial, Order::ascending) {
    const JudgeOptions& options = trial.options;
    // Only ONNX promises the lower index first, and only for top-k.
    ties_bind_ =
        !trial.has_rounded_inputs() &&
        options.stable.value_or(options.rules == Rules::onnx && trial.form() == Form::topk);
    const Selected found = our_entries();
    const bool reduces = trial.operation.reduces();
    expect({.values = found.values, .indices = found.indices},
           reduces ? std::optional(reduced_shape(trial.x().shape(), axes(), true)) : std::nullopt);
    if (!reduces) along_ = ResultAxis::of(shape(), trial.one_axis());
  }

  [[nodiscard]] std::int64_t row_of(std::int64_t result) const override {
    return along_.row_of(result);
  }

  // An entry's legality depends on the others of its row, so a row is judged whole.
  Assessment assess(std::int64_t result) override {
    if (flaws_.empty()) {
      flaws_.resize(results());
      judged_.resize(rows().count);
    }
    const std::int64_t row = row_of(result);
    if (!judged_[row]) judge_row(row);
    judged_[row] = true;
    if (flaws_[result] == Flaw::none) return {};
    const Assessment assessment = assessment_of(flaws_[result], ties_bind_);
    return assessment.flaw == Flaw::broken_tie && !assessment.fails() ? Assessment{Verdict::valid}
                                                                      : assessment;
  }

  std::string describe(std::int64_t result, const Assessment& assessment) override {
    return compare(
        row_of(result), their_answer(result), answer_in(ours(), result), assessment.flaw,
        trial().form() == Form::running ? "is not the extreme so far" : "does not belong here");
  }

 private:
  [[nodiscard]] Selected our_entries() const {
    const Tensor& x = trial().x();
    const JudgeOptions& options = trial().options;
    const auto any_axis = trial().axis().all() ? std::nullopt : std::optional(trial().one_axis());
    static_assert(count_forms(Family::sort) == 6, "each form needs a case below");
    switch (trial().form()) {
      case Form::kthvalue:
        return kthvalue(x, *options.k, {.axis = any_axis});
      case Form::median:
        return median_low(x, {.axis = any_axis});
      case Form::running:
        return (trial().operation.reversed ? cummin : cummax)(x, {.axis = *any_axis});
      case Form::topk:
        return topk(x, *options.k, {.axis = *any_axis, .largest = options.largest.value_or(true)});
      case Form::sort:
      case Form::argsort:
        return topk(x, length(),
                    {.axis = *any_axis, .largest = options.descending.value_or(false)});
      default:
        throw std::logic_error("the operation is not a sort");
    }
  }

  void judge_row(std::int64_t row) {
    const std::int64_t first = along_.first_of(row);
    const bool running = trial().form() == Form::running;
    const bool any_order = !trial().options.sorted.value_or(true);
    std::unordered_set<std::int64_t> free_indices;
    std::unordered_map<std::int64_t, std::int64_t> free_keys;
    std::vector<std::int64_t> others;
    for (std::int64_t i = 0, result = first; i < along_.size; ++i, result += along_.stride) {
      const Answer due = answer_in(ours(), result);
      if (is_ours(their_answer(result), due)) {
        if (!running) take(*due.index);
        continue;
      }
      others.push_back(result);
      if (!any_order) continue;
      free_indices.insert(*due.index);
      ++free_keys[key_of(*due.value)];
    }

    const bool open = !others.empty() && trial().options.rules == Rules::onnx && has_nan(row);
    const auto flaw_of = [&](std::int64_t result) {
      const Answer answer = their_answer(result);
      const Answer due = answer_in(ours(), result);
      if (answer.index && in_range(*answer.index) && !running && !take(*answer.index))
        return Flaw::duplicate;
      if (const Flaw flaw = inconsistency(row, answer); flaw != Flaw::none) return flaw;
      if (open) return Flaw::undefined;
      const std::int64_t key = picked_key(row, answer);
      if (any_order) {
        if (--free_keys[key] < 0 && !stands_for_one_of(answer, free_keys)) return Flaw::loser;
        return !answer.index || free_indices.contains(*answer.index) ? Flaw::moved
                                                                     : Flaw::broken_tie;
      }
      if (key != key_of(*due.value) || (running && answer.index > along_.position_of(result)))
        return Flaw::loser;
      return answer.index && answer.index != due.index ? Flaw::broken_tie : Flaw::other_bits;
    };
    // Of two entries with one index, the one that is out of place is the duplicate.
    std::stable_partition(others.begin(), others.end(), [&](std::int64_t result) {
      const Answer answer = their_answer(result);
      return inconsistency(row, answer) == Flaw::none &&
             picked_key(row, answer) == key_of(bits_at(*ours().values, result));
    });
    for (const std::int64_t result : others) flaws_[result] = flaw_of(result);
    for (const std::int64_t index : taken_list_) taken_[index] = false;
    taken_list_.clear();
  }

  /// Uses up a free key whose element prints as the answer's value does.
  bool stands_for_one_of(const Answer& answer,
                         std::unordered_map<std::int64_t, std::int64_t>& free_keys) const {
    if (answer.index || (!trial().printing && !trial().has_rounded_inputs())) return false;
    for (auto& [key, left] : free_keys) {
      const std::uint64_t bits =
          visit_reader(codec(), [&, key = key]<class Reader>() -> std::uint64_t {
            using Key = typename Reader::Key;
            return static_cast<std::make_unsigned_t<Key>>(
                Reader::element_of(static_cast<Key>(key), codec()));
          });
      if (left <= 0 || !prints_like(*answer.value, bits)) continue;
      --left;
      return true;
    }
    return false;
  }

  /// Marks an index as taken, and returns false if it already was.
  bool take(std::int64_t index) {
    if (along_.size == 1) return true;
    taken_.resize(length());
    if (taken_[index]) return false;
    taken_[index] = true;
    taken_list_.push_back(index);
    return true;
  }

  bool ties_bind_ = false;
  ResultAxis along_;
  std::vector<Flaw> flaws_;
  std::vector<bool> judged_;
  std::vector<bool> taken_;
  std::vector<std::int64_t> taken_list_;
};

}  // namespace

std::unique_ptr<Examiner> examine_sort(const Trial& trial) {
  return std::make_unique<SortExaminer>(trial);
}

}  // namespace samebits::judging
