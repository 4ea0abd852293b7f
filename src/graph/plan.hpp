#pragma once

// The order in which a graph's nodes are computed, and which of them are fused. A plan depends on
// types and shapes, never on layouts or on the values of scalars.

#include "graph/group.hpp"
#include "graph/program.hpp"

namespace samebits::graph {

enum class Fusion : std::uint8_t { none, cpu, device };

/// One node alone, or else groups that do not depend on each other and have one kernel. Inputs,
/// views and casts of stored arrays have no step: they are evaluated when they are first needed.
struct Step {
  int node = -1;
  std::vector<Group> groups = {};
  /// The nodes that no later step needs.
  std::vector<int> spent = {};
};

/// A step, and which of its groups.
struct Position {
  int step = -1;
  int group = 0;

  bool operator==(const Position&) const = default;
};

struct Plan {
  std::vector<Step> steps;
  /// For each node, what can write it to a given array. The step is -1 if nothing can.
  std::vector<Position> writers;
  /// For each input, what reads it last. The group is -1 unless that is one group or one map, and
  /// reads each element only where it would write the same element of an equal view.
  std::vector<Position> last_readers;
};

/// From a cache, if an equal graph has been planned lately.
std::shared_ptr<const Plan> plan_of(const Program& program, Fusion fusion);

}  // namespace samebits::graph
