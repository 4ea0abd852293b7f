#include <functional>
#include <map>

#include "bindings.hpp"
#include "judge/examiner.hpp"
#include "judge/function/verdict.hpp"
#include "judge/names.hpp"
#include "ops/select/names.hpp"

namespace samebits::python {
namespace {

using Printed = std::optional<std::pair<int, bool>>;

std::optional<Printing> read_printing(const Printed& printed) {
  return printed ? std::optional(Printing{printed->first, printed->second}) : std::nullopt;
}

/// Returns false for a name that no operation has.
bool read_option(std::string_view operation, std::string_view name, nb::handle value,
                 JudgeOptions& options) {
  const auto flag = [&](std::optional<bool>& option) { option = read_flag(name, value); };
  const auto precision = [&](std::optional<Precision>& option) {
    if (!value.is_none())
      option = parse_choice<Precision>(name, read_word(name, value), kPrecisionNames);
  };
  LayerOptions& layer = options.layer;
  const auto real = [&](std::optional<double>& option) {
    if (!value.is_none()) option = read_real(name, value);
  };
  const auto array = [&](std::optional<View>& option) {
    if (!value.is_none()) option = nb::cast<const Tensor&>(value);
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
      {"partials", [&] { precision(options.partials); }},
      {"fast_maths", [&] { options.fast_maths = read_flag(name, value); }},
      {"weight", [&] { array(layer.weight); }},
      {"bias", [&] { array(layer.bias); }},
      {"mask", [&] { array(layer.mask); }},
      {"eps", [&] { real(layer.eps); }},
      {"approximate", [&] { layer.approximate = read_word(name, value); }},
      {"causal", [&] { flag(layer.causal); }},
      {"scale", [&] { real(layer.scale); }},
      {"stride", [&] { layer.stride = read_size(value, name); }},
      {"padding", [&] { layer.padding = read_size(value, name); }},
      {"dilation", [&] { layer.dilation = read_size(value, name); }},
      {"groups", [&] { layer.groups = read_integer(name, value); }},
      {"reduction", [&] { layer.reduction = read_word(name, value); }},
      {"ignore_index", [&] { layer.ignore_index = read_integer(name, value); }},
      {"label_smoothing", [&] { real(layer.label_smoothing); }},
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
        const bool is_layer = judging::is_public_layer(operation);
        return name_of(
            (is_layer ? judging::layer_type : judging::result_type)(operation, operands, options));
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

nb::dict fields_of(const Report& report) {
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
  fields["sensitivity"] = report.sensitivity;
  fields["_printed"] = report.printed;
  fields["findings"] = findings;
  return fields;
}

using Printings = std::vector<Printed>;

JudgeOptions read_all_options(std::string_view operation, nb::handle rules,
                              const nb::dict& arguments, const Printings& of_inputs,
                              const Printings& of_outputs) {
  JudgeOptions options = read_options(operation, arguments);
  options.rules = parse_choice<Rules>("rules", read_word("rules", rules), kRulesNames);
  std::ranges::transform(of_inputs, std::back_inserter(options.printed_inputs), read_printing);
  std::ranges::transform(of_outputs, std::back_inserter(options.printed_outputs), read_printing);
  return options;
}

nb::dict call_judge(nb::handle op, const nb::list& inputs,
                    const std::vector<std::optional<Tensor>>& outputs, nb::handle rules,
                    const nb::dict& arguments, const Printings& printed_inputs,
                    const Printings& printed_outputs) {
  const std::string_view operation = read_word("judge: the operation", op);
  const std::vector<Operand> operands = read_operands(inputs);
  return fields_of(call(
      "judge",
      [&] {
        return read_all_options(operation, rules, arguments, printed_inputs, printed_outputs);
      },
      [&](const JudgeOptions& options) {
        return judge(operation, operands, {outputs.begin(), outputs.end()}, options);
      }));
}

using graph::Tensors;

nb::dict call_judge_function(const std::string& name, const graph::Values& results,
                             const Tensors& inputs,
                             const std::vector<std::tuple<int, std::string, bool>>& steps,
                             const Tensors& outputs, const Tensors& ours,
                             const std::vector<Tensors>& alternatives, nb::handle rules,
                             const nb::dict& declarations, const Printings& printed_inputs,
                             const Printings& printed_outputs, bool is_audit) {
  std::vector<judging::Step> calls;
  calls.reserve(steps.size());
  for (const auto& [first_node, text, is_widened] : steps)
    calls.push_back({first_node, text, is_widened});
  return fields_of(call(
      "judge",
      [&] { return read_all_options(name, rules, declarations, printed_inputs, printed_outputs); },
      [&](const JudgeOptions& declared) {
        return entry_point("judge", [&] {
          return judge_function(judging::Function(results, inputs, calls), outputs,
                                {name, declared, ours, alternatives, is_audit});
        });
      }));
}

Tensor call_value_in_run(const graph::Value& value, const Tensors& inputs, int run) {
  const WithoutGil released;
  return entry_point("judge",
                     [&] { return value_in_run(judging::Function({value}, inputs, {}), run); });
}

nb::dict call_diff(const Tensor& a, const Tensor& b, const Printed& printed_a,
                   const Printed& printed_b, nb::handle rtol, nb::handle atol) {
  const auto read_tolerance = [](std::string_view name, nb::handle value) {
    return value.is_none() ? std::nullopt : std::optional(read_real(name, value));
  };
  const Difference difference = call(
      "diff",
      [&] {
        return DiffOptions{read_printing(printed_a), read_printing(printed_b),
                           read_tolerance("rtol", rtol), read_tolerance("atol", atol)};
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
  fields["relative_rms"] = difference.relative_rms;
  fields["correlation"] =
      difference.correlation ? nb::object(nb::float_(*difference.correlation)) : nb::none();
  fields["_skips_values"] = difference.skips_values;
  fields["beyond_tolerance"] = difference.beyond_tolerance;
  fields["share_beyond_tolerance"] = difference.share_beyond_tolerance;
  fields["rtol"] = difference.rtol;
  fields["atol"] = difference.atol;
  fields["_tolerance"] = difference.tolerance;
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
  module.def(
      "judge_function", call_judge_function, "name"_a, "results"_a, "inputs"_a, "steps"_a,
      "outputs"_a, "ours"_a, "alternatives"_a, "rules"_a.none(), "declarations"_a,
      "printed_inputs"_a, "printed_outputs"_a, "is_audit"_a,
      nb::sig("def judge_function(name: str, results: list[Value], inputs: list[Tensor], "
              "steps: list[tuple[int, str, bool]], outputs: list[Tensor], ours: list[Tensor], "
              "alternatives: list[list[Tensor]], rules: str, declarations: dict[str, "
              "typing.Any], printed_inputs: list[typing.Any], printed_outputs: "
              "list[typing.Any], is_audit: bool) -> dict[str, typing.Any]"));
  module.def("value_in_run", call_value_in_run, "value"_a, "inputs"_a, "run"_a);
  module.def("judged_type", judged_type, "op"_a.none(), "inputs"_a, "arguments"_a,
             nb::sig("def judged_type(op: str, inputs: list[typing.Any], arguments: dict[str, "
                     "typing.Any]) -> str"));
  module.def("diff", call_diff, "a"_a, "b"_a, "printed_a"_a.none(), "printed_b"_a.none(),
             "rtol"_a.none(), "atol"_a.none(),
             nb::sig("def diff(a: Tensor, b: Tensor, printed_a: tuple[int, bool] | None, "
                     "printed_b: tuple[int, bool] | None, rtol: float | None, atol: float | None) "
                     "-> dict[str, typing.Any]"));
}

}  // namespace samebits::python
