#pragma once

#include "graph/graph.hpp"
#include "samebits/elementwise.hpp"

namespace samebits::graph {

struct Plan;

/// What a run may be given beside its arrays.
struct RunOptions {
  /// The values of the parameters.
  std::span<const Operand> numbers = {};
  /// Empty, or else for each input on the host, how many bytes after its view the elements lie.
  std::span<const int> misalignments = {};
};

/// What some values of one graph need, ready to run any number of times and from any thread.
class Program {
 public:
  explicit Program(const Values& results);

  /// `inputs` have the types and shapes that the graph was given, in any layout and on any device.
  /// Result i goes to `targets[i]` if there is one, which may overlap the inputs; every input is
  /// read as it was before the call. Any other result is a new tensor that lives on `home`.
  Tensors run(std::span<const View> inputs, std::span<const std::optional<MutableView>> targets,
              Device device, Device home, const RunOptions& options = {}) const;

  /// Whether the step that computes a result can write it to a target. If not, a target costs a
  /// copy.
  [[nodiscard]] bool writes_directly(int result) const;

  /// Of the tables that the program keeps alive.
  [[nodiscard]] std::int64_t constant_bytes() const;

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<int>& results() const { return results_; }
  [[nodiscard]] const std::string& outline() const { return outline_; }

 private:
  /// Without the dead ones.
  std::vector<Node> nodes_;
  std::vector<int> results_;
  int inputs_;
  /// All that a plan depends on, which is the key to the cache of plans.
  std::string outline_;
  /// The outline of a whole model takes too long to look up at each run.
  std::shared_ptr<const Plan> cpu_plan_;
};

/// Builds a graph on given arrays and runs it once, as a public function does.
class Call {
 public:
  Value input(const View& x);
  std::optional<Value> input(const std::optional<View>& x);

  /// Computes on `device`, or else where the first input lives. New results live with that input.
  [[nodiscard]] Tensors finish(const Values& results, std::optional<Device> device) const;
  [[nodiscard]] Tensor finish(const Value& result, const std::optional<MutableView>& out,
                              std::optional<Device> device) const;
  void write(const Values& results, const std::vector<std::optional<MutableView>>& targets,
             Device device) const;

 private:
  Graph graph_;
  std::vector<View> inputs_;
};

/// Runs a program that has one result, as `Call::finish` does.
Tensor run_as_function(const Program& program, std::span<const View> inputs,
                       const std::optional<MutableView>& out, std::optional<Device> device);

}  // namespace samebits::graph
