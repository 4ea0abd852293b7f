// Decides whether the answer for one row is a legal extreme or mode.

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "judge/order/picking.hpp"
#include "ops/select/backends.hpp"

namespace samebits::judging {
namespace {

/// The better of two readings of the rules decides.
Flaw milder(Flaw a, Flaw b) {
  return a == Flaw::none || b == Flaw::none ? Flaw::none : std::max(a, b);
}

class SelectionExaminer : public PickingExaminer {
 public:
  explicit SelectionExaminer(const Trial& trial)
      : PickingExaminer(trial,
                        trial.operation.reversed ? Order::numbers_reversed : Order::ascending),
        options_(this->trial().options),
        is_mode_(trial.form() == Form::mode),
        occurrence_(is_mode_ ? options_.index.value_or(Occurrence::last)
                             : options_.ties.value_or(Occurrence::first)) {
    require_elements(rows(), trial.x().shape());
    if (!trial.has_rounded_inputs()) {
      // PyTorch, NumPy and ONNX all promise the first extreme, and none promises a tie of mode.
      occurrence_binds_ = (!is_mode_ && options_.rules != Rules::any) || options_.ties ||
                          options_.index || trial.form() == Form::first_last;
      mode_ties_ = options_.mode_ties;
    }
    expect(is_mode_ ? our_modes() : our_extremes(), reduced_shape(trial.x().shape(), axes(), true));
  }

  Assessment assess(std::int64_t row) override { return worst_of(row).assessment; }

  std::string describe(std::int64_t row, const Assessment& assessment) override {
    const Judged worst = worst_of(row);
    return compare(row, worst.answer, worst.ours, assessment.flaw,
                   is_mode_ ? concat("is not among the most frequent, which occur ",
                                     *worst.ours.count, " times")
                            : "is not the extreme");
  }

 private:
  struct Judged {
    Answer answer;
    Answer ours;
    Assessment assessment = {};
  };

  [[nodiscard]] Outputs our_modes() const {
    const Axes axis = trial().axis();
    const Mode found =
        mode(trial().x(), {.axis = axis.all() ? std::nullopt : std::optional(axis.list()[0]),
                           .ties = options_.mode_ties.value_or(ModeTies::smallest),
                           .index = occurrence_});
    return {.values = found.values, .indices = found.indices, .counts = found.counts};
  }

  [[nodiscard]] Outputs our_extremes() const {
    const Shape shape = reduced_shape(trial().x().shape(), axes(), false);
    const Tensor values(trial().x().dtype(), shape);
    const Tensor first(DType::int64, shape);
    const Tensor last(DType::int64, shape);
    // This runs the task itself, because argmax_first_last takes no list of axes.
    if (rows().count > 0) {
      run_on_cpu(ExtremeTask{trial().x(), rows(), codec(), memory_of(first), memory_of(last),
                             memory_of(values)},
                 isa_of(Device()));
    }
    return {.values = values,
            .indices = occurrence_ == Occurrence::first ? first : last,
            .last_indices = last};
  }

  /// Judges a row's answer. Where there are a first and a last index, the worse one counts.
  [[nodiscard]] Judged worst_of(std::int64_t row) const {
    Judged judged{their_answer(row), answer_in(ours(), row)};
    if (is_mode_ && !judged.answer.index && judged.answer.value != judged.ours.value)
      judged.answer.value = likeliest_element(row, *judged.answer.value);
    if (judged.answer.value || judged.answer.index) judged.assessment = assess_answer(row, judged);
    if (!got().last_indices) return judged;
    Judged last{{std::nullopt, load_as<std::int64_t>(got().last_indices->bytes(), row)},
                {judged.ours.value, load_as<std::int64_t>(ours().last_indices->bytes(), row)}};
    last.assessment = assess_answer(row, last);
    return last.assessment.verdict > judged.assessment.verdict ? last : judged;
  }

  /// The most frequent element that a printed value could stand for.
  [[nodiscard]] std::uint64_t likeliest_element(std::int64_t row, std::uint64_t value) const {
    if (!trial().printing && !trial().has_rounded_inputs()) return value;
    std::map<std::int64_t, std::int64_t> counts;
    std::uint64_t likeliest = value;
    std::int64_t most = 0;
    for (std::int64_t i = 0; i < length(); ++i) {
      const std::uint64_t bits = element(row, i);
      if (!prints_like(value, bits) || ++counts[key_of(bits)] <= most) continue;
      ++most;
      likeliest = bits;
    }
    return likeliest;
  }

