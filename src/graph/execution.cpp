// One run of a plan: where each node's array lies, and when it is let go.

#include "graph/execution.hpp"

#include <algorithm>
#include <map>

#include "core/gather.hpp"
#include "core/text.hpp"
#include "device/output.hpp"
#include "graph/recycler.hpp"
#include "graph/reference.hpp"
#include "numeric/element.hpp"
#include "ops/elementwise/backends.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/table.hpp"

namespace samebits::graph {
namespace {

/// The inputs that are read in place, by address, since an optimiser's graph has thousands.
class InputIndex {
 public:
  void add(int number, const View& input) { entries_.push_back({addresses_of(input), number}); }

  void sort() {
    std::ranges::sort(entries_, {}, [](const Entry& entry) { return entry.addresses.begin; });
    std::int64_t reach = 0;
    for (Entry& entry : entries_) entry.reach = reach = std::max(reach, entry.addresses.end);
  }

  /// Whether `is_safe(number)` holds for each input that may overlap the array.
  template <class IsSafe>
  [[nodiscard]] bool all_that_overlap(const View& array, const IsSafe& is_safe) const {
    const Addresses own = addresses_of(array);
    auto entry = std::ranges::lower_bound(entries_, own.end, {},
                                          [](const Entry& one) { return one.addresses.begin; });
    while (entry != entries_.begin() && (--entry)->reach > own.begin) {
      if (entry->addresses.end > own.begin && !is_safe(entry->number)) return false;
    }
    return true;
  }

 private:
  struct Entry {
    Addresses addresses;
    int number;
    /// The furthest end of this entry and those before it.
    std::int64_t reach = 0;
  };

  std::vector<Entry> entries_;
};

class Execution {
 public:
  Execution(const Program& program, const Plan& plan, std::span<const View> inputs, Device device,
            Device home, const RunOptions& options)
      : nodes_(program.nodes()),
        results_(program.results()),
        plan_(plan),
        inputs_(inputs),
        device_(device),
        home_(home),
        options_(options),
        arrays_(nodes_.size()) {}

  Tensors run(std::span<const std::optional<MutableView>> targets) {
    const std::vector<bool> is_written = aim_at(targets);
    for (const Step& step : plan_.steps) {
      if (step.groups.empty()) {
        array(step.node);
      } else {
        run_groups(step.groups);
      }
      for (const int node : step.spent) {
        arrays_[node].reset();
        later_results_.erase(node);
      }
    }
    // All are settled before any is copied, because a copy may overwrite an input.
    Tensors results;
    results.reserve(results_.size());
    for (std::size_t i = 0; i < results_.size(); ++i)
      results.push_back(is_written[i] ? Tensor(*targets[i], nullptr) : own_result(i, results));
    for (std::size_t i = 0; i < results_.size(); ++i) {
      if (is_written[i]) continue;
      if (targets[i]) copy_into(*targets[i], results[i]);
      if (targets[i] || !share_memory(home_, device_))
        results[i] = targets[i] ? Tensor(*targets[i], nullptr) : reachable_from(home_, results[i]);
    }
    return results;
  }

 private:
  /// Gives a target to the step that computes its result, where that cannot spoil an input.
  std::vector<bool> aim_at(std::span<const std::optional<MutableView>> targets) {
    InputIndex index;
    for (int number = 0; number < std::ssize(plan_.last_readers); ++number) {
      if (share_memory(inputs_[number].device(), device_)) index.add(number, inputs_[number]);
    }
    index.sort();
    std::vector<bool> is_written(results_.size());
    for (std::size_t i = 0; i < results_.size(); ++i) {
      if (!targets[i] || !share_memory(targets[i]->device(), device_)) continue;
      int node = results_[i];
      std::optional<View> place = targets[i];
      while (place && plan_.writers[node].step < 0) {
        const Node& view = nodes_[node];
        node = view.operands.empty() ? node : view.operands[0];
        place = undo_view(view, nodes_[node].type.shape(), *place);
      }
      const Position writer = plan_.writers[node];
      is_written[i] =
          place && !places_.contains(node) && index.all_that_overlap(*place, [&](int number) {
            const Position reader = plan_.last_readers[number];
            return reader.step < writer.step ||
                   (reader == writer && coincides(inputs_[number], *place));
          });
      if (is_written[i]) places_.emplace(node, *place);
    }
    return is_written;
  }

