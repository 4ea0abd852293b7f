#pragma once

#include "nn/layer.hpp"

namespace samebits::layers {

Value lerp(const Value& start, const Value& end, const Term& weight,
           std::optional<DType> dtype = {});

}  // namespace samebits::layers
