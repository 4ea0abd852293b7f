#pragma once

#include <array>

#include "graph/graph.hpp"
#include "graph/tape_kernels.hpp"
#include "ops/sum/kernels.hpp"

namespace samebits::graph {

/// Rows of consecutive float32 or float64 elements, `step` elements apart.
struct RowBlock {
  std::byte* first;
  std::int64_t step;
  std::int64_t rows;
};

/// One worker's reductions of rows that are in the cache.
class RowReducer {
 public:
  static constexpr std::int64_t kMostRows = kMostLines;

  RowReducer(DType type, std::int64_t length, Device device);

  /// Adds up the terms for the sums and means that follow, and their squares too for a variance.
  void take(const RowBlock& block, bool with_squares);

  /// Any statistic but `max` is of the terms that were last taken.
  void reduce(Statistic statistic, const RowBlock& block, std::byte* results);

 private:
  struct BallFields {
    std::array<std::array<double, kMostRows>, 3> fields;

    Balls balls() { return {fields[0].data(), fields[1].data(), fields[2].data()}; }
  };

  void add(Summand summand, const RowBlock& block, Balls balls) const;
  void reduce_alone(Statistic statistic, const RowBlock& block, std::int64_t row,
                    std::byte* results) const;

  DType type_;
  std::int64_t length_;
  Device device_;
  EstimateKernels summing_ = {};
  TileLoop largest_ = nullptr;
  std::array<SbReduction, 3> statistics_;
  BallFields sums_;
  BallFields squares_;
  BallFields estimates_;
};

/// For a sum, a mean or a variance of `length` terms.
SbReduction describe(Statistic statistic, DType type, std::int64_t length);

}  // namespace samebits::graph
