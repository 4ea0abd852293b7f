#pragma once

#include <vector>

#include "judge/trial.hpp"

namespace samebits::judging {

/// The transform along one axis.
struct FourierAxis {
  int axis;
  std::int64_t length;
};

/// Lists the transformed axes. Our own transform must accept the trial's arguments.
std::vector<FourierAxis> fourier_axes(const Trial& trial, const Shape& result);

}  // namespace samebits::judging
