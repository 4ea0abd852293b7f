#pragma once

// A function of several operations, as data: a static graph in which each node is assigned once and
// rounds once. A node's result is defined whatever the schedule, so fusion cannot change a bit.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/layout.hpp"
#include "numeric/convert.h"

namespace samebits::graph {

using Tensors = std::vector<Tensor>;

/// An array that the caller gives when the graph runs. Inputs are numbered as they are made.
struct Input {
  int number;
};

/// A number in the node's type. No plan or kernel depends on its value.
struct Scalar {
  SbValue value;
  /// If it is not negative, the value is this one of the numbers that each run is given.
  int parameter = -1;
  bool is_negated = false;
};

struct Cast {};

/// A row of the operation table, on operands that have one type and broadcast.
struct Map {
  int operation;
};

/// Sums and what follows from them are exact, rounded once. `max` is the first largest element.
enum class Statistic : std::uint8_t { sum, mean, var, max };

/// The reduced axes are kept, with length 1.
struct Reduce {
  Statistic statistic;
  AxisSet axes;
};

/// `matmul` of the first two operands. A third is the bias.
struct Contract {};

/// One step along an axis of a view is `step` steps along this `axis` of its operand.
struct Stride {
  int axis = 0;
  std::int64_t step = 0;
};

/// A view that begins at an index of its operand. Permutations, slices, broadcasts and sliding
/// windows are all of this kind.
struct Restride {
  Shape start;
  PerAxis<Stride> strides;
};

/// The same elements in C order.
struct Reshape {};

/// Computes on `device`, where its operands already are, and returns new tensors.
using Procedure = std::function<Tensors(const Tensors& operands, Device device)>;

/// Likewise, but it fills an array of any layout, which is apart from the operands.
using Writer = std::function<void(const Tensors& operands, const Tensor& out, Device device)>;

/// A step that is never fused, such as a sort, a scan, a gather or a draw. The node itself stands
/// for the first result.
struct Opaque {
  std::string name;
  Procedure procedure;
  /// It takes the place of the procedure, and spares the copy of a result to its target.
  Writer writer = nullptr;
  /// An operand that is an input of the graph then comes from wherever it lies, with no copy.
  bool reads_anywhere = false;
};

/// A later result of the opaque node that is its operand.
struct Pick {
  int result;
};

using Operation =
    std::variant<Input, Scalar, Cast, Map, Reduce, Contract, Restride, Reshape, Opaque, Pick>;

struct ArrayType {
  DType dtype;
  std::vector<std::int64_t> sizes;

  ArrayType(DType of, const Shape& shape) : dtype(of), sizes(shape.begin(), shape.end()) {}
  [[nodiscard]] Shape shape() const { return {sizes.begin(), sizes.end()}; }
  bool operator==(const ArrayType&) const = default;
};

struct Node {
  Operation operation;
  /// The numbers of earlier nodes.
  std::vector<int> operands;
  ArrayType type;

  template <class Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&operation);
  }
};

class Value;

/// A handle. Its copies, and the values made from it, all add to one list of nodes.
class Graph {
 public:
  Graph();

  /// In such a graph a formula shows its steps, where it would otherwise take a kernel. That is for
  /// the judge, and need not give our bits.
  static Graph of_definitions();
  [[nodiscard]] bool holds_definitions() const;

  [[nodiscard]] Value input(DType dtype, const Shape& shape) const;

  /// Where an equal cast, map or reduction exists, that is the result instead.
  [[nodiscard]] Value add(Operation operation, std::span<const Value> operands,
                          ArrayType type) const;

  [[nodiscard]] const std::vector<Node>& nodes() const;
  [[nodiscard]] int inputs() const;

  bool operator==(const Graph&) const = default;

 private:
  struct Contents;
  std::shared_ptr<Contents> contents_;
};

/// The result of one node.
class Value {
 public:
  Value(Graph graph, int number) : graph_(std::move(graph)), number_(number) {}

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] const Node& node() const { return graph_.nodes()[number_]; }

  [[nodiscard]] DType dtype() const { return node().type.dtype; }
  [[nodiscard]] Shape shape() const { return node().type.shape(); }
  [[nodiscard]] int rank() const { return static_cast<int>(node().type.sizes.size()); }
  [[nodiscard]] std::int64_t size() const { return element_count(shape()); }
  /// A negative axis counts from the end. Throws IndexError.
  [[nodiscard]] std::int64_t length(std::int64_t axis) const;

 private:
  Graph graph_;
  int number_;
};

using Values = std::vector<Value>;

}  // namespace samebits::graph
