// The checked entry point of the matrix product.

#include "samebits/matmul.hpp"

#include "core/entry_point.hpp"
#include "core/text.hpp"
#include "device/output.hpp"
#include "ops/elementwise/promotion.hpp"
#include "ops/matmul/backends.hpp"

namespace samebits {
namespace {

DType product_type(const View& x, const View& y, const std::optional<Operand>& bias) {
  const std::array<Operand, 3> operands = {x, y, bias.value_or(x)};
  for (const Operand& operand : operands) {
    const View* array = array_of(&operand);
    if (array != nullptr ? is_real_floating(array->dtype())
                         : !std::holds_alternative<std::complex<double>>(operand.value()))
      continue;
    throw TypeError(concat("expected a real floating type, got ", type_label(operand),
                           "; convert with astype"));
  }
  return promoted_type(std::array{operands.data(), &operands[1], &operands[2]});
}

std::optional<Tensor> bias_array(const std::optional<Operand>& bias, DType working) {
  if (!bias) return std::nullopt;
  if (const View* array = array_of(&*bias)) return Tensor(*array, nullptr);
  const float one = 1;
  return multiply(astype(View(&one, {}), working), *bias);
}

Shape batch_shape(const View& matrices) {
  return {matrices.shape().begin(), matrices.shape().end() - 2};
}

/// The steps from matrix to matrix, at the address of `out`, since an empty factor may have none.
Tensor corners_of(const View& matrices, const View& out) {
  const Strides strides(matrices.strides().begin(), matrices.strides().end() - 2);
  return {View(out.location(), out.dtype(), batch_shape(matrices), strides), nullptr};
}

SbSteps steps_of(const View& matrices) {
  return {matrices.strides()[matrices.rank() - 2], matrices.strides().back()};
}

/// The same elements of the transposed product, whose factors commute.
MatmulTask mirrored(const MatmulTask& task) {
  MatmulTask mirror{task.y,       task.x,    task.bias,  task.out,  task.batch,
                    task.columns, task.rows, task.depth, task.steps};
  mirror.misalignments = {task.misalignments[1], task.misalignments[0]};
  std::swap(mirror.steps[0], mirror.steps[1]);
  for (SbSteps& steps : mirror.steps) std::swap(steps.row, steps.column);
  for (JointLoop& loop : mirror.batch) std::swap(loop.strides[0], loop.strides[1]);
  return mirror;
}

/// Matrices that share y and follow one another are one tall matrix.
void stack_rows(MatmulTask& task) {
  JointLoop& last = task.batch.back();
  if (last.strides[1] != 0) return;
  for (const int i : {0, kBias, kOut}) {
    if (task.rows > 1 && last.strides.at(i) != task.rows * task.steps.at(i).row) return;
  }
  for (const int i : {0, kBias, kOut}) task.steps.at(i).row = last.strides.at(i) / task.rows;
  task.rows *= std::exchange(last.size, 1);
}

/// All have at least two axes, and the bias has the shape of `out`.
void multiply_matrices(const Placement& placement, const View& x, const View& y,
                       const std::optional<View>& bias, const Tensor& out,
                       Misalignments misalignments) {
  std::vector<Tensor> corners;
  for (const View* factor : {&x, &y}) corners.push_back(corners_of(*factor, out));
  if (bias) corners.push_back(corners_of(*bias, out));
  MatmulTask task{x,
                  y,
                  bias ? &*bias : nullptr,
                  out,
                  joint_loops(corners, corners_of(out, out)),
                  out.shape()[out.rank() - 2],
                  out.shape().back(),
                  x.shape().back(),
                  {steps_of(x), steps_of(y), bias ? steps_of(*bias) : SbSteps{}, steps_of(out)},
                  misalignments};
  stack_rows(task);
  // Kernels spread their lanes along a row of the result.
  const SbSteps& written = task.steps[kOut];
  const bool by_columns =
      task.rows > 1 && (task.columns == 1 || std::abs(written.row) < std::abs(written.column));
  placement.run(by_columns ? mirrored(task) : task);
}

}  // namespace

Tensor matmul(const View& x, const View& y, const MatmulOptions& options) {
  return matmul_misaligned(x, y, options, {});
}

Tensor matmul_misaligned(const View& x, const View& y, const MatmulOptions& options,
                         Misalignments misalignments) {
  return entry_point("matmul", [&] {
    const DType type = product_type(x, y, options.bias);
    const auto mismatch = [&] {
      return ValueError(
          concat("shapes ", x.shape(), " and ", y.shape(),
                 " must agree along the shared axis and broadcast before the last two"));
    };
    if (x.rank() == 0 || y.rank() == 0) throw mismatch();
    const Placement placement(x, options.device);
    const auto stage = [&](const View& input, DType as) {
      const Tensor there = placement.stage(input);
      return there.dtype() == as ? there : astype(there, as, {placement.device()});
    };
    const View left = x.rank() == 1 ? with_new_axis(x, 0) : x;
    const View right = y.rank() == 1 ? with_new_axis(y, 1) : y;
    std::optional<Shape> shape = broadcast_shape(batch_shape(left), batch_shape(right));
    if (!shape || left.shape().back() != right.shape()[right.rank() - 2]) throw mismatch();
    const int batch_rank = shape->size();
    if (x.rank() > 1) shape->push_back(x.shape()[x.rank() - 2]);
    if (y.rank() > 1) shape->push_back(y.shape().back());
    const std::optional<Tensor> bias = bias_array(options.bias, working_dtype(type));
    if (bias && broadcast_shape(bias->shape(), *shape) != shape) {
      throw ValueError(concat("a bias of shape ", bias->shape(),
                              " does not broadcast to the result's ", *shape));
    }

    const Tensor a = stage(left, type);
    const Tensor b = stage(right, type);
    const Tensor c = bias ? stage(*bias, working_dtype(type)) : a;
    const Output output(placement, options.out, type, *shape,
                        std::array<const View*, 3>{&a, &b, &c});
    const auto as_matrices = [&](View result) {
      if (x.rank() == 1) result = with_new_axis(result, batch_rank);
      return y.rank() == 1 ? with_new_axis(result, batch_rank + 1) : result;
    };
    if (output.target().size() > 0) {
      multiply_matrices(placement, a, b,
                        bias ? std::optional(as_matrices(broadcast_to(c, *shape))) : std::nullopt,
                        Tensor(as_matrices(output.target()), nullptr), misalignments);
    }
    return output.finish();
  });
}

}  // namespace samebits