  [[nodiscard]] Assessment assess_answer(std::int64_t row, const Judged& judged) const {
    const Answer& answer = judged.answer;
    if (is_ours(answer, judged.ours)) return {};
    Flaw flaw = inconsistency(row, answer);
    if (flaw == Flaw::none)
      flaw =
          is_mode_ ? mode_flaw(row, answer, judged.ours) : extreme_flaw(row, answer, judged.ours);
    if (flaw != Flaw::none) return assessment_of(flaw, true);
    const bool same_place = picked_key(row, answer) == key_of(*judged.ours.value) &&
                            (!answer.index || answer.index == judged.ours.index);
    return {Verdict::valid, same_place ? Flaw::other_bits : Flaw::none};
  }

  [[nodiscard]] Flaw extreme_flaw(std::int64_t row, const Answer& answer,
                                  const Answer& ours) const {
    const std::int64_t key = picked_key(row, answer);
    if (options_.rules == Rules::onnx && is_nan(key_of(*ours.value))) {
      // ONNX says nothing of NaN, so any element of the row will do.
      if (answer.index) return Flaw::undefined;
      const std::vector<std::int64_t> all = keys(row);
      return std::find(all.begin(), all.end(), key) == all.end() ? Flaw::loser : Flaw::undefined;
    }
    if (key != key_of(*ours.value)) return Flaw::loser;
    return occurrence_binds_ && answer.index && answer.index != ours.index ? Flaw::broken_tie
                                                                           : Flaw::none;
  }

  /// Compares an answer with the winner `best`. A unique key is a NaN that equals no other.
  [[nodiscard]] Flaw flaw_against(const Tally& best, const std::vector<std::int64_t>& all,
                                  std::int64_t key, bool key_is_unique,
                                  const Answer& answer) const {
    const std::int64_t occurrences = std::count(all.begin(), all.end(), key);
    const std::int64_t count = key_is_unique ? std::min<std::int64_t>(occurrences, 1) : occurrences;
    if (count != best.count) return Flaw::loser;
    if (answer.count && *answer.count != count) return Flaw::miscounted;
    if (mode_ties_ && key != best.key) return Flaw::broken_tie;
    if (!occurrence_binds_ || !answer.index || key_is_unique) return Flaw::none;
    const auto at = all.begin() + *answer.index;
    const std::int64_t beyond = occurrence_ == Occurrence::first
                                    ? std::count(all.begin(), at, key)
                                    : std::count(at + 1, all.end(), key);
    return beyond == 0 ? Flaw::none : Flaw::broken_tie;
  }

  /// No library documents whether NaNs count as one value, so either reading is legal.
  [[nodiscard]] Flaw mode_flaw(std::int64_t row, const Answer& answer, const Answer& ours) const {
    const std::vector<std::int64_t> all = keys(row);
    const std::int64_t key = picked_key(row, answer);
    const Flaw as_one = flaw_against({key_of(*ours.value), *ours.count}, all, key, false, answer);
    const std::int64_t top = *std::max_element(all.begin(), all.end());
    if (as_one == Flaw::none || !is_nan(top)) return as_one;

    const ModeTies rule = mode_ties_.value_or(ModeTies::smallest);
    std::vector<std::int64_t> numbers = all;
    std::erase(numbers, top);
    Tally best{top, 1};
    if (!numbers.empty()) {
      const Mode of_numbers = mode(numbers, {.ties = rule});
      best.merge({*of_numbers.values.data<std::int64_t>(), *of_numbers.counts.data<std::int64_t>()},
                 rule);
    }
    return milder(as_one, flaw_against(best, all, key, key == top, answer));
  }

  const JudgeOptions& options_;
  bool is_mode_;
  /// The occurrence that our own operation names.
  Occurrence occurrence_;
  bool occurrence_binds_ = false;
  std::optional<ModeTies> mode_ties_;
};

}  // namespace

std::unique_ptr<Examiner> examine_selection(const Trial& trial) {
  return std::make_unique<SelectionExaminer>(trial);
}

}  // namespace samebits::judging
