#include "graph/plan.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "graph/emitter.hpp"
#include "graph/partition.hpp"

namespace samebits::graph {
namespace {

using Kind = Instruction::Kind;

/// Turns a part into instructions. A cast next to memory becomes part of the load or the store.
class GroupBuilder {
 public:
  GroupBuilder(const std::vector<Node>& nodes, const std::vector<int>& part_of, const Part& part)
      : nodes_(nodes),
        part_of_(part_of),
        own_(part_of[part.members[0]]),
        group_{part.domain, part.axes} {}

  Group build(const Part& part, const std::vector<bool>& escapes) {
    for (const int member : part.members) {
      // Operands come first, so this keeps the order in which the formula was written.
      if (nodes_[member].as<Cast>() == nullptr) instruction_of(member);
      if (!escapes[member]) continue;
      const bool converts = nodes_[member].as<Cast>() != nullptr;
      group_.stores.push_back(
          {instruction_of(converts ? nodes_[member].operands[0] : member), member});
    }
    return std::move(group_);
  }

 private:
  int instruction_of(int number) {
    if (const auto known = numbers_.find(number); known != numbers_.end()) return known->second;
    const Node& node = nodes_[number];
    Instruction made{Kind::cast, node.type.dtype, is_per_row(node.type)};
    if (node.as<Scalar>() != nullptr) {
      made.kind = Kind::scalar;
      made.detail = static_cast<int>(group_.scalars.size());
      group_.scalars.push_back(number);
    } else if (part_of_[number] != own_) {
      made.kind = Kind::load;
      made.detail = static_cast<int>(group_.loads.size());
      const bool converts = part_of_[number] < 0 && is_fusible_cast(nodes_, number);
      group_.loads.push_back(converts ? node.operands[0] : number);
    } else {
      for (const int operand : node.operands) made.operands.push_back(instruction_of(operand));
      if (const auto* map = node.as<Map>()) {
        made.kind = Kind::map;
        made.detail = map->operation;
      } else if (const auto* reduce = node.as<Reduce>()) {
        made.kind = Kind::reduce;
        made.detail = static_cast<int>(reduce->statistic);
      }
    }
    group_.instructions.push_back(std::move(made));
    return numbers_[number] = static_cast<int>(group_.instructions.size()) - 1;
  }

  [[nodiscard]] bool is_per_row(const ArrayType& type) const {
    const int missing = group_.domain.size() - static_cast<int>(type.sizes.size());
    for (int axis = missing; axis < group_.domain.size(); ++axis) {
      if (has_axis(group_.axes, axis) && type.sizes[axis - missing] != 1) return false;
    }
    return group_.axes != 0;
  }

  const std::vector<Node>& nodes_;
  const std::vector<int>& part_of_;
  const int own_;
  Group group_;
  std::map<int, int> numbers_;
};

class Planner {
 public:
  Planner(const std::vector<Node>& nodes, const std::vector<int>& results, Fusion fusion)
      : nodes_(nodes),
        results_(results),
        fusion_(fusion),
        parts_(partition(nodes, results, fusion)),
        part_of_(nodes.size(), -1),
        escapes_(nodes.size()),
        last_uses_(nodes.size(), -1) {
    for (int part = 0; part < std::ssize(parts_); ++part) {
      for (const int member : parts_[part].members) part_of_[member] = part;
    }
    for (const int result : results) escapes_[result] = true;
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      for (const int operand : nodes[node].operands)
        escapes_[operand] = escapes_[operand] || part_of_[operand] != part_of_[node];
      if (const auto* input = nodes[node].as<Input>()) plan_.last_readers.resize(input->number + 1);
    }
    plan_.writers.resize(nodes.size());
  }

  Plan run() {
    for (const Part& part : parts_) {
      if (std::optional<Group> group = group_of(part)) {
        add_group(std::move(*group), part);
      } else {
        for (const int member : part.members) add_node(member);
      }
    }
    const int end = static_cast<int>(plan_.steps.size());
    for (const int result : results_) note_read(result, {end, -1});
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      if (last_uses_[node] >= 0 && last_uses_[node] < end)
        plan_.steps[last_uses_[node]].spent.push_back(node);
    }
    return std::move(plan_);
  }