  /// In memory that nothing else refers to.
  Tensor own_result(std::size_t i, const Tensors& earlier) {
    const Tensor& result = array(results_[i]);
    const auto shares = [&](const Tensor& other) { return other.owner() == result.owner(); };
    const bool is_own = result.owner() != nullptr && span_of(result).count == result.size() &&
                        std::ranges::none_of(earlier, shares);
    return is_own ? result : to_device(result, label());
  }

  [[nodiscard]] Device label() const { return share_memory(home_, device_) ? home_ : device_; }

  const Tensor& keep(int node, Tensor array) {
    return *(arrays_[node] = std::make_unique<Tensor>(std::move(array)));
  }

  /// Where to write a node. A new array follows the layout of an operand, to spare transposing it.
  template <class Operands>
  Tensor destination(int node, const Operands& operands) {
    if (const auto place = places_.find(node); place != places_.end())
      return {place->second, nullptr};
    const Shape shape = nodes_[node].type.shape();
    Tensor made = recycler_.make(nodes_[node].type.dtype, shape, label());
    const auto model = std::ranges::find(operands, shape, &View::shape);
    const auto strides = model == operands.end() ? std::nullopt : strides_like(*model);
    return strides ? Tensor(View(made.location(), made.dtype(), shape, *strides), made.owner())
                   : made;
  }

  [[nodiscard]] SbValue value_of(const Scalar& scalar, DType dtype) const {
    if (scalar.parameter < 0) return scalar.value;
    const SbValue value = typed_number(options_.numbers[scalar.parameter], dtype);
    return scalar.is_negated ? operate(SB_NEGATIVE, dtype, value) : value;
  }

  [[nodiscard]] Tensor on_host(const Scalar& scalar, DType dtype) const {
    Tensor number(dtype, {});
    store_value(number.mutable_bytes(), 0, dtype, value_of(scalar, dtype));
    return number;
  }

  /// A map takes a scalar as a parameter, which spares an upload.
  Tensor operand_of_map(int node) {
    const auto* scalar = nodes_[node].as<Scalar>();
    return scalar != nullptr ? on_host(*scalar, nodes_[node].type.dtype) : array(node);
  }

  Tensor operand_of(const Node& reader, int node) {
    if (reader.as<Map>() != nullptr) return operand_of_map(node);
    const auto* opaque = reader.as<Opaque>();
    const auto* input = nodes_[node].as<Input>();
    if (opaque != nullptr && opaque->reads_anywhere && input != nullptr &&
        misalignment_of(*input) == 0)
      return {inputs_[input->number], nullptr};
    return array(node);
  }

  /// Evaluates the node alone, unless a step has done so.
  const Tensor& array(int number) {
    if (arrays_[number]) return *arrays_[number];
    const Node& node = nodes_[number];
    if (node.as<Contract>() != nullptr) return keep(number, contraction(number));
    Tensors operands;
    operands.reserve(node.operands.size());
    for (const int operand : node.operands) operands.push_back(operand_of(node, operand));
    return keep(number, std::visit([&](const auto& how) { return evaluate(how, number, operands); },
                                   node.operation));
  }

  Tensor evaluate(const Input& input, int /*node*/, const Tensors& /*operands*/) const {
    const View& given = inputs_[input.number];
    const int misalignment = misalignment_of(input);
    if (misalignment == 0) return reachable_from(device_, given);
    const Tensor copy(given.dtype(), given.shape());
    gather(copy.mutable_bytes(), given.bytes() + misalignment, size_of(given.dtype()),
           extents_of(given), 0, given.size());
    return share_memory(Device(), device_) ? copy : reachable_from(device_, copy);
  }

