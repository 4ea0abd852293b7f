#pragma once

#include <cstdint>
#include <vector>

// What `judge` and `diff` have in common.
namespace samebits {

/// How finely values were printed. Each stands for anything within half a unit of its last decimal.
struct Printing {
  int decimals = 0;
  /// Whether the decimals are those of the mantissa, as in 1.2345e-06.
  bool scientific = false;
};

// What the HTML pages draw.
namespace detail {

/// Where the failures lie. The results are seen as a matrix whose columns are the last axis, and a
/// cell covers `row_step` by `column_step` of them.
struct FailureMap {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_step = 1;
  std::int64_t column_step = 1;
  /// The count in each cell, by rows of cells.
  std::vector<std::vector<std::int64_t>> failed = {};
};

/// Count i is of the values above edge i - 1 and up to edge i. The last is of those above all
/// edges.
struct Histogram {
  std::vector<double> edges = {};
  std::vector<std::int64_t> counts = {};
};

}  // namespace detail
}  // namespace samebits
