#include "graph/tape_kernels.hpp"

namespace samebits::graph {
namespace {

template <class T>
void largest_of_rows(const TileRun& run) {
  for (std::int64_t row = 0; row < run.rows; ++row)
    store_as(run.out.row(row), 0, first_largest<T>(run.operands[0].row(row), run.width));
}

}  // namespace

/// The elementwise engine's loops do all the arithmetic here.
template <>
TapeKernels tape_kernels<Isa::portable>() {
  return {[](int /*operation*/, DType /*type*/, unsigned /*uniform*/) { return TileLoop(); },
          [](DType type) {
            return type == DType::float32 ? largest_of_rows<float> : largest_of_rows<double>;
          }};
}

}  // namespace samebits::graph
