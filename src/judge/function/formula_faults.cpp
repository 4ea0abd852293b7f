// Faults in the formula: another variant, a step left out, a wrong number or a wrong axis.

#include <map>
#include <numbers>

#include "judge/function/search.hpp"

namespace samebits::judging {
namespace {

// GELU's tanh form takes tanh(kSlope·(x + kCube·x³)) for erf(x / √2), and its quick form
// 2·sigmoid(kQuick·x) - 1.
constexpr double kSlope = 0.7978845608028654;
constexpr double kCube = 0.044715;
constexpr double kQuick = 1.702;

/// The erf that belongs to the argument of the tanh form, by the root of its cubic.
Value erf_for_tanh(const Value& argument) {
  const double root = std::sqrt(3 * kCube);
  const Value x =
      graph::map(SB_SINH, {graph::map(SB_ASINH, {argument * (1.5 * root / kSlope)}) / 3});
  return erf(x * (std::numbers::sqrt2 / root));
}

using Variant = std::pair<std::string_view, std::function<Value(const Value& x, const Values& in)>>;

std::vector<Variant> variants_of(const Function& function, int node) {
  if (function.is_map(node, SB_ERF)) {
    return {{"GELU's tanh form",
             [](const Value&, const Values& in) {
               const Value x = in[0] * std::numbers::sqrt2;
               return tanh(x * fma(x * x, kCube * kSlope, kSlope));
             }},
            {"GELU's sigmoid form", [](const Value&, const Values& in) {
               return tanh(in[0] * (kQuick / std::numbers::sqrt2));
             }}};
  }
  if (function.is_map(node, SB_TANH))
    return {
        {"GELU's erf form", [](const Value&, const Values& in) { return erf_for_tanh(in[0]); }}};
  if (function.is_map(node, SB_SIGMOID)) {
    return {{"GELU's erf form",
             [](const Value&, const Values& in) { return fma(erf_for_tanh(in[0] / 2), 0.5, 0.5); }},
            {"GELU's gate for SiLU's", [](const Value&, const Values& in) {
               return fma(erf(in[0] / std::numbers::sqrt2), 0.5, 0.5);
             }}};
  }
  if (function.is_map(node, SB_SIN))
    return {{"the other direction of rotation", [](const Value& x, const Values&) { return -x; }}};
  if (function.is_map(node, SB_EXP))
    return {
        {"exp2 without its factor", [](const Value&, const Values& in) { return exp2(in[0]); }}};
  const auto* reduce = function[node].as<graph::Reduce>();
  if (function.role(node) != Role::adds || reduce == nullptr ||
      reduce->statistic == graph::Statistic::sum)
    return {};
  const auto count = static_cast<double>(function.terms(node));
  return {{"the divisor n - 1",
           [=](const Value& x, const Values&) { return x * (count / (count - 1)); }}};
}

void search_eps_outside(Search& search, int node) {
  const Function& function = search.function();
  const bool is_reciprocal = function.is_map(node, SB_RSQRT);
  if (!is_reciprocal && !function.is_map(node, SB_SQRT)) return;
  const int sum = function.source(function[node].operands[0]);
  if (!function.is_map(sum, SB_ADD) || !function.number(function[sum].operands[1]) ||
      function.value(sum).shape() != function.value(node).shape())
    return;
  search.attempt(Cause::other_formula, concat("eps outside the root, at ", function.describe(node)),
                 [&](int own, Values&, Widened& wide) -> std::optional<Value> {
                   if (own != node) return std::nullopt;
                   const Value root =
                       sqrt(wide[function[sum].operands[0]]) + wide[function[sum].operands[1]];
                   return is_reciprocal ? 1 / root : root;
                 });
}

/// An axis of `groups` runs of neighbours, as one in which the groups take turns.
Value interleaved(const Value& x, int axis, std::int64_t groups) {
  const Shape shape = x.shape();
  const std::int64_t outer = element_count({shape.begin(), shape.begin() + axis});
  const Value split = reshape(x, {outer, groups, shape[axis] / groups, -1});
  return reshape(permute(split, {0, 2, 1, 3}), shape);
}

/// Reads an input in another order along one axis, and puts the result back in the first order.
void attempt_order(Search& search, int input, int axis, std::int64_t groups,
                   const std::string& detail) {
  const int result = search.function().results()[0].number();
  const std::int64_t length = search.function().value(input).length(axis);
  search.attempt(Cause::wrong_axis, detail + search.function().place(input),
                 changing({input, result}, [=](int node, const Value& x, const Values&) {
                   return interleaved(x, axis, node == input ? groups : length / groups);
                 }));
}

/// A query head that meets the wrong key head gives what it would in another head's place. So does
/// an element that is paired with its neighbour, where it should be with the other half's.
void search_orders(Search& search, int input) {
  const Function& function = search.function();
  const Value x = function.value(input);
  const Value& result = function.results()[0];
  if (x.rank() != result.rank() || x.size() == 0 || result.size() == 0) return;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const std::int64_t length = x.length(axis);
    const bool is_heads =
        x.rank() >= 3 && axis >= x.rank() - 3 && axis < x.rank() - 1 && length <= 128;
    for (std::int64_t groups = 2; groups < length && length == result.length(axis); ++groups) {
      if (length % groups != 0) continue;
      if (is_heads && (axis == x.rank() - 3 || length < x.length(-3))) {
        attempt_order(search, input, axis, groups,
                      concat(length, " heads meet shared ones in another order"));
      } else if (axis == x.rank() - 1 && (groups == 2 || groups == length / 2)) {
        attempt_order(search, input, axis, groups,
                      groups == 2 ? "neighbours are paired, not halves"
                                  : "halves are paired, not neighbours");
      }
    }
  }
}

void search_flipped_filters(Search& search, int node) {
  const Function& function = search.function();
  const int weight = function.source(function[node].operands[1]);
  if (function.value(weight).rank() < 3) return;
  search.attempt(Cause::wrong_axis, concat("the filters are flipped, at ", function.describe(node)),
                 changing({weight}, [](int, const Value& x, const Values&) {
                   graph::Restride how;
                   for (int axis = 0; axis < x.rank(); ++axis) {
                     how.start.push_back(axis < 2 ? 0 : x.length(axis) - 1);
                     how.strides.push_back({axis, axis < 2 ? 1 : -1});
                   }
                   return restride(x, x.shape(), how);
                 }));
}

/// An RMS norm stands for a layer norm.
void search_uncentred(Search& search) {
  const Function& function = search.function();
  const auto with = [&](graph::Statistic statistic) {
    return search.nodes([&](int node) {
      const auto* reduce = function[node].as<graph::Reduce>();
      return function.role(node) == Role::adds && reduce != nullptr &&
             reduce->statistic == statistic;
    });
  };
  const std::vector<int> variances = with(graph::Statistic::var);
  std::vector<int> nodes = with(graph::Statistic::mean);
  if (variances.empty() || nodes.empty()) return;
  nodes = {nodes[0], variances[0]};
  search.attempt(Cause::step_skipped,
                 concat("the mean is not subtracted", function.place(nodes[0])),
                 changing(nodes, [&](int node, const Value& x, const Values& in) {
                   return node == nodes[0] ? x * 0 : mean(in[0] * in[0], function.axes(node));
                 }));
}

/// A vector that runs along one of the last two axes is read along the other, wrapping round.
void search_broadcast(Search& search, int node, std::size_t place) {
  const Value whole = search.function().value(node);
  const Value vector = search.function().value(search.function()[node].operands[place]);
  if (whole.rank() < 2 || vector.rank() == 0 || vector.size() < 2 || vector.size() == whole.size())
    return;
  const bool is_column = vector.length(-1) == 1;
  if (vector.size() != whole.length(is_column ? -2 : -1)) return;
  const std::int64_t length = whole.length(is_column ? -1 : -2);
  search.attempt(Cause::wrong_axis,
                 concat("an operand of ", search.function().describe(node), " runs along the ",
                        is_column ? "columns" : "rows"),
                 [&](int own, Values& operands, Widened& wide) -> std::optional<Value> {
                   if (own != node) return std::nullopt;
                   const Value flat = reshape(operands[place], {1, -1});
                   const Value repeated =
                       reshape(broadcast(flat, {ceil_div(length, flat.size()), flat.size()}), {-1});
                   operands[place] = reshape(slice(repeated, 0, 0, length),
                                             is_column ? Shape{length} : Shape{length, 1});
                   return broadcast(wide.apply(own, operands), whole.shape());
                 });
}

}  // namespace

