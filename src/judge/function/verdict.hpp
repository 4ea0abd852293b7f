#pragma once

#include "judge/function/function.hpp"
#include "samebits/judge.hpp"

namespace samebits::judging {

struct FunctionOptions {
  /// For the report.
  std::string name;
  /// Only the rules, the declarations and the printings are read.
  JudgeOptions declared = {};
  /// The reference's results as samebits computes them. Without these, its graph is run.
  Tensors ours = {};
  /// Results of the reference where near ties took it another way.
  std::vector<Tensors> alternatives = {};
  /// For one call among many: a clear pass needs few runs, and then has no sensitivity.
  bool is_audit = false;
};

/// Decides whether `outputs` are honest values of the function's results. Throws TypeError or
/// ValueError for an output of another kind of type, or of another shape.
Report judge_function(const Function& function, const Tensors& outputs,
                      const FunctionOptions& options);

/// A value as it comes out in one of the judge's noisy runs, in doubles if it is floating.
Tensor value_in_run(const Function& of_one_value, int run);

/// Whether the name is that of a public layer, which `judge_layer` then takes.
bool is_public_layer(std::string_view name);

Report judge_layer(std::string_view name, const std::vector<Operand>& inputs,
                   const std::vector<std::optional<View>>& outputs, const JudgeOptions& options);

/// The type of what a public layer gives.
DType layer_type(std::string_view name, const std::vector<Operand>& inputs,
                 const JudgeOptions& options);

/// For a function of one operation, the report of that operation's own judge.
std::optional<Report> judge_lone_operation(const Function& function, const Tensors& outputs,
                                           const JudgeOptions& declared);

}  // namespace samebits::judging
