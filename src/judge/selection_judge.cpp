// Checks the arguments for a selection, judges every row, and asks for the causes.

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "core/visit.hpp"
#include "judge/causes/causes.hpp"
#include "judge/scoreboard.hpp"
#include "numeric/element.hpp"

namespace samebits {
namespace {

using Kind = Selection::Kind;

enum class Form : std::uint8_t { index, first_last, value, mode };

struct Operation {
  std::string_view name;
  Kind kind;
  Form form;
};

constexpr std::array<Operation, 7> kOperations = {{
    {"argmax", Kind::max, Form::index},
    {"argmin", Kind::min, Form::index},
    {"argmax_first_last", Kind::max, Form::first_last},
    {"argmin_first_last", Kind::min, Form::first_last},
    {"max", Kind::max, Form::value},
    {"min", Kind::min, Form::value},
    {"mode", Kind::mode, Form::mode},
}};

void check_options(Form form, const JudgeOptions& options) {
  if (options.ties && form != Form::index)
    throw ValueError("only argmax and argmin take first or last ties");
  if ((options.mode_ties || options.index) && form != Form::mode) {
    throw ValueError("only mode takes an index rule, or smallest or largest ties");
  }
  if (options.axis && !options.axis->all() && options.axis->list().size() != 1 &&
      form != Form::value) {
    throw ValueError(concat("expected one axis, got ", options.axis->list()));
  }
}

/// The outputs under judgement, packed on the host, and read as answers.
class Outputs {
 public:
  Outputs(Form form, const std::vector<std::optional<View>>& given, const Selection& selection) {
    const DType dtype = selection.input().dtype();
    const Shape shape = selection.result_shape(false);
    const auto take = [&](std::size_t slot, const char* name,
                          bool integer) -> std::optional<Tensor> {
      if (slot >= given.size() || !given[slot]) return std::nullopt;
      const View& output = *given[slot];
      if (integer ? !is_integer(output.dtype()) : output.dtype() != dtype) {
        throw TypeError(concat("expected ", name, " of ",
                               integer ? "an integer type" : concat("the input's type, ", dtype),
                               ", got ", output.dtype()));
      }
      const bool lone = output.size() == 1 && selection.rows().count == 1;
      if (!lone && output.shape() != shape && output.shape() != selection.result_shape(true)) {
        throw ValueError(concat("expected ", name, " of shape ", shape,
                                " for this input and axis, got ", output.shape()));
      }
      return to_device(output, Device());
    };
    const std::size_t most = form == Form::index ? 1 : form == Form::mode ? 3 : 2;
    if (given.size() > most)
      throw ValueError(concat("expected at most ", most, " outputs, got ", given.size()));
    if (form == Form::value || form == Form::mode) {
      values_ = take(0, "values", false);
      indices_ = take(1, "indices", true);
      counts_ = take(2, "counts", true);
    } else {
      indices_ = take(0, "indices", true);
      last_indices_ = take(1, "indices", true);
    }
    if (!values_ && !indices_ && !last_indices_)
      throw ValueError("expected an output with values or indices, got neither");
  }

  /// One answer, or two where there are first and last indices.
  void read(std::int64_t row, Occurrence occurrence, std::vector<Answer>& answers) const {
    answers.clear();
    if (values_ || indices_)
      answers.push_back(
          {value_at(row), integer_at(indices_, row), integer_at(counts_, row), occurrence});
    if (last_indices_)
      answers.push_back(
          {std::nullopt, integer_at(last_indices_, row), std::nullopt, Occurrence::last});
  }

 private:
  [[nodiscard]] std::optional<std::uint64_t> value_at(std::int64_t row) const {
    if (!values_) return std::nullopt;
    return load_bits(values_->bytes(), row, size_of(values_->dtype()));
  }

  static std::optional<std::int64_t> integer_at(const std::optional<Tensor>& array,
                                                std::int64_t row) {
    if (!array) return std::nullopt;
    return samebits::integer_at(*array, row);
  }

