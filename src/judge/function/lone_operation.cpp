// A function of one operation has a judge of its own, which knows more of that operation's faults.

#include "judge/arrays.hpp"
#include "judge/function/verdict.hpp"
#include "ops/table.hpp"

namespace samebits::judging {

std::optional<Report> judge_lone_operation(const Function& function, const Tensors& outputs,
                                           const JudgeOptions& declared) {
  if (outputs.size() != 1) return std::nullopt;
  int node = function.results()[0].number();
  while (function[node].as<graph::Reshape>() != nullptr) node = function[node].operands[0];
  const Node& own = function[node];
  JudgeOptions options = declared;
  std::string_view name = "matmul";
  if (const auto* map = own.as<graph::Map>();
      map != nullptr && primitive(map->operation).is_public) {
    name = primitive(map->operation).name;
  } else if (const auto* reduce = own.as<graph::Reduce>();
             reduce != nullptr && function.role(node) == Role::adds) {
    name = std::array{"sum", "mean", "var"}.at(static_cast<int>(reduce->statistic));
    options.axis = function.axes(node);
    options.dtype = own.type.dtype;
  } else if (own.as<graph::Cast>() != nullptr) {
    name = "astype";
    options.dtype = own.type.dtype;
  } else if (own.as<graph::Contract>() == nullptr) {
    return std::nullopt;
  }
  Values operands;
  for (const int operand : own.operands) {
    if (function.role(function.source(operand)) != Role::leaf) return std::nullopt;
    operands.push_back(function.value(operand));
  }
  const Tensors arrays = function.run(operands);
  const std::vector<View> views(arrays.begin(), arrays.end());
  return judge(name, {views.begin(), views.end()}, {reshaped(outputs[0], own.type.shape())},
               options);
}

}  // namespace samebits::judging
