#include "samebits/judge.hpp"

#include "core/entry_point.hpp"
#include "core/text.hpp"
#include "judge/selection.hpp"

namespace samebits {

Report judge(std::string_view operation, const std::vector<View>& inputs,
             const std::vector<std::optional<View>>& outputs, const JudgeOptions& options) {
  return entry_point("judge", [&] {
    if (auto report = judge_selection(operation, inputs, outputs, options)) return *report;
    throw ValueError(concat("the operation must be one of ", join(judged_selections(), ", "),
                            "; got '", operation, "'"));
  });
}

}  // namespace samebits
