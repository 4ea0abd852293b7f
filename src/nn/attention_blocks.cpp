// Attention as one node that never holds all the scores. The CPU has kernels for it, and a device
// runs the definition on one chain of queries after another.

#include <cmath>

#include "device/placement.hpp"
#include "graph/program.hpp"
#include "graph/reference.hpp"
#include "nn/attention.hpp"
#include "nn/kernels/attention.hpp"
#include "nn/windows.hpp"
#include "numeric/element.hpp"
#include "ops/matmul/product.h"

namespace samebits::layers {
namespace {

using graph::Tensors;

Shape matrix_of(const Shape& shape) { return from_axis(shape, shape.size() - 2); }

/// What a node remembers of its call. Its operands are q, k and v with all the leading axes, then
/// any mask, any key and any gradient.
class Blockwise {
 public:
  explicit Blockwise(const AttentionCall& call)
      : has_mask_(call.mask),
        has_key_(call.key),
        causal_(call.causal),
        scale_(call.scale),
        p_(call.p) {}

  void attend(const Tensors& in, const Tensor& out, Device device) const {
    if (graph::has_cpu_kernels(device)) return kernels::attend(task_of(in, device), out);
    // A row of an added mask may make every key take part.
    for_each_block(in, device, !has_mask_ || in[3].dtype() == DType::boolean,
                   [&](graph::Call& call, const AttentionCall& block, const auto& rows_of) {
                     call.write({attention_by_steps(block)}, {MutableView(rows_of(out))}, device);
                   });
  }

  [[nodiscard]] Tensors gradients(const Tensors& in, Device device) const {
    const auto like = [&](int i) { return Tensor(in[i].dtype(), in[i].shape(), device); };
    const std::array<Tensor, 3> out = {like(0), like(1), like(2)};
    if (graph::has_cpu_kernels(device)) {
      kernels::attention_gradients(task_of(in, device), in.back(), out);
      return {out.begin(), out.end()};
    }
    for_each_block(
        in, device, false, [&](graph::Call& call, const AttentionCall& block, const auto& rows_of) {
          Values parts = attention_gradient_by_steps(call.input(rows_of(in.back())), block);
          for (int i = 1; i < 3 && block.first_query > 0; ++i)
            parts[i] = call.input(out.at(i)) + parts[i];
          call.write({parts[0], parts[1], parts[2]}, {MutableView(rows_of(out[0])), out[1], out[2]},
                     device);
        });
    return {out.begin(), out.end()};
  }

 private:
  [[nodiscard]] const Tensor& key_among(const Tensors& in) const { return in[has_mask_ ? 4 : 3]; }

  [[nodiscard]] kernels::AttentionTask task_of(const Tensors& in, Device device) const {
    kernels::AttentionTask task{in[0], in[1], in[2], {}, causal_, scale_, {}, device};
    Shape scores = in[0].shape();
    scores.back() = matrix_of(in[1].shape())[0];
    if (has_mask_) task.mask = broadcast_to(in[3], scores);
    const auto word = [&](int i) {
      return static_cast<std::uint64_t>(integer_at(key_among(in), i));
    };
    if (has_key_) task.dropout = {{word(0), word(1)}, p_};
    return task;
  }

  /// The reference takes all the queries at once, and so does dropout, whose draws have no offset.
  template <class Visit>
  void for_each_block(const Tensors& in, Device device, bool skips_later_keys,
                      const Visit& visit) const {
    const int down = in[0].rank() - 2;
    const std::int64_t queries = in[0].shape()[down];
    const std::int64_t step = device.is_host() || has_key_ ? queries : SB_CHAIN;
    for (std::int64_t first = 0; first < queries; first += step) {
      const std::int64_t count = std::min(step, queries - first);
      std::int64_t keys = in[1].shape()[down];
      if (causal_ && skips_later_keys && step < queries) keys = std::min(keys, first + count);
      const auto part = [](const View& x, int axis, std::int64_t from, std::int64_t length) {
        return x.shape()[axis] == 1 ? x : slice_of(x, axis, from, length);
      };
      const auto rows_of = [&](const View& x) { return part(x, down, first, count); };
      graph::Call call;
      AttentionCall block{call.input(rows_of(in[0])),
                          call.input(part(in[1], down, 0, keys)),
                          call.input(part(in[2], down, 0, keys)),
                          {},
                          causal_,
                          scale_,
                          {},
                          p_,
                          first};
      if (has_mask_) block.mask = call.input(part(rows_of(in[3]), down + 1, 0, keys));
      if (has_key_) block.key = call.input(key_among(in));
      visit(call, block, rows_of);
    }
  }

