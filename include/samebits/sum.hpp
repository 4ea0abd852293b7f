#pragma once

#include <cstdint>
#include <optional>

#include "samebits/tensor.hpp"

// Every result here is the exact value, rounded once, so no order of the terms can change a bit.
// Nothing overflows on the way. A result has the input's type, or the floating type that `dtype`
// names; integer sums wrap in 64 bits, and integer statistics are float64.
namespace samebits {

struct SumOptions {
  Axes axis = {};
  bool keepdims = false;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
};

struct VarOptions {
  Axes axis = {};
  bool keepdims = false;
  /// The divisor is the number of terms less this: 0 for a population, 1 for a sample.
  double correction = 0;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
};

struct VecdotOptions {
  std::int64_t axis = -1;
  std::optional<Device> device = {};
};

struct CumsumOptions {
  std::int64_t axis = -1;
  std::optional<DType> dtype = {};
  /// It must have exactly the result's type and shape. It may overlap the input, but not itself.
  std::optional<MutableView> out = {};
  std::optional<Device> device = {};
};

struct IndexAddOptions {
  std::int64_t axis = 0;
  std::optional<Device> device = {};
};

Tensor sum(const View& x, const SumOptions& options = {});
Tensor mean(const View& x, const SumOptions& options = {});

/// The Euclidean norm.
Tensor norm(const View& x, const SumOptions& options = {});

Tensor var(const View& x, const VarOptions& options = {});
Tensor std(const View& x, const VarOptions& options = {});

/// The sum of conj(x) * y along an axis of each. Their other axes broadcast.
Tensor vecdot(const View& x, const View& y, const VecdotOptions& options = {});

/// Every prefix sum, each rounded once. With `out`, the result views it without owning it.
Tensor cumsum(const View& x, const CumsumOptions& options = {});

/// A copy of `x` in which slice i of `source` is added to slice `index[i]`. A slice that no index
/// names keeps its bits.
Tensor index_add(const View& x, const View& index, const View& source,
                 const IndexAddOptions& options = {});

}  // namespace samebits
