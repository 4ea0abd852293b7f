#include "bindings.hpp"
#include "judge/names.hpp"
#include "ops/select/names.hpp"

namespace samebits::python {
namespace {

JudgeOptions read_options(std::string_view operation, nb::handle rules, const nb::dict& arguments) {
  JudgeOptions options{.rules =
                           parse_choice<Rules>("rules", read_word("rules", rules), kRulesNames)};
  for (const auto [key, value] : arguments) {
    const std::string_view name = read_word("a keyword", key);
    if (name == "axis") {
      options.axis = read_axes(value);
    } else if (name == "ties" && operation == "mode") {
      options.mode_ties = parse_mode_ties(read_word(name, value));
    } else if (name == "ties") {
      options.ties = parse_occurrence(name, read_word(name, value));
    } else if (name == "index") {
      options.index = parse_occurrence(name, read_word(name, value));
    } else if (name == "keepdims" || name == "return_counts") {
      read_flag(name, value);  // The outputs themselves show both.
    } else {
      throw TypeError(concat(operation, " has no argument '", name, "'"));
    }
  }
  return options;
}

}  // namespace

void bind_judge(nb::module_& module) {
  nb::class_<Finding>(module, "Finding")
      .def_prop_ro(
          "position", [](const Finding& finding) { return to_tuple(finding.position); },
          nb::sig("def position(self) -> tuple[int, ...]"))
      .def_prop_ro("verdict", [](const Finding& finding) { return name_of(finding.verdict); })
      .def_ro("detail", &Finding::detail);

  nb::class_<Report>(module, "Report")
      .def_prop_ro("rules", [](const Report& report) { return name_of(report.rules); })
      .def_prop_ro("verdict", [](const Report& report) { return name_of(report.verdict); })
      .def_prop_ro("ok", &Report::ok)
      .def_prop_ro("causes",
                   [](const Report& report) {
                     std::vector<std::string_view> names;
                     for (const Cause cause : report.causes) names.push_back(name_of(cause));
                     return names;
                   })
      .def_prop_ro("counts",
                   [](const Report& report) {
                     std::vector<std::pair<std::string_view, std::int64_t>> counts(kVerdictCount);
                     for (int of = 0; of < kVerdictCount; ++of)
                       counts[of] = {kVerdictNames[of], report.counts[of]};
                     return counts;
                   })
      .def_ro("inconclusive", &Report::inconclusive)
      .def_ro("findings", &Report::findings)
      .def("text", &Report::text);

  module.def(
      "judge",
      [](nb::handle op, const std::vector<Tensor>& inputs,
         const std::vector<std::optional<Tensor>>& outputs, nb::handle rules,
         const nb::dict& arguments) {
        const std::string_view operation = read_word("judge: the operation", op);
        return call(
            "judge", [&] { return read_options(operation, rules, arguments); },
            [&](const JudgeOptions& options) {
              return judge(operation, {inputs.begin(), inputs.end()},
                           {outputs.begin(), outputs.end()}, options);
            });
      },
      "op"_a.none(), "inputs"_a, "outputs"_a, "rules"_a.none(), "arguments"_a,
      nb::sig("def judge(op: str, inputs: list[Tensor], outputs: list[Tensor | None], rules: str, "
              "arguments: dict[str, typing.Any]) -> Report"));
}

}  // namespace samebits::python
