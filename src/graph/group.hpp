#pragma once

// Nodes that run as one loop or one kernel, and what the back ends are asked to do with them.

#include <array>

#include "cpu/isa.hpp"
#include "graph/graph.hpp"

namespace samebits::graph {

struct Instruction {
  enum class Kind : std::uint8_t { load, scalar, cast, map, reduce };

  Kind kind;
  /// A load converts to this type.
  DType dtype;
  /// Whether it has one value for each row, rather than for each element.
  bool per_row = false;
  /// Which load or scalar of the group it is, or the primitive, or the Statistic.
  int detail = 0;
  /// Earlier instructions.
  std::vector<int> operands = {};
};

/// Converts an instruction's values to the type of a node, and writes them to that node's array.
struct Store {
  int instruction;
  int node;
};

/// With `axes`, its instructions work on rows along those axes, which they may reduce.
struct Group {
  Shape domain;
  AxisSet axes = 0;
  std::vector<Instruction> instructions = {};
  /// The nodes that it reads.
  std::vector<int> loads = {};
  std::vector<int> scalars = {};
  std::vector<Store> stores = {};
  /// For a device: the part of its kernel that is its own.
  std::string source = {};
};

/// No group has more loads and stores.
inline constexpr int kMostArrays = 16;

struct GroupTask {
  const Group& group;
  /// Those of the loads and then those of the stores, all on the device that computes. One that is
  /// stored is apart from the others, or is the very same view as one that is loaded.
  std::vector<const Tensor*> arrays;
  std::vector<std::uint64_t> scalars;

  [[nodiscard]] int first_store() const { return static_cast<int>(group.loads.size()); }
};

struct ArrayLoop {
  std::int64_t size;
  std::array<std::int64_t, kMostArrays> strides;
};

/// The fewest loops over all the arrays at once, outermost first. Neither list is empty.
struct GroupLoops {
  /// In the order of the first stored array's memory.
  std::vector<ArrayLoop> kept;
  std::vector<ArrayLoop> reduced;

  explicit GroupLoops(const GroupTask& task);
};

void run_on_cpu(const GroupTask& task, Device device);

/// Whether a kernel's parameters have room for its arrays and loops.
bool fits_a_kernel(const GroupTask& task, Device device);

/// The tasks have one source and do not depend on each other, so they may share launches.
void run_on_device(std::span<const GroupTask> tasks, Device device);

}  // namespace samebits::graph