 private:
  [[nodiscard]] std::optional<Group> group_of(const Part& part) const {
    const auto is_map = [&](int node) { return nodes_[node].as<Map>() != nullptr; };
    // Reductions alone have faster kernels of their own.
    if (!part.is_fusible || std::ranges::none_of(part.members, is_map)) return std::nullopt;
    Group group = GroupBuilder(nodes_, part_of_, part).build(part, escapes_);
    if (group.loads.size() + group.stores.size() > kMostArrays) return std::nullopt;
    if (fusion_ == Fusion::device) group.source = emit(group, nodes_);
    return group;
  }

  void add_node(int number) {
    const Position here{static_cast<int>(plan_.steps.size()), 0};
    plan_.steps.push_back({number});
    sharing_.clear();
    const Node& node = nodes_[number];
    const bool is_elementwise = node.as<Map>() != nullptr || node.as<Cast>() != nullptr;
    const bool has_writer = node.as<Opaque>() != nullptr && node.as<Opaque>()->writer;
    if (is_elementwise || has_writer || node.as<Contract>() != nullptr)
      plan_.writers[number] = here;
    for (const int operand : node.operands)
      note_read(operand, {here.step, is_elementwise ? 0 : -1});
  }

  void add_group(Group group, const Part& part) {
    const bool shares = fusion_ == Fusion::device && group.axes == 0 && !sharing_.empty() &&
                        plan_.steps.back().groups[0].source == group.source &&
                        std::ranges::find(sharing_, part.component) == sharing_.end();
    if (!shares) {
      plan_.steps.emplace_back();
      sharing_.clear();
    }
    sharing_.push_back(part.component);
    std::vector<Group>& groups = plan_.steps.back().groups;
    const Position here{static_cast<int>(plan_.steps.size()) - 1, static_cast<int>(groups.size())};
    for (const int load : group.loads) note_read(load, here);
    for (const int scalar : group.scalars) note_read(scalar, here);
    for (const Store& store : group.stores) plan_.writers[store.node] = here;
    // A device that has no room for the group's parameters evaluates its nodes one by one.
    for (const int member : part.members) {
      last_uses_[member] = here.step;
      for (const int operand : nodes_[member].operands) last_uses_[operand] = here.step;
    }
    groups.push_back(std::move(group));
  }

  void note_read(int number, Position by) {
    last_uses_[number] = by.step;
    const Node& node = nodes_[number];
    if (const auto* input = node.as<Input>()) {
      Position& last = plan_.last_readers[input->number];
      last = last.step == by.step && last != by ? Position{by.step, -1} : by;
    } else if (part_of_[number] < 0 && !node.operands.empty()) {
      note_read(node.operands[0], {by.step, -1});
    }
  }

  const std::vector<Node>& nodes_;
  const std::vector<int>& results_;
  const Fusion fusion_;
  const std::vector<Part> parts_;
  std::vector<int> part_of_;
  /// Whether anything outside a node's part needs it.
  std::vector<bool> escapes_;
  std::vector<int> last_uses_;
  /// The components of the groups in the last step.
  std::vector<int> sharing_;
  Plan plan_;
};

}  // namespace

std::shared_ptr<const Plan> plan_of(const Program& program, Fusion fusion) {
  // Each thread has its own cache, so there is no lock for a fork to leave held.
  using ByFusion = std::array<std::shared_ptr<const Plan>, 3>;
  thread_local std::unordered_map<std::string, ByFusion> plans;
  thread_local std::size_t bytes = 0;
  constexpr std::size_t kMostBytesOfOutlines = 1 << 20;
  auto known = plans.find(program.outline());
  if (known == plans.end()) {
    if (bytes > kMostBytesOfOutlines) plans.clear();
    bytes = (plans.empty() ? 0 : bytes) + program.outline().size();
    known = plans.emplace(program.outline(), ByFusion()).first;
  }
  std::shared_ptr<const Plan>& plan = known->second.at(static_cast<std::size_t>(fusion));
  if (!plan)
    plan = std::make_shared<const Plan>(Planner(program.nodes(), program.results(), fusion).run());
  return plan;
}

}  // namespace samebits::graph