void search_formulas(Search& search) {
  const Function& function = search.function();
  // A gradient repeats the steps of its function, so the same ones change together.
  std::map<std::pair<int, std::size_t>, std::vector<int>> alike;
  for (const int node : function.live()) {
    const auto* map = function[node].as<graph::Map>();
    for (std::size_t i = 0; i < variants_of(function, node).size(); ++i)
      alike[{map != nullptr ? map->operation : -1 - node, i}].push_back(node);
    search_eps_outside(search, node);
    if (function.role(node) == Role::decides && is_storage(function[node].type.dtype)) {
      search.attempt(Cause::rounding_mode, concat("towards zero, at ", function.describe(node)),
                     changing({node}, [grid = Grid::of(function[node].type.dtype)](
                                          int, const Value&, const Values& in) {
                       return each_element(cast(in[0], DType::float64),
                                           [grid](double x) { return grid.truncate(x); });
                     }));
    }
    if (!function.is_map(node, SB_ROUND)) continue;
    for (const int operation : {SB_TRUNC, SB_FLOOR}) {
      search.attempt(
          Cause::rounding_mode,
          concat(operation == SB_TRUNC ? "towards zero" : "down", ", at ", function.describe(node)),
          changing({node}, [=](int, const Value&, const Values& in) {
            return graph::map(operation, {in[0]});
          }));
    }
  }
  for (const auto& [key, nodes] : alike) {
    const auto [name, change] = variants_of(function, nodes[0])[key.second];
    search.attempt(Cause::other_formula, concat(name, ", at ", function.describe(nodes[0])),
                   changing(nodes, [change = change](int, const Value& x, const Values& in) {
                     return change(x, in);
                   }));
  }
}

