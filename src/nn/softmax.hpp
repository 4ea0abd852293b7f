#pragma once

#include "nn/layer.hpp"

namespace samebits::layers {

Value softmax(const Value& input, const Axes& axes);
Value log_softmax(const Value& input, const Axes& axes);

/// A row with nothing but -inf gives zeros, where softmax gives NaN.
Value safe_softmax(const Value& input, const Axes& axes);

/// Each takes its function's result as it was stored.
Value softmax_gradient(const Value& grad, const Value& result, const Axes& axes,
                       std::optional<DType> dtype = {});
Value log_softmax_gradient(const Value& grad, const Value& y, const Axes& axes,
                           std::optional<DType> dtype = {});

}  // namespace samebits::layers
