#pragma once

#include <string>
#include <vector>

#include "judge/trial.hpp"

namespace samebits::judging {

/// The trial's options with one more declaration, which `text` spells as a user would.
struct Declaration {
  JudgeOptions options;
  std::string text;
  /// The cause that describes such a kernel when the declaration is missing.
  std::optional<Cause> cause;
};

/// Lists the declarations that were not made and could matter to this trial, the mildest first.
std::vector<Declaration> missing_declarations(const Trial& trial, const Grid& result);

}  // namespace samebits::judging