void search_axes(Search& search) {
  const Function& function = search.function();
  for (const int node : function.live()) {
    if (function[node].as<graph::Input>() != nullptr && is_floating(function[node].type.dtype))
      search_orders(search, node);
    if (function.is_product(node) && !function.is_matmul(node))
      search_flipped_filters(search, node);
  }
  for (const int node : search.nodes([&](int i) {
         return function.role(i) == Role::rounds || (function.has_bias(i) && function.is_matmul(i));
       })) {
    const std::size_t count = function[node].operands.size();
    for (std::size_t place = function.has_bias(node) ? 2 : 0; place < count && count > 1; ++place)
      search_broadcast(search, node, place);
  }
}

void search_skipped_steps(Search& search) {
  search_uncentred(search);
  const Function& function = search.function();
  for (const int node : function.live()) {
    const bool is_sum = function.is_map(node, SB_ADD) || function.is_map(node, SB_SUBTRACT);
    const bool is_product = function.is_map(node, SB_MULTIPLY) || function.is_map(node, SB_DIVIDE);
    const bool is_fma = function.is_map(node, SB_FMA);
    if (!is_sum && !is_product && !is_fma && !function.has_bias(node)) continue;
    for (std::size_t place = function.has_bias(node) ? 2 : 0;
         place < function[node].operands.size(); ++place) {
      const int operand = function[node].operands[place];
      const double neutral = is_product || (is_fma && place < 2) ? 1 : 0;
      if (function.number(operand) == neutral) continue;
      const std::string detail = concat(function.describe(node), " lacks its ",
                                        place == 0   ? "first"
                                        : place == 1 ? "second"
                                                     : "third",
                                        " operand");
      search.attempt(Cause::step_skipped, detail,
                     [&](int own, Values& operands, Widened& wide) -> std::optional<Value> {
                       if (own == node)
                         operands[place] =
                             broadcast(graph::Term(neutral).as(DType::float64, wide.graph()),
                                       operands[place].shape());
                       return std::nullopt;
                     });
    }
  }
}

void search_constants(Search& search) {
  const Function& function = search.function();
  std::map<double, std::vector<int>> by_value;
  for (const int node : function.live()) {
    const double number = function.number(node).value_or(0);
    const bool is_computed_with = std::ranges::any_of(function.users(node), [&](int user) {
      return function.role(user) == Role::rounds || function.is_map(user, SB_ABS);
    });
    if (std::isnormal(number) && number != 1 && is_computed_with) by_value[number].push_back(node);
  }
  for (const auto& [number, nodes] : by_value) {
    const int user = function.users(nodes[0])[0];
    const auto detail = [&, number = number](double factor) {
      return concat(format_number(number * factor, 4), " for ", format_number(number, 4), ", at ",
                    function.describe(user));
    };
    // An eps or a base is a round number, and too far from the right one for a smooth search.
    for (const double factor : {10., 0.1, 100., 0.01, 1000., 0.001, 50., 0.02, 5., 0.2}) {
      if (std::abs(std::log10(std::abs(number))) < 3) break;
      search.attempt(
          Cause::wrong_constant, detail(factor),
          changing(nodes, [=](int, const Value& x, const Values&) { return x * factor; }));
    }
    search.attempt_factor(Cause::wrong_constant, detail, nodes);
  }
}

void search_scaled_sums(Search& search) {
  const Function& function = search.function();
  for (const int node : search.nodes([&](int i) { return function.role(i) == Role::adds; })) {
    search.attempt_factor(Cause::wrong_scale,
                          [&](double factor) {
                            return concat("it is ", format_number(factor, 6), ", at ",
                                          function.describe(node));
                          },
                          {node});
  }
}

}  // namespace samebits::judging