  bool has_mask_;
  bool has_key_;
  bool causal_;
  double scale_;
  double p_;
};

bool has_blocks(const AttentionCall& call) {
  const DType working = working_dtype(call.q.dtype());
  const bool is_narrow = working == DType::float32;
  if (call.q.graph().holds_definitions() ||
      std::min({call.q.size(), call.k.size(), call.v.size()}) == 0 ||
      !std::isfinite(is_narrow ? static_cast<float>(call.scale) : call.scale) ||
      (is_narrow && call.mask && call.mask->dtype() == DType::float64))
    return false;
  // Otherwise several matrices of values have the same shares.
  return batch_of(call.q, {call.k}) == batch_of(call.q, {call.k, call.v});
}

Value with_batch(const Value& x, const Shape& batch) {
  return broadcast(x, joined(batch, matrix_of(x.shape())));
}

/// With one head of `y` for each of the queries.
Value repeated(const Value& y, const Value& q) {
  if (!serves_several(y, q)) return y;
  const Value grouped = in_groups(y, heads_of(y));
  Shape shape = grouped.shape();
  shape[shape.size() - 3] = heads_of(q) / heads_of(y);
  Shape merged = y.shape();
  merged[y.rank() - 3] = heads_of(q);
  return reshape(broadcast(grouped, shape), merged);
}

Values operands_of(const AttentionCall& call) {
  const Shape batch = *batch_of(call.q, {call.k, call.v});
  Values operands = {with_batch(call.q, batch), with_batch(call.k, batch),
                     with_batch(call.v, batch)};
  if (call.mask) {
    Shape shape = call.mask->shape();
    while (shape.size() < batch.size() + 2) shape = joined({1}, shape);
    operands.push_back(broadcast(*call.mask, shape));
  }
  if (call.key) operands.push_back(*call.key);
  return operands;
}

}  // namespace

std::optional<Value> attention_by_blocks(const AttentionCall& call) {
  if (!has_blocks(call)) return std::nullopt;
  AttentionCall own = call;
  if (serves_several(call.k, call.q) && heads_of(call.k) == heads_of(call.v)) {
    for (Value* x : {&own.q, &own.k, &own.v}) *x = in_groups(*x, heads_of(call.k));
    if (call.mask) own.mask = in_groups(*call.mask, heads_of(call.k));
  } else {
    own.k = repeated(call.k, call.q);
    own.v = repeated(call.v, call.q);
  }
  const Values operands = operands_of(own);
  Shape shape = operands[0].shape();
  shape.back() = call.v.length(-1);
  const Value result =
      written(call.q.graph(), "attention", operands, {call.q.dtype(), shape},
              [how = Blockwise(call)](const Tensors& in, const Tensor& out, Device device) {
                how.attend(in, out, device);
              });
  return reshape(result, joined(*batch_of(call.q, {call.k}), matrix_of(shape)));
}

std::optional<Values> attention_gradient_by_blocks(const Value& grad, const AttentionCall& call) {
  // One matrix of keys or values gets one product over the whole batch.
  const bool has_lone_matrix = std::min(call.k.rank(), call.v.rank()) == 2 &&
                               std::max({call.q.rank(), call.k.rank(), call.v.rank()}) > 2;
  if (!has_blocks(call) || has_lone_matrix) return std::nullopt;
  const Precision precision(call.q);
  AttentionCall own = call;
  own.q = precision.widen(call.q);
  own.k = repeated(precision.widen(call.k), call.q);
  own.v = repeated(precision.widen(call.v), call.q);
  Values operands = operands_of(own);
  Shape of_result = operands[0].shape();
  of_result.back() = call.v.length(-1);
  if (grad.shape() != of_result)
    throw ValueError(concat("expected a gradient of shape ", of_result, ", got ", grad.shape()));
  const std::vector types = {operands[0].node().type, operands[1].node().type,
                             operands[2].node().type};
  operands.push_back(precision.widen(grad));
  const Values each = opaque(grad.graph(), "attention_gradient", operands, types,
                             [how = Blockwise(call)](const Tensors& in, Device device) {
                               return how.gradients(in, device);
                             });
  return Values{precision.narrow(summed_over_sharers(each[0], call.q, call.q)),
                precision.narrow(summed_over_sharers(each[1], call.k, call.q)),
                precision.narrow(summed_over_sharers(each[2], call.v, call.q))};
}

}  // namespace samebits::layers