  Tensor evaluate(const Scalar& scalar, int node, const Tensors& /*operands*/) const {
    Tensor number = on_host(scalar, nodes_[node].type.dtype);
    return device_.is_host() ? number : reachable_from(device_, number);
  }

  Tensor evaluate(const Cast& /*cast*/, int node, const Tensors& operands) {
    Tensor out = destination(node, operands);
    evaluate_map(SB_COPY, out.dtype(), operands, out, device_);
    return out;
  }

  Tensor evaluate(const Map& map, int node, const Tensors& operands) {
    Tensor out = destination(node, operands);
    evaluate_map(map.operation, operands[0].dtype(), operands, out, device_);
    return out;
  }

  Tensor evaluate(const Reduce& reduce, int node, const Tensors& operands) const {
    return evaluate_reduction(reduce, operands[0], nodes_[node].type.dtype, device_);
  }

  Tensor evaluate(const Contract& /*contract*/, int node, const Tensors& operands,
                  std::array<int, 2> misalignments = {}) {
    Tensor out = destination(node, Tensors());
    evaluate_contraction(operands, out, device_, misalignments);
    return out;
  }

  [[nodiscard]] int misalignment_of(const Input& input) const {
    return options_.misalignments.empty() ? 0 : options_.misalignments[input.number];
  }

  /// The CPU's products read a misaligned input where it lies. Any other step gets a copy.
  Tensor contraction(int number) {
    const Node& node = nodes_[number];
    Tensors operands;
    operands.reserve(node.operands.size());
    std::array<int, 2> misalignments = {};
    for (const int operand : node.operands) {
      int base = operand;
      while (nodes_[base].as<Restride>() != nullptr) base = nodes_[base].operands[0];
      const auto* input = nodes_[base].as<Input>();
      const bool is_read_in_place = input != nullptr && misalignment_of(*input) != 0 &&
                                    operands.size() < 2 && has_cpu_kernels(device_) &&
                                    nodes_[base].type.dtype == node.type.dtype;
      if (is_read_in_place) misalignments.at(operands.size()) = misalignment_of(*input);
      operands.push_back(is_read_in_place ? view_of_input(operand) : array(operand));
    }
    return evaluate(Contract(), number, operands, misalignments);
  }

  [[nodiscard]] Tensor view_of_input(int number) const {
    const Node& node = nodes_[number];
    if (const auto* input = node.as<Input>()) return {inputs_[input->number], nullptr};
    return evaluate_view(node, view_of_input(node.operands[0]));
  }

  Tensor evaluate(const Restride& /*how*/, int node, const Tensors& operands) const {
    return evaluate_view(nodes_[node], operands[0]);
  }

  Tensor evaluate(const Reshape& /*how*/, int node, const Tensors& operands) const {
    return evaluate_view(nodes_[node], operands[0]);
  }

  Tensor evaluate(const Opaque& opaque, int node, const Tensors& operands) {
    if (opaque.writer) {
      Tensor out = destination(node, Tensors());
      opaque.writer(operands, out, device_);
      return out;
    }
    Tensors results = opaque.procedure(operands, device_);
    Tensor first = as_declared(results.at(0), node);
    if (results.size() > 1) later_results_[node] = std::move(results);
    return first;
  }

  Tensor evaluate(const Pick& pick, int node, const Tensors& /*operands*/) const {
    return as_declared(later_results_.at(nodes_[node].operands[0]).at(pick.result), node);
  }

  /// Later steps trust a node's type, and would read out of bounds if a procedure had broken it.
  [[nodiscard]] Tensor as_declared(const Tensor& result, int node) const {
    const ArrayType& type = nodes_[node].type;
    if (ArrayType(result.dtype(), result.shape()) != type) {
      throw std::logic_error(concat("a procedure gave ", result.dtype(), result.shape(), " for ",
                                    type.dtype, type.shape()));
    }
    return share_memory(result.device(), device_) ? result : reachable_from(device_, result);
  }

