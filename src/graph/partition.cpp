// A greedy partition: each node joins a part that it fits and that comes after all it needs.

#include "graph/partition.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "graph/tape_kernels.hpp"

namespace samebits::graph {
namespace {

/// A kernel's compile time and registers grow with its nodes.
constexpr std::size_t kMostMembers = 48;

/// A longer row outgrows a core's cache, and is better shared among threads or work-groups.
constexpr std::int64_t kLongestRow = 1 << 17;

bool is_real_arithmetic(DType type) { return !is_complex(type) && !is_storage(type); }

bool are_trailing(const Shape& shape, AxisSet axes) {
  bool has_begun = false;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (has_begun && !has_axis(axes, axis)) return false;
    has_begun = has_axis(axes, axis);
  }
  return true;
}

std::vector<int> components_of(const std::vector<Node>& nodes) {
  std::vector<int> leaders(nodes.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](int node) {
    while (leaders[node] != node) node = leaders[node] = leaders[leaders[node]];
    return node;
  };
  for (int node = 0; node < std::ssize(nodes); ++node) {
    for (const int operand : nodes[node].operands) {
      if (nodes[operand].as<Scalar>() == nullptr) leaders[leader_of(node)] = leader_of(operand);
    }
  }
  for (int node = 0; node < std::ssize(nodes); ++node) leaders[node] = leader_of(node);
  return leaders;
}

class Partitioner {
 public:
  Partitioner(const std::vector<Node>& nodes, Fusion fusion)
      : nodes_(nodes),
        fusion_(fusion),
        components_(components_of(nodes)),
        part_of_(nodes.size(), -1) {}

  std::vector<Part> run(const std::vector<int>& results) {
    // A cast that a result is made from gets a step, which can then write it to the target.
    std::vector<bool> is_wanted(nodes_.size());
    for (int node : results) {
      while (is_view(node)) node = nodes_[node].operands[0];
      is_wanted[node] = true;
    }
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      const Node& own = nodes_[node];
      if (own.as<Input>() != nullptr || own.as<Scalar>() != nullptr || own.as<Pick>() != nullptr ||
          is_view(node))
        continue;
      if (own.as<Cast>() != nullptr) {
        const int part = part_of_[own.operands[0]];
        if (part >= 0 && drafts_[part].part.is_fusible && is_fusible_cast(nodes_, node)) {
          join(part, node);
        } else if (is_wanted[node]) {
          join(open(node, false), node);
        }
      } else {
        join(is_fusible(own) ? part_for(node) : open(node, false), node);
      }
    }
    std::ranges::sort(drafts_, {}, &Draft::turn);
    std::vector<Part> parts;
    parts.reserve(drafts_.size());
    for (Draft& draft : drafts_) parts.push_back(std::move(draft.part));
    return parts;
  }

 private:
  struct Draft {
    Part part;
    int turn = 0;
    /// Until another part reads from it, it may move to a later turn.
    bool is_read = false;
    std::optional<DType> reduced_type = {};
  };

  [[nodiscard]] bool is_view(int node) const {
    return nodes_[node].as<Restride>() != nullptr || nodes_[node].as<Reshape>() != nullptr;
  }

  [[nodiscard]] bool is_fusible(const Node& node) const {
    if (fusion_ == Fusion::none || node.operands.empty()) return false;
    const ArrayType& of = nodes_[node.operands[0]].type;
    if (node.as<Map>() != nullptr)
      return is_real_arithmetic(of.dtype) && element_count(node.type.shape()) > 0;
    const auto* reduce = node.as<Reduce>();
    if (reduce == nullptr || element_count(of.shape()) == 0 || of.dtype != node.type.dtype ||
        (of.dtype != DType::float32 && of.dtype != DType::float64))
      return false;
    const std::int64_t length = element_count(of.shape()) / element_count(node.type.shape());
    if (length < 2 || length > kLongestRow) return false;
    // Rows that fill no vector are better reduced many at a time.
    return fusion_ == Fusion::device ||
           (length >= kShortestVectorRow && are_trailing(of.shape(), reduce->axes));
  }

