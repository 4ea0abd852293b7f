#include "judge/function/running_sums.hpp"

#include "core/thread_pool.hpp"
#include "judge/arrays.hpp"

namespace samebits::judging {
namespace {

/// One row of [k] times [k, n]. The inner loops are long and independent, so they use vectors.
void add_row(const double* x, const double* y, std::int64_t depth, std::span<double> totals,
             const RunningSum& how) {
  const double splitter = 0x1p53 * how.format.unit() + 1;
  std::ranges::fill(totals, 0);
  for (std::int64_t k = 0; k < depth; ++k) {
    const double* terms = y + k * totals.size();
    const double weight = x[k];
    for (std::size_t j = 0; j < totals.size(); ++j) totals[j] += weight * terms[j];
    if ((k + 1) % how.block != 0 && k + 1 < depth) continue;
    for (double& total : totals) {
      const double scaled = total * splitter;
      total = scaled - (scaled - total);
    }
  }
}

/// Of [batch, m, k] and [batch, k, n].
Value ordered_product(const Value& x, const Value& y, const RunningSum& how) {
  const Shape shape = {x.length(0), x.length(1), y.length(2)};
  const auto procedure = [=](const Tensors& in, Device /*device*/) {
    const Tensor left = packed(in[0]);
    const Tensor right = packed(in[1]);
    const Tensor result(DType::float64, shape);
    const std::int64_t depth = left.shape()[2];
    const std::int64_t width = shape[2];
    const double work = static_cast<double>(result.size()) * static_cast<double>(depth) * 8;
    parallel_for(shape[0] * shape[1], threads_for(work), [&](std::int64_t row, int /*worker*/) {
      add_row(left.data<double>() + row * depth,
              right.data<double>() + row / shape[1] * depth * width, depth,
              std::span(result.mutable_data<double>() + row * width, width), how);
    });
    return Tensors{result};
  };
  return opaque(x.graph(), "in_order", {x, y}, {{DType::float64, shape}}, procedure)[0];
}

Value product_in_order(const Value& x, const Value& y, const Shape& shape, const RunningSum& how) {
  const auto stacked = [&](const Value& factor) {
    Shape whole = shape;
    whole[whole.size() - 2] = factor.length(-2);
    whole.back() = factor.length(-1);
    return reshape(broadcast(factor, whole), {-1, factor.length(-2), factor.length(-1)});
  };
  return reshape(ordered_product(stacked(x), stacked(y), how), shape);
}

Value total_in_order(const Value& terms, AxisSet axes, const Shape& shape, const RunningSum& how) {
  Shape order;
  for (const bool is_reduced : {true, false}) {
    for (int axis = 0; axis < terms.rank(); ++axis) {
      if (has_axis(axes, axis) == is_reduced) order.push_back(axis);
    }
  }
  const Value columns = reshape(permute(terms, order), {1, -1, element_count(shape)});
  const Value one = graph::Term(1).as(DType::float64, terms.graph());
  return reshape(ordered_product(broadcast(one, {1, 1, columns.length(1)}), columns, how), shape);
}

}  // namespace

bool has_order(const Function& function, int node) {
  if (function.role(node) != Role::adds || function.terms(node) < 2 ||
      function.value(node).size() == 0)
    return false;
  const std::vector<int>& operands = function[node].operands;
  if (!function.is_matmul(node)) return function[node].as<graph::Reduce>() != nullptr;
  return function.value(operands[0]).rank() > 1 && function.value(operands[1]).rank() > 1;
}

Value in_order(const Function& function, int node, const Values& operands, const RunningSum& how,
               const graph::Term& factor) {
  const Shape shape = function.value(node).shape();
  if (function.is_matmul(node)) {
    const Value product = product_in_order(operands[0] * factor, operands[1], shape, how) / factor;
    return function.has_bias(node) ? product + operands[2] : product;
  }
  const auto [statistic, axes] = *function[node].as<graph::Reduce>();
  Value terms = operands[0];
  if (statistic == graph::Statistic::var) {
    terms = terms - mean(terms, function.axes(node));
    terms = terms * terms;
  }
  const Value total = total_in_order(terms * factor, axes, shape, how) / factor;
  return statistic == graph::Statistic::sum ? total : total / function.terms(node);
}

}  // namespace samebits::judging
