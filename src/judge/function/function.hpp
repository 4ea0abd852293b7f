#pragma once

// A reference function on its inputs, and what each of its nodes means to the judge.

#include <string>
#include <vector>

#include "graph/operations.hpp"
#include "graph/program.hpp"
#include "judge/numbers.hpp"

namespace samebits::judging {

using graph::Node;
using graph::Tensors;
using graph::Value;
using graph::Values;

/// One call that the reference made, with its source line. It owns the nodes up to the next one's.
struct Step {
  int first_node;
  std::string text;
  /// Our formula works in doubles for a narrower result, where another kernel need not.
  bool is_widened = false;
};

enum class Role : std::uint8_t {
  leaf,     ///< An input or a number.
  moves,    ///< It is exact, and continuous in its floating operands.
  rounds,   ///< Elementwise arithmetic, or a cast to a floating type.
  adds,     ///< A sum of terms or of products, in any order.
  decides,  ///< A comparison or a quantiser, which jumps where its operand crosses a line.
  picks,    ///< A sort or a selection, whose indices jump where two elements cross.
  other,    ///< It rounds in steps that the graph does not show.
};

/// The types whose values the judge follows in doubles.
inline bool is_real_number(DType type) { return is_real_floating(type) || is_storage(type); }

class Function {
 public:
  /// The graph must hold definitions, and `inputs` are on the host.
  Function(Values results, Tensors inputs, std::vector<Step> steps);

  [[nodiscard]] Function with_results(Values some) const {
    return {std::move(some), inputs_, steps_};
  }

  [[nodiscard]] const Values& results() const { return results_; }
  [[nodiscard]] const Tensors& inputs() const { return inputs_; }
  /// The nodes that the results need, in order.
  [[nodiscard]] const std::vector<int>& live() const { return live_; }
  [[nodiscard]] std::size_t size() const { return roles_.size(); }

  [[nodiscard]] const Node& operator[](int node) const { return graph().nodes()[node]; }
  [[nodiscard]] Value value(int node) const { return {graph(), node}; }
  [[nodiscard]] Role role(int node) const { return roles_[node]; }
  [[nodiscard]] const std::vector<int>& users(int node) const { return users_[node]; }

  /// The type that another kernel has at a node.
  [[nodiscard]] DType usual_type(int node) const;

  [[nodiscard]] bool is_map(int node, int operation) const;
  [[nodiscard]] bool is_view(int node) const;
  /// A cast from one real floating type to another.
  [[nodiscard]] bool is_conversion(int node) const;
  /// A matrix product or a convolution, whose first two operands are its factors.
  [[nodiscard]] bool is_product(int node) const;
  [[nodiscard]] bool is_matmul(int node) const;
  [[nodiscard]] bool has_bias(int node) const;
  /// It rounds to whole numbers or to a storage type, and a sum then takes what it gives.
  [[nodiscard]] bool is_inner_quantiser(int node) const;

  /// What a node shows through views and conversions.
  [[nodiscard]] int source(int node) const;
  /// The value of a real floating scalar.
  [[nodiscard]] std::optional<double> number(int node) const;
  /// For an `exp` of a difference, as in a softmax, that difference. Otherwise -1.
  [[nodiscard]] int shifted_exponent(int node) const;
  /// How many terms each of a sum's results has, or 0 where that depends on the data.
  [[nodiscard]] std::int64_t terms(int node) const;
  /// Those of a `Reduce`.
  [[nodiscard]] Axes axes(int node) const;

  /// About how many elements one evaluation computes.
  [[nodiscard]] double work() const;

  /// Says, for example, "the mean of 768 terms in aten.mean.dim, called at model.py:7".
  [[nodiscard]] std::string describe(int node) const;

  /// The same without the node's own name, such as " in aten.mean.dim, ...", or nothing.
  [[nodiscard]] std::string place(int node) const;

  /// Runs values of a graph that has our inputs.
  [[nodiscard]] Tensors run(const Values& values) const { return run(graph::Program(values), {}); }
  [[nodiscard]] Tensors run(const graph::Program& program, std::span<const Operand> numbers) const;

 private:
  [[nodiscard]] const graph::Graph& graph() const { return results_[0].graph(); }
  [[nodiscard]] const Step* step_of(int node) const;
  [[nodiscard]] Role find_role(int node) const;
  [[nodiscard]] std::string noun(int node) const;

  Values results_;
  Tensors inputs_;
  std::vector<Step> steps_;
  std::vector<int> live_;
  std::vector<Role> roles_;
  std::vector<std::vector<int>> users_;
  std::vector<bool> reaches_sum_;
};

}  // namespace samebits::judging
