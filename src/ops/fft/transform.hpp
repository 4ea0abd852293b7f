#pragma once

#include "device/placement.hpp"
#include "ops/fft/backends.hpp"

// The recipes for one axis, as tasks for a back end. `work.length` is the transform's length.
namespace samebits::fft {

void complex_forward(const Placement& placement, const LineWork& work);
void complex_inverse(const Placement& placement, const LineWork& work);
void real_forward(const Placement& placement, const LineWork& work);
void real_inverse(const Placement& placement, const LineWork& work);

}  // namespace samebits::fft
