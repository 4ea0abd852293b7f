#include "judge/function/screen.hpp"

#include "judge/arrays.hpp"

namespace samebits::judging {
namespace {

/// The last axes count as one row until it has so many elements.
constexpr std::int64_t kShortestRow = 32;

struct SumsBehind {
  std::int64_t terms = 0;
  bool has_product = false;
  /// Whether terms of both signs meet, so that a small result has the errors of its neighbours.
  bool cancels = false;
};

SumsBehind sums_behind(const Function& function, int result) {
  std::vector<bool> is_needed(function.size());
  is_needed[result] = true;
  SumsBehind sums;
  for (int node = result; node >= 0; --node) {
    if (!is_needed[node]) continue;
    for (const int operand : function[node].operands) is_needed[operand] = true;
    if (function.role(node) != Role::adds) continue;
    const auto* reduce = function[node].as<graph::Reduce>();
    sums.terms = std::max(sums.terms, function.terms(node));
    sums.has_product = sums.has_product || function.is_product(node);
    sums.cancels = sums.cancels || sums.has_product ||
                   (reduce != nullptr && reduce->statistic != graph::Statistic::sum);
  }
  return sums;
}

Tensor as_floats(const Tensor& x) {
  return x.dtype() == DType::float32 ? x : packed(astype(x, DType::float32));
}

}  // namespace

std::optional<std::int64_t> pass_beside_ours(const Function& function, int result,
                                             const Output& output) {
  if (output.has_our_bytes()) return output.size();
  const Tensor& array = output.got.array();
  const DType type = array.dtype();
  if (!is_real_floating(type) || type == DType::float64 || type != output.ours.array().dtype())
    return std::nullopt;
  const SumsBehind sums = sums_behind(function, result);
  std::int64_t width = 1;
  for (int axis = array.rank() - 1; axis >= 0 && width < kShortestRow; --axis)
    width *= array.shape()[axis];
  const std::int64_t rows = array.size() / width;
  if (!sums.cancels || rows < 2) return std::nullopt;

  const Tensor theirs = as_floats(array);
  const Tensor own = as_floats(output.ours.array());
  const auto* got = theirs.data<float>();
  const auto* ours = own.data<float>();
  std::vector<double> columns(width);
  for (std::int64_t first = 0; first < array.size(); first += width) {
    for (std::int64_t i = 0; i < width; ++i)
      columns[i] += double{ours[first + i]} * ours[first + i];
  }
  double energy = 0;
  for (double& column : columns) {
    energy += column;
    column = std::sqrt(column / static_cast<double>(rows));
  }
  // These are within the bounds of the runs, for terms whose size is that of the results.
  const double walk = 0x1p-24 * (4 + std::sqrt(static_cast<double>(sums.terms)));
  const double last = type == DType::float32 ? 0 : 2 * Grid::of(type).unit();
  const double of_neighbours = sums.has_product ? 3 * walk : 16 * 0x1p-24;
  double differences = 0;
  std::int64_t identical = 0;
  for (std::int64_t first = 0; first < array.size(); first += width) {
    double row = 0;
    for (std::int64_t i = first; i < first + width; ++i) row += double{ours[i]} * ours[i];
    row = std::sqrt(row / static_cast<double>(width));
    bool is_near = true;
    for (std::int64_t i = 0; i < width; ++i) {
      const double x = ours[first + i];
      const double difference = std::abs(got[first + i] - x);
      is_near &=
          difference <= (last + 2 * walk) * std::abs(x) + of_neighbours * std::min(row, columns[i]);
      differences += difference * difference;
      identical += difference == 0 ? 1 : 0;
    }
    if (!is_near) return std::nullopt;
  }
  // In a 16-bit result, only a few elements may have been rounded the other way.
  const double typical = walk / 2 + last / 10;
  return differences <= typical * typical * energy ? std::optional(identical) : std::nullopt;
}

}  // namespace samebits::judging
