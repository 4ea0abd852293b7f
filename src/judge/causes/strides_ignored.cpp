#include "judge/causes/causes.hpp"

namespace samebits::judging {
namespace {

using Reorder = std::optional<Tensor> (*)(const Tensor&);

Shape backwards(const Shape& shape) {
  return {std::make_reverse_iterator(shape.end()), std::make_reverse_iterator(shape.begin())};
}

bool is_matrix(const Tensor& x) {
  return std::count_if(x.shape().begin(), x.shape().end(),
                       [](std::int64_t size) { return size > 1; }) > 1;
}

/// Reads the memory of `x` as if it were in C order, from its first element or its lowest address.
template <bool kFromLowest>
std::optional<Tensor> own_memory(const Tensor& x) {
  const Span span = span_of(x);
  const std::int64_t first = kFromLowest ? span.first : 0;
  if (x.is_contiguous() || (kFromLowest && first == 0) ||
      span.first + span.count - first < x.size())
    return std::nullopt;
  return Tensor(View({x.bytes(), first}, x.dtype(), x.shape(), contiguous_strides(x.shape())),
                x.owner());
}

// A file keeps no strides, so a column-major array is tried whatever layout we were given.

std::optional<Tensor> columns_as_rows(const Tensor& x) {
  if (!is_matrix(x)) return std::nullopt;
  return reshaped(seen_as(x, x.dtype(), backwards(x.shape()), backwards(x.strides())), x.shape());
}

std::optional<Tensor> rows_as_columns(const Tensor& x) {
  if (!is_matrix(x)) return std::nullopt;
  return packed(seen_as(packed(x), x.dtype(), x.shape(),
                        backwards(contiguous_strides(backwards(x.shape())))));
}

/// Replays with input `which` reordered, or with all of them if `which` is the number of inputs.
double replay_inputs(const Casebook& casebook, Reorder reorder, std::size_t which) {
  Trial changed = casebook.trial();
  int reordered = 0;
  for (std::size_t i = 0; i < changed.inputs.size(); ++i) {
    const std::optional<Tensor> array = i == which || which == changed.inputs.size()
                                            ? reorder(changed.inputs[i].array)
                                            : std::nullopt;
    if (!array) continue;
    changed.inputs[i].array = *array;
    ++reordered;
  }
  return reordered > (which == changed.inputs.size() ? 1 : 0) ? casebook.replay(changed) : 0;
}

double replay_outputs(const Casebook& casebook, Reorder reorder) {
  if (casebook.failures() < 2) return 0;
  Trial changed = casebook.trial();
  for (const auto slot : Outputs::kAll) {
    if (changed.got.*slot && !(changed.got.*slot = reorder(*(changed.got.*slot)))) return 0;
  }
  // The results move, so those that failed are among any that we look at.
  return casebook.replay(changed, 1);
}

}  // namespace

Explanation strides_ignored(const Casebook& casebook) {
  if (!casebook.can_replay()) return {};
  const bool telling = casebook.evidence_bits() >= 8;
  std::vector<Reorder> reorders = {own_memory<false>, own_memory<true>};
  if (telling) reorders.insert(reorders.end(), {columns_as_rows, rows_as_columns});
  for (const Reorder reorder : reorders) {
    for (std::size_t which = 0; which <= casebook.trial().inputs.size(); ++which) {
      if (const double share = replay_inputs(casebook, reorder, which); share > 0)
        return {share, "in reading an input"};
    }
  }
  for (const Reorder reorder : {columns_as_rows, rows_as_columns}) {
    if (const double share = telling ? replay_outputs(casebook, reorder) : 0; share > 0)
      return {share, "in writing the output"};
  }
  return {};
}

}  // namespace samebits::judging
