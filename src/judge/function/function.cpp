#include "judge/function/function.hpp"

#include "ops/table.hpp"

namespace samebits::judging {
namespace {

bool is_named(const Node& node, std::initializer_list<std::string_view> names) {
  const auto* opaque = node.as<graph::Opaque>();
  return opaque != nullptr && std::ranges::find(names, opaque->name) != names.end();
}

/// One that is not listed gets the widest allowance. "moved" and "added" call back to a framework.
Role role_of_opaque(const Node& node) {
  if (is_named(node,
               {"checked_classes", "concatenate", "conjugate", "constant", "gather", "identity",
                "imag", "iota", "lu_unpack", "min", "mode", "moved", "pad", "random_flags",
                "random_integers", "random_uniform", "real", "scatter", "truncated_quotient"}))
    return Role::moves;
  if (is_named(node, {"argmax", "argmin", "argsort", "cummax", "cummin", "kthvalue", "median_low",
                      "topk"}))
    return Role::picks;
  if (is_named(node, {"searchsorted"})) return Role::decides;
  if (!is_named(node, {"added", "convolution", "cumsum", "embedding_gradient", "filter_gradient",
                       "masked_matmul", "overlap_add", "scatter_add", "transposed_convolution"}))
    return Role::other;
  return is_complex(node.type.dtype)    ? Role::other
         : is_floating(node.type.dtype) ? Role::adds
                                        : Role::moves;
}

Role role_of_map(int operation, DType operands) {
  if (!is_floating(operands)) return Role::moves;
  if (is_complex(operands)) return operation == SB_NEGATIVE ? Role::moves : Role::other;
  if (primitive(operation).rounds) return Role::rounds;
  const bool jumps = primitive(operation).group == Group::piecewise && operation != SB_WHERE &&
                     operation != SB_COPYSIGN && operation != SB_EQUAL;
  return jumps ? Role::decides : Role::moves;
}

Role role_of_cast(DType from, DType to) {
  if (is_complex(to)) return from == DType::complex128 ? Role::other : Role::moves;
  if (is_storage(to) || (is_integer(to) && is_floating(from))) return Role::decides;
  if (!is_floating(to) || from == DType::boolean) return Role::moves;
  return is_floating(from) && Grid::of(to).holds_all_of(Grid::of(from)) ? Role::moves
                                                                        : Role::rounds;
}

}  // namespace

Function::Function(Values results, Tensors inputs, std::vector<Step> steps)
    : results_(std::move(results)), inputs_(std::move(inputs)), steps_(std::move(steps)) {
  if (results_.empty()) throw ValueError("the reference returns no array");
  const int count = static_cast<int>(graph().nodes().size());
  roles_.resize(count);
  users_.resize(count);
  reaches_sum_.resize(count);
  std::vector<bool> is_live(count);
  for (const Value& result : results_) is_live[result.number()] = true;
  for (int node = count - 1; node >= 0; --node) {
    if (!is_live[node]) continue;
    live_.push_back(node);
    roles_[node] = find_role(node);
    for (const int operand : (*this)[node].operands) {
      is_live[operand] = true;
      users_[operand].push_back(node);
      if (reaches_sum_[node] || roles_[node] == Role::adds) reaches_sum_[operand] = true;
    }
  }
  std::ranges::reverse(live_);
}

Role Function::find_role(int node) const {
  const Node& own = (*this)[node];
  if (own.as<graph::Input>() != nullptr || own.as<graph::Scalar>() != nullptr) return Role::leaf;
  if (own.as<graph::Opaque>() != nullptr) return role_of_opaque(own);
  if (own.as<graph::Pick>() != nullptr) return role_of_opaque((*this)[own.operands[0]]);
  if (own.as<graph::Contract>() != nullptr) return Role::adds;
  const DType from = (*this)[own.operands[0]].type.dtype;
  if (const auto* map = own.as<graph::Map>()) return role_of_map(map->operation, from);
  if (own.as<graph::Cast>() != nullptr) return role_of_cast(from, own.type.dtype);
  const auto* reduce = own.as<graph::Reduce>();
  if (reduce == nullptr || reduce->statistic == graph::Statistic::max ||
      !is_floating(own.type.dtype))
    return Role::moves;
  return is_real_floating(from) ? Role::adds : Role::other;
}

bool Function::is_map(int node, int operation) const {
  const auto* map = (*this)[node].as<graph::Map>();
  return map != nullptr && map->operation == operation && is_real_floating(value(node).dtype());
}

bool Function::is_view(int node) const {
  return (*this)[node].as<graph::Restride>() != nullptr ||
         (*this)[node].as<graph::Reshape>() != nullptr;
}

bool Function::is_conversion(int node) const {
  const Node& own = (*this)[node];
  return own.as<graph::Cast>() != nullptr && is_real_floating(own.type.dtype) &&
         is_real_floating(value(own.operands[0]).dtype());
}

bool Function::is_matmul(int node) const {
  return (*this)[node].as<graph::Contract>() != nullptr ||
         is_named((*this)[node], {"masked_matmul"});
}

bool Function::is_product(int node) const {
  return is_matmul(node) ||
         is_named((*this)[node], {"convolution", "filter_gradient", "transposed_convolution"});
}

bool Function::has_bias(int node) const {
  const std::vector<int>& operands = (*this)[node].operands;
  return is_product(node) && operands.size() > 2 && is_floating(value(operands[2]).dtype());
}

bool Function::is_inner_quantiser(int node) const {
  const bool quantises = is_map(node, SB_ROUND) || is_storage(value(node).dtype());
  return role(node) == Role::decides && quantises && reaches_sum_[node];
}

int Function::source(int node) const {
  while (is_view(node) || is_conversion(node)) node = (*this)[node].operands[0];
  return node;
}

std::optional<double> Function::number(int node) const {
  const auto* scalar = (*this)[node].as<graph::Scalar>();
  if (scalar == nullptr || !is_real_floating(value(node).dtype())) return std::nullopt;
  return double_of(scalar->value.re, value(node).dtype());
}

int Function::shifted_exponent(int node) const {
  if (!is_map(node, SB_EXP)) return -1;
  const int exponent = source((*this)[node].operands[0]);
  const bool fits = is_map(exponent, SB_SUBTRACT) && value(exponent).shape() == value(node).shape();
  return fits && value((*this)[exponent].operands[1]).size() < value(node).size() ? exponent : -1;
}

std::int64_t Function::terms(int node) const {
  const Node& own = (*this)[node];
  const auto operand = [&](int i) { return value(own.operands[i]); };
  const std::int64_t results = std::max<std::int64_t>(value(node).size(), 1);
  if (is_matmul(node)) return operand(0).length(-1);
  if (own.as<graph::Reduce>() != nullptr) return operand(0).size() / results;
  if (is_named(own, {"convolution"})) return operand(1).length(-1);
  if (is_named(own, {"filter_gradient"})) return operand(1).size() / operand(1).length(1);
  if (is_named(own, {"transposed_convolution"}))
    return operand(0).size() * operand(1).length(-1) / results + 1;
  return 0;
}

Axes Function::axes(int node) const {
  Shape list;
  for (int axis = 0; axis < value(node).rank(); ++axis) {
    if (has_axis((*this)[node].as<graph::Reduce>()->axes, axis)) list.push_back(axis);
  }
  return Axes(list);
}

double Function::work() const {
  // A product does about this many terms in the time that another node takes for one element.
  constexpr double kTermsPerElement = 16;
  double total = 0;
  for (const int node : live_) {
    if (is_view(node)) continue;
    const double depth = is_product(node) ? static_cast<double>(terms(node)) / kTermsPerElement : 0;
    total += static_cast<double>(value(node).size()) * (1 + depth);
  }
  return total;
}

std::string Function::noun(int node) const {
  const Node& own = (*this)[node];
  const Value x = value(node);
  if (own.as<graph::Input>() != nullptr) return concat("the ", x.dtype(), x.shape(), " input");
  if (own.as<graph::Scalar>() != nullptr) return "a number";
  if (own.as<graph::Cast>() != nullptr) return concat("the cast to ", x.dtype());
  if (const auto* map = own.as<graph::Map>()) return concat("the ", primitive(map->operation).name);
  if (is_matmul(node)) return concat("the product over ", terms(node), " terms");
  if (const auto* opaque = own.as<graph::Opaque>()) return concat("the ", opaque->name);
  if (const auto* reduce = own.as<graph::Reduce>()) {
    constexpr std::array<std::string_view, 4> kNames = {"sum", "mean", "variance", "largest"};
    return concat("the ", kNames.at(static_cast<int>(reduce->statistic)), " of ", terms(node),
                  " terms");
  }
  return noun(own.operands[0]);
}

std::string Function::describe(int node) const { return noun(node) + place(node); }

std::string Function::place(int node) const {
  const Step* step = step_of(node);
  return step == nullptr || step->text.empty() ? "" : concat(" in ", step->text);
}

const Step* Function::step_of(int node) const {
  const auto next = std::ranges::upper_bound(steps_, node, {}, &Step::first_node);
  return next == steps_.begin() ? nullptr : &*std::prev(next);
}

DType Function::usual_type(int node) const {
  const DType type = (*this)[node].type.dtype;
  const Step* step = type == DType::float64 ? step_of(node) : nullptr;
  return step != nullptr && step->is_widened ? DType::float32 : type;
}

Tensors Function::run(const graph::Program& program, std::span<const Operand> numbers) const {
  return program.run(std::vector<View>(inputs_.begin(), inputs_.end()),
                     std::vector<std::optional<MutableView>>(program.results().size()), Device(),
                     Device(), {.numbers = numbers});
}

}  // namespace samebits::judging