  void run_groups(const std::vector<Group>& groups) {
    if (groups.size() == 1 && run_as_one_map(groups[0])) return;
    std::vector<GroupTask> tasks;
    tasks.reserve(groups.size());
    for (const Group& group : groups) {
      GroupTask task = task_of(group);
      if (device_.is_host()) {
        run_on_cpu(task, device_);
      } else if (fits_a_kernel(task, device_)) {
        tasks.push_back(std::move(task));
      } else {
        run_unfused(group);
      }
    }
    if (!tasks.empty()) run_on_device(tasks, device_);
  }

  GroupTask task_of(const Group& group) {
    GroupTask task{group, {}, {}};
    task.arrays.reserve(group.loads.size() + group.stores.size());
    for (const int load : group.loads) task.arrays.push_back(&array(load));
    const auto loaded = std::ranges::find_if(
        task.arrays, [&](const Tensor* one) { return one->shape() == group.domain; });
    const std::span model(loaded == task.arrays.end() ? nullptr : *loaded,
                          loaded == task.arrays.end() ? 0 : 1);
    for (const Store& store : group.stores)
      task.arrays.push_back(&keep(store.node, destination(store.node, model)));
    for (const int scalar : group.scalars)
      task.scalars.push_back(value_of(*nodes_[scalar].as<Scalar>(), nodes_[scalar].type.dtype).re);
    return task;
  }

  /// The elementwise engine converts operands as it goes, and narrows float32 results.
  bool run_as_one_map(const Group& group) {
    const Instruction& map = group.instructions.back();
    if (group.axes != 0 || group.stores.size() != 1 ||
        group.instructions.size() != group.loads.size() + group.scalars.size() + 1)
      return false;
    const int node = group.stores[0].node;
    const DType stored = nodes_[node].type.dtype;
    bool converts = stored != map.dtype;
    for (const int load : group.loads) converts = converts || nodes_[load].type.dtype != map.dtype;
    const bool narrows = is_real_floating(stored) && working_dtype(stored) == map.dtype;
    // It takes a 16-bit operation's operands straight to float32, which would skip their rounding.
    const bool is_short = map.dtype == DType::float16 || map.dtype == DType::bfloat16;
    if ((converts && (is_short || is_maths(map.detail))) || (stored != map.dtype && !narrows))
      return false;
    Tensors operands;
    operands.reserve(map.operands.size());
    for (const int number : map.operands) {
      const Instruction& operand = group.instructions[number];
      const bool is_scalar = operand.kind == Instruction::Kind::scalar;
      operands.push_back(operand_of_map((is_scalar ? group.scalars : group.loads)[operand.detail]));
    }
    evaluate_map(map.detail, map.dtype, operands, keep(node, destination(node, operands)), device_);
    return true;
  }

  /// No target is written until all its nodes are known, as one of them may be an input.
  void run_unfused(const Group& group) {
    Tensors outs;
    for (const Store& store : group.stores) {
      outs.push_back(*arrays_[store.node]);
      arrays_[store.node].reset();
      places_.erase(store.node);
    }
    for (const Store& store : group.stores) array(store.node);
    for (std::size_t i = 0; i < outs.size(); ++i) {
      copy_into(outs[i], array(group.stores[i].node));
      keep(group.stores[i].node, outs[i]);
    }
  }

  const std::vector<Node>& nodes_;
  const std::vector<int>& results_;
  const Plan& plan_;
  const std::span<const View> inputs_;
  const Device device_;
  const Device home_;
  const RunOptions& options_;
  Recycler recycler_;
  std::vector<std::unique_ptr<Tensor>> arrays_;
  /// The targets that steps write to, by node.
  std::map<int, View> places_;
  std::map<int, Tensors> later_results_;
};

}  // namespace

Tensors execute(const Program& program, const Plan& plan, std::span<const View> inputs,
                std::span<const std::optional<MutableView>> targets, Device device, Device home,
                const RunOptions& options) {
  return Execution(program, plan, inputs, device, home, options).run(targets);
}

}  // namespace samebits::graph
