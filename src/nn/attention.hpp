#pragma once

#include "nn/layer.hpp"

namespace samebits::layers {

/// The operands of attention, once they have been checked.
struct AttentionCall {
  Value q, k, v;
  std::optional<Value> mask;
  bool causal;
  double scale;
  /// With a key, each share is dropped with probability p.
  std::optional<Value> key;
  double p;
  /// For the causal mask, the place of the first of these queries among all.
  std::int64_t first_query = 0;
};

/// Whether each head of `y` serves several of `x`, other than by broadcasting.
bool serves_several(const Value& y, const Value& x);

inline std::int64_t heads_of(const Value& x) { return x.rank() < 3 ? 1 : x.length(-3); }

/// [..., head, row, column] as [..., group, head in the group, row, column].
Value in_groups(const Value& x, std::int64_t groups);

/// The leading axes of a product of these. Nothing if they do not suit each other.
std::optional<Shape> batch_of(const Value& q, std::initializer_list<Value> others);

/// From one gradient for each matrix of queries to that of the keys or the values `y`.
Value summed_over_sharers(const Value& gradients, const Value& y, const Value& q);

// The definitions, which hold all the scores.

Value attention_by_steps(const AttentionCall& call);

/// For q, k, v and a mask that is added.
Values attention_gradient_by_steps(const Value& grad, const AttentionCall& call);

// The same bits from a block of queries at a time. Nothing for a call that has no such form.

std::optional<Value> attention_by_blocks(const AttentionCall& call);

/// For q, k and v.
std::optional<Values> attention_gradient_by_blocks(const Value& grad, const AttentionCall& call);

}  // namespace samebits::layers
