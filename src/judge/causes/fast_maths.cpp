#include "judge/causes/causes.hpp"

namespace samebits::judging {

/// The errors are within those of CUDA's intrinsics.
Explanation fast_maths(const Casebook& casebook) {
  if (casebook.floating() == nullptr || casebook.trial().options.fast_maths ||
      casebook.trial().form() != Form::elementwise || !casebook.can_replay())
    return {};
  Trial changed = casebook.trial();
  changed.options.fast_maths = true;
  return {casebook.replay(changed), "", Support::signature};
}

}  // namespace samebits::judging
