#include "judge/function/model.hpp"

namespace samebits::judging {
namespace {

bool is_short(DType type) { return type == DType::float16 || type == DType::bfloat16; }

std::optional<DType> coarser(std::optional<DType> a, std::optional<DType> b) {
  return a == DType::bfloat16 || !b ? a : b;
}

std::optional<DType> short_type_of(std::optional<Precision> format) {
  if (format == Precision::float16) return DType::float16;
  return format == Precision::bfloat16 ? std::optional(DType::bfloat16) : std::nullopt;
}

}  // namespace

Model::Model(const Function& function, const Allowance& allowance,
             const std::vector<DType>& outputs)
    : function_(function),
      allowance_(allowance),
      short_types_(function.size()),
      is_from_float8_(function.size()),
      is_narrowed_later_(function.size()),
      is_fused_(std::ranges::count_if(function.live(), [&](int node) {
                  return function.role(node) > Role::moves && !function.is_conversion(node);
                }) > 1) {
  const auto is_narrow = [](DType type) { return is_short(type) || is_storage(type); };
  for (std::size_t i = 0; i < outputs.size(); ++i)
    is_narrowed_later_[function.results()[i].number()] = is_narrow(outputs[i]);
  for (auto node = function.live().rbegin(); node != function.live().rend(); ++node) {
    if (!is_narrowed_later_[*node] && !is_narrow(function[*node].type.dtype)) continue;
    for (const int operand : function[*node].operands) is_narrowed_later_[operand] = true;
  }
  follow_types(outputs);
}

void Model::follow_types(const std::vector<DType>& outputs) {
  std::optional<DType> of_outputs;
  for (const DType type : outputs)
    of_outputs = is_short(type) ? coarser(of_outputs, type) : of_outputs;
  for (const int node : function_.live()) {
    const Node& own = function_[node];
    if (!is_real_number(own.type.dtype)) continue;
    std::optional<DType>& type = short_types_[node];
    if (is_short(own.type.dtype)) type = own.type.dtype;
    // Nothing computes in float8, so its values are worked on in the type of the output.
    if (is_storage(own.type.dtype)) type = of_outputs;
    if (!type && own.as<graph::Input>() != nullptr) type = short_type_of(allowance_.operands);
    is_from_float8_[node] = is_storage(own.type.dtype);
    // A flag says nothing of the precision of what it chooses.
    for (std::size_t i = function_.is_map(node, SB_WHERE) ? 1 : 0; i < own.operands.size(); ++i) {
      type = coarser(type, short_types_[own.operands[i]]);
      if (is_from_float8_[own.operands[i]] && function_.role(node) != Role::adds)
        is_from_float8_[node] = true;
    }
  }
}

Grid Model::stored(int node) const {
  const Grid own = Grid::of(function_.usual_type(node));
  if (!short_types_[node] || !is_narrowed_later_[node] || own.digits < 24) return own;
  // A rounding that a kernel adds must not lose the range that the reference has.
  return Grid::of(*short_types_[node]).unbounded();
}

Grid Model::working(int node) const {
  const bool is_double = part_dtype(function_.usual_type(node)) == DType::float64;
  return Grid::of(is_double ? DType::float64 : DType::float32);
}

Grid Model::accumulator(int node) const {
  const bool is_declared =
      allowance_.accumulate && (allowance_.only_sum < 0 || allowance_.only_sum == node);
  return is_declared ? Grid::of(*allowance_.accumulate) : working(node);
}

std::optional<Grid> Model::factors(int node) const {
  const std::vector<int>& operands = function_[node].operands;
  const std::optional<DType> type = coarser(short_types_[operands[0]], short_types_[operands[1]]);
  if (!allowance_.operands) return type ? std::optional(Grid::of(*type)) : std::nullopt;
  const Grid declared = Grid::of(*allowance_.operands);
  return type && Grid::of(*type).digits <= declared.digits ? Grid::of(*type) : declared;
}

bool Model::multiplies_float8(int node) const {
  const std::vector<int>& operands = function_[node].operands;
  return (is_from_float8_[operands[0]] && is_from_float8_[operands[1]]) ||
         allowance_.operands >= Precision::float8_e4m3fn;
}

bool Model::is_scaled(int node) const {
  return std::ranges::any_of(function_.users(node), [&](int user) {
    if (function_.is_view(user) || function_.is_conversion(user)) return is_scaled(user);
    return std::ranges::any_of(std::array{SB_MULTIPLY, SB_DIVIDE, SB_FMA, SB_EXP},
                               [&](int operation) { return function_.is_map(user, operation); });
  });
}

}  // namespace samebits::judging
