#pragma once

#include <functional>
#include <optional>

#include "judge/function/function.hpp"

namespace samebits::judging {

class Widened;

/// A change to a function. It is shown each node in turn, and may change the operands or give the
/// node's value itself.
using Mutation = std::function<std::optional<Value>(int node, Values& operands, Widened& so_far)>;

/// A function as a new graph on the same inputs, in which every floating step is done in doubles.
/// Only its quantisers still round.
class Widened {
 public:
  Widened(const Function& function, bool skips_quantisers, const Mutation& mutation = {});

  [[nodiscard]] const graph::Graph& graph() const { return graph_; }
  [[nodiscard]] const Value& operator[](int node) const { return values_[node].value(); }
  /// A result that is a cast to a storage type is taken from before that cast.
  [[nodiscard]] Values results() const;

  /// What a node does, on other operands. That of a `Pick` is the value of its opaque node.
  [[nodiscard]] Value apply(int node, const Values& operands) const;

  /// Whether a quantiser is left out: on request, or because it is a result's last rounding.
  [[nodiscard]] bool skips(int node) const { return is_skipped_[node]; }

 private:
  /// Whether nothing is computed from a node.
  [[nodiscard]] bool is_only_shown(int node) const;
  static Value apply_cast(DType type, const Value& x);
  [[nodiscard]] Value apply_opaque(int node, const Values& operands) const;

  const Function& function_;
  graph::Graph graph_;
  Values inputs_;
  std::vector<std::optional<Value>> values_;
  std::vector<bool> is_skipped_;
};

/// Floating types become float64 or complex128, and the others stay.
inline DType wide_type(DType type) { return is_floating(type) ? in_doubles(type) : type; }

/// An opaque node with `change(element)` in place of each element of doubles.
Value each_element(const Value& x, std::function<double(double)> change);

}  // namespace samebits::judging
