#include "judge/function/widened.hpp"

#include "judge/arrays.hpp"

namespace samebits::judging {

Widened::Widened(const Function& function, bool skips_quantisers, const Mutation& mutation)
    : function_(function), values_(function.size()), is_skipped_(function.size()) {
  for (const Tensor& input : function.inputs())
    inputs_.push_back(graph_.input(input.dtype(), input.shape()));
  // Where a quantiser is left out, so is the cast of its whole numbers to an integer type.
  std::vector<bool> has_fraction(function.size());
  std::vector<std::optional<Value>> heads(function.size());
  for (const int node : function.live()) {
    const Node& own = function[node];
    const bool follows = std::ranges::any_of(own.operands, [&](int i) { return has_fraction[i]; });
    const bool is_final = is_storage(own.type.dtype) && is_only_shown(node);
    is_skipped_[node] = function.role(node) == Role::decides &&
                        (is_final || (skips_quantisers && function.is_inner_quantiser(node)) ||
                         (follows && own.as<graph::Cast>() != nullptr));
    has_fraction[node] = is_skipped_[node] || (follows && function.role(node) == Role::moves);
    Values operands;
    for (const int operand : own.operands)
      operands.push_back((own.as<graph::Pick>() != nullptr ? heads : values_)[operand].value());
    if (mutation) values_[node] = mutation(node, operands, *this);
    if (!values_[node] || own.as<graph::Opaque>() != nullptr) heads[node] = apply(node, operands);
    if (!values_[node]) values_[node] = heads[node];
  }
}

bool Widened::is_only_shown(int node) const {
  return std::ranges::all_of(function_.users(node), [&](int user) {
    const bool widens = function_[user].as<graph::Cast>() != nullptr &&
                        function_.role(user) == Role::moves &&
                        is_real_floating(function_[user].type.dtype);
    return (function_.is_view(user) || widens) && is_only_shown(user);
  });
}

Values Widened::results() const {
  Values results;
  for (const Value& result : function_.results()) results.push_back((*this)[result.number()]);
  return results;
}

Value Widened::apply(int node, const Values& operands) const {
  const Node& own = function_[node];
  if (is_skipped_[node]) return cast(operands[0], DType::float64);
  const DType type = wide_type(own.type.dtype);
  if (const auto* input = own.as<graph::Input>()) return cast(inputs_[input->number], type);
  if (own.as<graph::Scalar>() != nullptr)
    return cast(graph_.add(own.operation, {}, own.type), type);
  if (own.as<graph::Cast>() != nullptr) return apply_cast(own.type.dtype, operands[0]);
  if (const auto* map = own.as<graph::Map>()) {
    // An integer operand is in doubles here if its quantiser was left out.
    const bool is_mixed = std::ranges::any_of(operands, is_real_floating, &Value::dtype);
    std::vector<graph::Term> terms;
    for (const Value& x : operands) terms.emplace_back(is_mixed ? cast(x, DType::float64) : x);
    return graph::map(map->operation, terms);
  }
  if (own.as<graph::Opaque>() != nullptr) return apply_opaque(node, operands);
  const bool keeps_type = function_.is_view(node) || is_real_floating(operands[0].dtype());
  const bool is_pick = own.as<graph::Pick>() != nullptr;
  return graph_.add(own.operation, operands,
                    {keeps_type && !is_pick ? operands[0].dtype() : type, own.type.shape()});
}

Value Widened::apply_cast(DType type, const Value& x) {
  if (!is_storage(type)) return cast(x, wide_type(type));
  // Noise must not carry the largest element of a scaled row beyond the range.
  const double largest = Grid::of(type).largest();
  const Value held = maximum(minimum(cast(x, DType::float64), largest), -largest);
  return cast(cast(held, type), DType::float64);
}

Value Widened::apply_opaque(int node, const Values& operands) const {
  // The shares of closed keys are zeros, so a plain product has the same value.
  if (function_.is_matmul(node)) return matmul(operands[0], operands[1]);
  const graph::Opaque& own = *function_[node].as<graph::Opaque>();
  const graph::ArrayType& type = function_[node].type;
  graph::Opaque wide{own.name, nullptr, own.writer};
  if (!own.writer) {
    // Some procedures narrow their results to the type that they were built for.
    wide.procedure = [procedure = own.procedure](const Tensors& in, Device device) {
      Tensors results = procedure(in, device);
      for (Tensor& x : results) x = x.dtype() == wide_type(x.dtype()) ? x : widened(x);
      return results;
    };
  }
  return graph_.add(std::move(wide), operands, {wide_type(type.dtype), type.shape()});
}

Value each_element(const Value& x, std::function<double(double)> change) {
  const auto procedure = [change = std::move(change)](const Tensors& in, Device /*device*/) {
    return Tensors{mapped(in[0], change)};
  };
  return opaque(x.graph(), "each_element", {x}, {x.node().type}, procedure)[0];
}

}  // namespace samebits::judging
