#pragma once

// What the checked entry point asks of the reference, the CPU kernels and the devices.

#include "ops/elementwise/backends.hpp"
#include "ops/matmul/product.h"
#include "samebits/matmul.hpp"

namespace samebits {

inline constexpr int kBias = 2;

/// A view must be aligned, and a weight that is mapped from a file may not be. The elements of each
/// factor lie so many bytes after where its view has them.
using Misalignments = std::array<int, 2>;

/// `matmul`, for the CPU's kernels alone. A misaligned factor has the type of the result.
Tensor matmul_misaligned(const View& x, const View& y, const MatmulOptions& options,
                         Misalignments misalignments);

/// For each step of `batch`: out[rows, columns] = x[rows, depth] y[depth, columns] + bias. There is
/// at least one result. The factors have the type of `out`, and the bias the working type.
struct MatmulTask {
  const View& x;
  const View& y;
  const View* bias;
  const Tensor& out;
  JointLoops batch;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  /// The steps come in the order of a `PerOperand`.
  std::array<SbSteps, kOut + 1> steps;
  Misalignments misalignments = {};

  [[nodiscard]] std::int64_t matrices() const { return out.size() / (rows * columns); }
};

template <class Real>
const Real* biases_of(const MatmulTask& task, std::int64_t offset) {
  static constexpr Real kNoBias = 0;  // A total is never -0.
  return task.bias != nullptr ? task.bias->data<Real>() + offset : &kNoBias;
}

/// The CPU's way for some dozens of rows. Returns false, having done nothing, for any other task.
bool multiply_if_short(const MatmulTask& task, Isa isa);

void run_reference(const MatmulTask& task);
void run_on_cpu(const MatmulTask& task, Isa isa);
void run_on_device(const MatmulTask& task);

}  // namespace samebits