  std::optional<Tensor> values_;
  std::optional<Tensor> indices_;
  std::optional<Tensor> last_indices_;
  std::optional<Tensor> counts_;
};

std::string describe(const Selection& selection, std::int64_t row, const Answer& answer) {
  const DType dtype = selection.input().dtype();
  std::string text = answer.value ? format_element(dtype, *answer.value) : "";
  if (answer.index) {
    text += concat(answer.value ? " at " : "", "index ", *answer.index);
    if (*answer.index >= 0 && *answer.index < selection.rows().length) {
      const std::uint64_t there = selection.element(row, *answer.index);
      if (there != answer.value)
        text += concat(" (which holds ", format_element(dtype, there), ')');
    }
  }
  return answer.count ? concat(text, ", counted ", *answer.count, " times") : text;
}

std::string reason(const Selection& selection, const Evidence& evidence) {
  switch (evidence.flaw) {
    case Flaw::none:
      return "is a legal choice too";
    case Flaw::out_of_range:
      return concat("is outside 0 to ", selection.rows().length - 1);
    case Flaw::mismatch:
      return "does not agree with itself";
    case Flaw::loser:
      return selection.is_mode() ? concat("is not among the most frequent, which occur ",
                                          selection.our_count(evidence.row), " times")
                                 : "is not the extreme";
    case Flaw::miscounted:
      return "has the wrong count";
    case Flaw::broken_tie:
      return "is a tie that the rule gives to another";
    case Flaw::other_zero:
      return "is equal but has other bits";
  }
  return {};
}

}  // namespace

std::vector<std::string_view> judged_selections() {
  std::vector<std::string_view> names(kOperations.size());
  std::transform(kOperations.begin(), kOperations.end(), names.begin(),
                 [](const Operation& op) { return op.name; });
  return names;
}

std::optional<Report> judge_selection(std::string_view operation, const std::vector<View>& inputs,
                                      const std::vector<std::optional<View>>& outputs,
                                      const JudgeOptions& options) {
  const auto* op = std::find_if(kOperations.begin(), kOperations.end(),
                                [&](const Operation& known) { return known.name == operation; });
  if (op == kOperations.end()) return std::nullopt;
  if (inputs.size() != 1)
    throw ValueError(concat("expected 1 input for ", operation, ", got ", inputs.size()));
  check_options(op->form, options);

  const bool is_mode = op->form == Form::mode;
  const Selection selection(op->kind, inputs[0], options.axis.value_or(is_mode ? Axes(-1) : Axes()),
                            options.mode_ties.value_or(ModeTies::smallest));
  const Outputs given(op->form, outputs, selection);
  const Occurrence occurrence =
      is_mode ? options.index.value_or(Occurrence::last) : options.ties.value_or(Occurrence::first);
  // PyTorch, NumPy and ONNX all promise the first extreme, and none promises a tie of mode.
  const bool documented = !is_mode && options.rules != Rules::any;
  const TieRules ties{options.rules,
                      documented || options.ties || options.index || op->form == Form::first_last,
                      options.mode_ties};

  Report report{.operation = std::string(operation), .rules = options.rules};
  Scoreboard scoreboard(report, selection.result_shape(false));
  Casebook casebook(selection);
  std::vector<Answer> answers;
  for (std::int64_t row = 0; row < selection.rows().count; ++row) {
    given.read(row, occurrence, answers);
    Verdict verdict = Verdict::identical;
    Evidence worst{row, answers[0], Flaw::none};
    for (const Answer& answer : answers) {
      const Assessment assessment = assess(selection, row, answer, ties);
      casebook.add({row, answer, assessment.flaw});
      if (assessment.verdict > verdict) worst = {row, answer, assessment.flaw};
      verdict = std::max(verdict, assessment.verdict);
    }
    scoreboard.record(row, verdict, [&] {
      return concat(describe(selection, row, worst.answer), ' ', reason(selection, worst),
                    "; ours is ",
                    describe(selection, row, our_answer(selection, row, worst.answer)));
    });
  }
  report.causes = casebook.causes();
  return report;
}

}  // namespace samebits
