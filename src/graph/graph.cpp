#include "graph/graph.hpp"

#include <map>

#include "core/text.hpp"

namespace samebits::graph {
namespace {

/// All that a node's value depends on, or nothing for a kind that is not worth comparing.
std::vector<std::int64_t> identity_of(const Node& node) {
  std::vector<std::int64_t> words;
  if (const auto* map = node.as<Map>()) {
    words = {map->operation};
  } else if (const auto* reduce = node.as<Reduce>()) {
    words = {static_cast<std::int64_t>(reduce->statistic), static_cast<std::int64_t>(reduce->axes)};
  } else if (node.as<Cast>() == nullptr) {
    return {};
  }
  words.insert(words.end(), node.operands.begin(), node.operands.end());
  words.push_back(static_cast<std::int64_t>(node.type.dtype));
  words.push_back(static_cast<std::int64_t>(node.operation.index()));
  return words;
}

}  // namespace

struct Graph::Contents {
  std::vector<Node> nodes;
  std::map<std::vector<std::int64_t>, int> known;
  int inputs = 0;
  bool holds_definitions = false;
};

Graph::Graph() : contents_(std::make_shared<Contents>()) {}

Graph Graph::of_definitions() {
  Graph graph;
  graph.contents_->holds_definitions = true;
  return graph;
}

bool Graph::holds_definitions() const { return contents_->holds_definitions; }

Value Graph::input(DType dtype, const Shape& shape) const {
  Value made = add(Input{contents_->inputs}, {}, {dtype, shape});
  ++contents_->inputs;
  return made;
}

Value Graph::add(Operation operation, std::span<const Value> operands, ArrayType type) const {
  element_count(type.shape());
  Node node{std::move(operation), {}, std::move(type)};
  for (const Value& operand : operands) {
    if (operand.graph() != *this) throw ValueError("the operands belong to different graphs");
    node.operands.push_back(operand.number());
  }
  const int number = static_cast<int>(contents_->nodes.size());
  if (std::vector<std::int64_t> identity = identity_of(node); !identity.empty()) {
    const auto [entry, is_new] = contents_->known.emplace(std::move(identity), number);
    if (!is_new) return {*this, entry->second};
  }
  contents_->nodes.push_back(std::move(node));
  return {*this, number};
}

const std::vector<Node>& Graph::nodes() const { return contents_->nodes; }

int Graph::inputs() const { return contents_->inputs; }

std::int64_t Value::length(std::int64_t axis) const {
  const int own = resolve_axis(axis, rank());
  return rank() == 0 ? 1 : node().type.sizes[own];
}

}  // namespace samebits::graph
