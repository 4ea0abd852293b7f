#include "graph/program.hpp"

#include "core/text.hpp"
#include "device/accelerator.hpp"
#include "device/output.hpp"
#include "graph/execution.hpp"
#include "numeric/element.hpp"

namespace samebits::graph {
namespace {

std::string outline_of(const std::vector<Node>& nodes, const std::vector<int>& results) {
  std::vector<std::int64_t> words = {std::ssize(results)};
  words.insert(words.end(), results.begin(), results.end());
  for (const Node& node : nodes) {
    words.insert(words.end(), {static_cast<std::int64_t>(node.operation.index()),
                               static_cast<std::int64_t>(node.type.dtype),
                               std::ssize(node.type.sizes), std::ssize(node.operands)});
    words.insert(words.end(), node.type.sizes.begin(), node.type.sizes.end());
    words.insert(words.end(), node.operands.begin(), node.operands.end());
    if (const auto* input = node.as<Input>()) words.push_back(input->number);
    if (const auto* map = node.as<Map>()) words.push_back(map->operation);
    if (const auto* opaque = node.as<Opaque>()) words.push_back(opaque->writer ? 1 : 0);
    if (const auto* reduce = node.as<Reduce>()) {
      words.insert(words.end(), {static_cast<std::int64_t>(reduce->statistic),
                                 static_cast<std::int64_t>(reduce->axes)});
    }
  }
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(std::int64_t)};
}

Fusion fusion_for(Device device) {
  if (device.is_host())
    return device.kind() == Device::Kind::reference ? Fusion::none : Fusion::cpu;
  // Each operation has its own way round what a device lacks, or its own error.
  return Accelerator::of(device).traits().float64 ? Fusion::device : Fusion::none;
}

/// As `arange` does for float32.
bool has_float64_inside_only(const std::vector<Node>& nodes, const std::vector<int>& results) {
  const auto is_wide = [](const Node& node) {
    return part_dtype(node.type.dtype) == DType::float64;
  };
  const auto is_wide_input = [&](const Node& node) {
    return node.as<Input>() != nullptr && is_wide(node);
  };
  return std::ranges::any_of(nodes, is_wide) && std::ranges::none_of(nodes, is_wide_input) &&
         std::ranges::none_of(results, [&](int node) { return is_wide(nodes[node]); });
}

}  // namespace

Program::Program(const Values& results) {
  if (results.empty()) throw ValueError("a program needs a result");
  const Graph& graph = results[0].graph();
  inputs_ = graph.inputs();
  const std::vector<Node>& all = graph.nodes();
  std::vector<bool> is_live(all.size());
  for (const Value& result : results) {
    if (result.graph() != graph) throw ValueError("the results belong to different graphs");
    is_live[result.number()] = true;
  }
  for (std::size_t node = all.size(); node-- > 0;) {
    if (!is_live[node]) continue;
    for (const int operand : all[node].operands) is_live[operand] = true;
  }
  std::vector<int> numbers(all.size());
  nodes_.reserve(std::ranges::count(is_live, true));
  for (std::size_t node = 0; node < all.size(); ++node) {
    if (!is_live[node]) continue;
    numbers[node] = static_cast<int>(nodes_.size());
    for (int& operand : nodes_.emplace_back(all[node]).operands) operand = numbers[operand];
  }
  for (const Value& result : results) results_.push_back(numbers[result.number()]);
  outline_ = outline_of(nodes_, results_);
  cpu_plan_ = plan_of(*this, Fusion::cpu);
}

Tensors Program::run(std::span<const View> inputs,
                     std::span<const std::optional<MutableView>> targets, Device device,
                     Device home, const RunOptions& options) const {
  if (std::ssize(inputs) != inputs_ || targets.size() != results_.size()) {
    throw ValueError(concat("expected ", inputs_, " inputs and ", results_.size(), " targets, got ",
                            inputs.size(), " and ", targets.size()));
  }
  for (const Node& node : nodes_) {
    if (const auto* scalar = node.as<Scalar>();
        scalar != nullptr && scalar->parameter >= std::ssize(options.numbers))
      throw ValueError(concat("parameter ", scalar->parameter, " has no value"));
    const auto* input = node.as<Input>();
    if (input == nullptr) continue;
    const View& given = inputs[input->number];
    if (given.dtype() != node.type.dtype || !std::ranges::equal(given.shape(), node.type.sizes)) {
      throw ValueError(concat("input ", input->number, " must be ", node.type.dtype,
                              node.type.shape(), ", got ", given.dtype(), given.shape()));
    }
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const ArrayType& type = nodes_[results_[i]].type;
    if (targets[i]) require_fit_output(*targets[i], type.dtype, type.shape());
  }
  require_device(device);
  // The caller asked for no float64, so the host does what such a device cannot.
  if (!device.is_host() && !Accelerator::of(device).traits().float64 &&
      has_float64_inside_only(nodes_, results_))
    device = Device();
  const Fusion fusion = fusion_for(device);
  return execute(*this, *(fusion == Fusion::cpu ? cpu_plan_ : plan_of(*this, fusion)), inputs,
                 targets, device, home, options);
}

bool Program::writes_directly(int result) const {
  int node = results_.at(result);
  while (nodes_[node].as<Reshape>() != nullptr) node = nodes_[node].operands[0];
  return cpu_plan_->writers[node].step >= 0;
}

std::int64_t Program::constant_bytes() const {
  std::int64_t bytes = 0;
  for (const Node& node : nodes_) {
    if (const auto* opaque = node.as<Opaque>(); opaque != nullptr && opaque->name == "constant")
      bytes += element_count(node.type.shape()) * size_of(node.type.dtype);
  }
  return bytes;
}

Value Call::input(const View& x) {
  inputs_.push_back(x);
  return graph_.input(x.dtype(), x.shape());
}

std::optional<Value> Call::input(const std::optional<View>& x) {
  return x ? std::optional(input(*x)) : std::nullopt;
}

Tensors Call::finish(const Values& results, std::optional<Device> device) const {
  const Device home = inputs_.at(0).device();
  return Program(results).run(inputs_, std::vector<std::optional<MutableView>>(results.size()),
                              device.value_or(home), home);
}

Tensor Call::finish(const Value& result, const std::optional<MutableView>& out,
                    std::optional<Device> device) const {
  return run_as_function(Program({result}), inputs_, out, device);
}

void Call::write(const Values& results, const std::vector<std::optional<MutableView>>& targets,
                 Device device) const {
  Program(results).run(inputs_, targets, device, device);
}

Tensor run_as_function(const Program& program, std::span<const View> inputs,
                       const std::optional<MutableView>& out, std::optional<Device> device) {
  const Placement placement(inputs.front(), device);
  const ArrayType& type = program.nodes()[program.results().front()].type;
  // The program itself sees to any overlap with the inputs.
  const Output output(placement, out, type.dtype, type.shape(), {});
  const std::optional<MutableView> target = output.target();
  program.run(inputs, {&target, 1}, placement.device(), target->device());
  return output.finish();
}

}  // namespace samebits::graph
