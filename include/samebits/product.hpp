#pragma once

#include "samebits/sum.hpp"

// Real factors are multiplied in C order in float64, with an exponent that has no bounds, and each
// result is then rounded to its type. Types are those of `sum`, and integer products wrap.
namespace samebits {

using ProdOptions = SumOptions;

struct CumprodOptions {
  std::int64_t axis = -1;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
};

/// It is 1 if there are no factors.
Tensor prod(const View& x, const ProdOptions& options = {});

Tensor cumprod(const View& x, const CumprodOptions& options = {});

}  // namespace samebits
