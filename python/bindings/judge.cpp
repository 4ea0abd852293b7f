#include <functional>
#include <map>

#include "bindings.hpp"
#include "judge/examiner.hpp"
#include "judge/names.hpp"
#include "ops/select/names.hpp"

namespace samebits::python {
namespace {

using Printed = std::optional<std::pair<int, bool>>;

std::optional<Printing> read_printing(const Printed& printed) {
  return printed ? std::optional(Printing{printed->first, printed->second}) : std::nullopt;
}

/// False for a name that no operation has.
bool read_option(std::string_view operation, std::string_view name, nb::handle value,
                 JudgeOptions& options) {
  const auto flag = [&](std::optional<bool>& option) { option = read_flag(name, value); };
  const auto precision = [&](std::optional<Precision>& option) {
    if (!value.is_none())
      option = parse_choice<Precision>(name, read_word(name, value), kPrecisionNames);
  };
  const std::map<std::string_view, std::function<void()>> readers = {
      {"axis", [&] { options.axis = read_axes(value); }},
      {"ties",
       [&] {
         if (operation == "mode") {
           options.mode_ties = parse_mode_ties(read_word(name, value));
         } else {
           options.ties = parse_occurrence(name, read_word(name, value));
         }
       }},
      {"index", [&] { options.index = parse_occurrence(name, read_word(name, value)); }},
      {"k", [&] { options.k = read_integer(name, value); }},
      {"descending", [&] { flag(options.descending); }},
      {"largest", [&] { flag(options.largest); }},
      {"sorted", [&] { flag(options.sorted); }},
      {"stable", [&] { flag(options.stable); }},
      {"dtype", [&] { options.dtype = read_dtype(value); }},
      {"correction", [&] { options.correction = read_real(name, value); }},
      {"n",
       [&] {
         options.n = value.is_none() ? std::nullopt : std::optional(read_integer(name, value));
       }},
      {"s", [&] { options.s = read_list(name, value); }},
      {"axes", [&] { options.axes = read_list(name, value); }},
      {"size", [&] { options.size = read_size(value); }},
      {"norm", [&] { options.norm = read_norm(value); }},
      {"operands", [&] { precision(options.operands); }},
      {"accumulate", [&] { precision(options.accumulate); }},
      // The outputs themselves show these two.
      {"keepdims", [&] { read_flag(name, value); }},
      {"return_counts", [&] { read_flag(name, value); }}};
  if (readers.contains(name)) readers.at(name)();
  return readers.contains(name);
}

JudgeOptions read_options(std::string_view operation, const nb::dict& arguments) {
  JudgeOptions options;
  for (const auto [key, value] : arguments) {
    const std::string_view name = read_word("a keyword", key);
    if (!read_option(operation, name, value, options))
      throw TypeError(concat(operation, " has no argument '", name, "'"));
  }
  return options;
}

std::string_view judged_type(nb::handle op, const nb::list& inputs, const nb::dict& arguments) {
  const std::string_view operation = read_word("judge: the operation", op);
  const std::vector<Operand> operands = read_operands(inputs);
  return call(
      "judge", [&] { return read_options(operation, arguments); },
      [&](const JudgeOptions& options) {
        return name_of(judging::result_type(operation, operands, options));
      });
}

template <class Names>
nb::dict sentences_by_name(const Names& names, const std::vector<std::string>& sentences) {
  nb::dict named;
  for (std::size_t i = 0; i < names.size(); ++i) named[nb::cast(name_of(names[i]))] = sentences[i];
  return named;
}

/// The fields that both reports have.
template <class Either>
nb::dict common_fields(const Either& report) {
  nb::dict map;
  map["rows"] = report.map.rows;
  map["columns"] = report.map.columns;
  map["row_step"] = report.map.row_step;
  map["column_step"] = report.map.column_step;
  map["failed"] = report.map.failed;
  nb::dict histogram;
  histogram["edges"] = report.histogram.edges;
  histogram["counts"] = report.histogram.counts;
  nb::dict fields;
  fields["ok"] = report.ok();
  fields["shape"] = to_tuple(report.shape);
  fields["notes"] = report.notes;
  fields["map"] = map;
  fields["histogram"] = histogram;
  fields["text"] = report.text();
  return fields;
}

nb::dict call_judge(nb::handle op, const nb::list& inputs,
                    const std::vector<std::optional<Tensor>>& outputs, nb::handle rules,
                    const nb::dict& arguments, const std::vector<Printed>& printed_inputs,
                    const std::vector<Printed>& printed_outputs) {
  const std::string_view operation = read_word("judge: the operation", op);
  const std::vector<Operand> operands = read_operands(inputs);
  const auto read = [&] {
    JudgeOptions options = read_options(operation, arguments);
    options.rules = parse_choice<Rules>("rules", read_word("rules", rules), kRulesNames);
    for (const Printed& printed : printed_inputs)
      options.printed_inputs.push_back(read_printing(printed));
    for (const Printed& printed : printed_outputs)
      options.printed_outputs.push_back(read_printing(printed));
    return options;
  };
  const Report report = call("judge", read, [&](const JudgeOptions& options) {
    return judge(operation, operands, {outputs.begin(), outputs.end()}, options);
  });

  nb::dict counts;
  for (int of = 0; of < kVerdictCount; ++of)
    counts[nb::cast(kVerdictNames[of])] = report.counts[of];
  nb::list findings;
  for (const Finding& finding : report.findings)
    findings.append(
        nb::make_tuple(to_tuple(finding.position), name_of(finding.verdict), finding.detail));
  nb::dict fields = common_fields(report);
  fields["rules"] = name_of(report.rules);
  fields["verdict"] = name_of(report.verdict);
  fields["explanations"] = sentences_by_name(report.causes, report.explanations);
  fields["counts"] = counts;
  fields["inconclusive"] = report.inconclusive;
  fields["findings"] = findings;
  return fields;
}

nb::dict call_diff(const Tensor& a, const Tensor& b, const Printed& printed_a,
                   const Printed& printed_b) {
  const Difference difference = call(
      "diff",
      [&] {
        return DiffOptions{read_printing(printed_a), read_printing(printed_b)};
      },
      [&](const DiffOptions& options) { return diff(a, b, options); });
  nb::list findings;
  for (const Mismatch& finding : difference.findings)
    findings.append(nb::make_tuple(to_tuple(finding.position), finding.detail));
  nb::dict fields = common_fields(difference);
  fields["size"] = a.size();
  fields["differing"] = difference.differing;
  fields["max_abs"] = difference.max_abs;
  fields["max_abs_at"] =
      difference.max_abs_at ? nb::object(to_tuple(*difference.max_abs_at)) : nb::none();
  fields["max_rel"] = difference.max_rel;
  fields["max_ulp"] = difference.max_ulp;
  fields["rms"] = difference.rms;
  fields["nans"] = difference.nans;
  fields["infinities"] = difference.infinities;
  fields["explanations"] = sentences_by_name(difference.patterns, difference.explanations);
  fields["findings"] = findings;
  return fields;
}

}  // namespace

void bind_judge(nb::module_& module) {
  module.def(
      "judge", call_judge, "op"_a.none(), "inputs"_a, "outputs"_a, "rules"_a.none(), "arguments"_a,
      "printed_inputs"_a, "printed_outputs"_a,
      nb::sig(
          "def judge(op: str, inputs: list[typing.Any], outputs: list[Tensor | None], rules: str, "
          "arguments: dict[str, typing.Any], printed_inputs: list[typing.Any], printed_outputs: "
          "list[typing.Any]) -> dict[str, typing.Any]"));
  module.def("judged_type", judged_type, "op"_a.none(), "inputs"_a, "arguments"_a,
             nb::sig("def judged_type(op: str, inputs: list[typing.Any], arguments: dict[str, "
                     "typing.Any]) -> str"));
  module.def("diff", call_diff, "a"_a, "b"_a, "printed_a"_a.none(), "printed_b"_a.none(),
             nb::sig("def diff(a: Tensor, b: Tensor, printed_a: tuple[int, bool] | None, "
                     "printed_b: tuple[int, bool] | None) -> dict[str, typing.Any]"));
}

}  // namespace samebits::python