  /// The part that computes a node or what it is made from, or -1 for an input's or a scalar's.
  [[nodiscard]] int origin_of(int node) const {
    while (part_of_[node] < 0 && !nodes_[node].operands.empty()) node = nodes_[node].operands[0];
    return part_of_[node];
  }

  [[nodiscard]] bool fits(int index, int node) const {
    const Draft& draft = drafts_[index];
    const Node& own = nodes_[node];
    if (draft.part.members.size() >= kMostMembers) return false;
    for (const int operand : own.operands) {
      // A view of a member needs the whole of it.
      if (origin_of(operand) == index && part_of_[operand] != index) return false;
    }
    const Part& part = draft.part;
    if (const auto* reduce = own.as<Reduce>()) {
      return nodes_[own.operands[0]].type.shape() == part.domain &&
             (part.axes == 0 ||
              (part.axes == reduce->axes && draft.reduced_type == own.type.dtype));
    }
    return own.type.shape() == part.domain ||
           own.type.shape() == reduced_shape(part.domain, part.axes, true);
  }

  int part_for(int node) {
    int earliest = 0;
    for (const int operand : nodes_[node].operands) {
      if (const int origin = origin_of(operand); origin >= 0)
        earliest = std::max(earliest, drafts_[origin].turn);
    }
    for (const int operand : nodes_[node].operands) {
      const int part = part_of_[operand];
      if (part < 0 || !drafts_[part].part.is_fusible || !fits(part, node)) continue;
      if (drafts_[part].turn < earliest && !drafts_[part].is_read) drafts_[part].turn = turns_++;
      if (drafts_[part].turn >= earliest) return part;
    }
    // Only the newest is tried, so that planning a long graph stays linear.
    const auto newest = newest_.find({components_[node], domain_of(node).sizes});
    if (newest != newest_.end() && drafts_[newest->second].turn >= earliest &&
        !drafts_[newest->second].is_read && fits(newest->second, node))
      return newest->second;
    return newest_[{components_[node], domain_of(node).sizes}] = open(node, true);
  }

  [[nodiscard]] const ArrayType& domain_of(int node) const {
    const Node& own = nodes_[node];
    return own.as<Reduce>() != nullptr ? nodes_[own.operands[0]].type : own.type;
  }

  int open(int node, bool is_fusible) {
    drafts_.push_back({{{}, is_fusible, domain_of(node).shape(), 0, components_[node]}, turns_++});
    return static_cast<int>(drafts_.size()) - 1;
  }

  void join(int index, int node) {
    Draft& draft = drafts_[index];
    draft.part.members.push_back(node);
    part_of_[node] = index;
    if (const auto* reduce = nodes_[node].as<Reduce>()) {
      draft.part.axes = reduce->axes;
      draft.reduced_type = nodes_[node].type.dtype;
    }
    for (const int operand : nodes_[node].operands) {
      if (const int origin = origin_of(operand); origin >= 0 && origin != index)
        drafts_[origin].is_read = true;
    }
  }

  const std::vector<Node>& nodes_;
  const Fusion fusion_;
  const std::vector<int> components_;
  std::vector<int> part_of_;
  std::vector<Draft> drafts_;
  std::map<std::pair<int, std::vector<std::int64_t>>, int> newest_;
  int turns_ = 0;
};

}  // namespace

bool is_fusible_cast(const std::vector<Node>& nodes, int number) {
  const Node& node = nodes[number];
  return node.as<Cast>() != nullptr && is_real_arithmetic(node.type.dtype) &&
         is_real_arithmetic(nodes[node.operands[0]].type.dtype);
}

std::vector<Part> partition(const std::vector<Node>& nodes, const std::vector<int>& results,
                            Fusion fusion) {
  return Partitioner(nodes, fusion).run(results);
}

}  // namespace samebits::graph
