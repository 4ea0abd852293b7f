#pragma once

#include "graph/plan.hpp"

namespace samebits::graph {

/// Nodes that are computed together, in order.
struct Part {
  std::vector<int> members;
  /// If not, it is one node that its own operation computes.
  bool is_fusible = false;
  Shape domain = {};
  AxisSet axes = 0;
  /// Parts with different numbers have no array in common, even by way of others.
  int component = 0;
};

/// Cuts a graph into parts, each of which needs only those before it.
std::vector<Part> partition(const std::vector<Node>& nodes, const std::vector<int>& results,
                            Fusion fusion);

/// Whether a fused loop can convert as this node does.
bool is_fusible_cast(const std::vector<Node>& nodes, int number);

}  // namespace samebits::graph
