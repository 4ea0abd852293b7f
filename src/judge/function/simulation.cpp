#include "judge/function/simulation.hpp"

#include <map>

#include "judge/function/sum_noise.hpp"
#include "ops/table.hpp"

namespace samebits::judging {
namespace {

/// A step that jumps sees its operands' errors magnified, so that a few runs meet each near tie.
constexpr double kMagnification = 4;

/// In units of roundoff. Ten deviations are then about 4 ulp for a quotient or a root, and 8 for a
/// maths function.
constexpr double kQuotientUnits = 1.5;
constexpr double kLibraryUnits = 3;

/// A node in a noisy run.
struct Noisy {
  /// Before its last rounding, and after it.
  Value raw, stored;
  std::vector<Grid> roundings = {};
  /// If it shows a sum, the size of that one's terms.
  std::optional<Value> size_of_terms = {};
};

class Disturber {
 public:
  Disturber(const Model& model, bool is_steady)
      : model_(model),
        function_(model.function()),
        exact_(function_, model.allowance().skips_quantisers),
        noise_(exact_.graph(), is_steady),
        nodes_(function_.size()),
        heads_(function_.size()) {
    for (const int node : function_.live()) nodes_[node] = disturb(node);
  }

  [[nodiscard]] const Noisy& operator[](int node) const { return nodes_[node].value(); }
  [[nodiscard]] const Widened& exact() const { return exact_; }
  [[nodiscard]] bool has_jumps() const { return has_jumps_; }

 private:
  static Noisy plain(const Value& x) { return {x, x}; }

  Noisy disturb(int node) {
    const Node& own = function_[node];
    if (function_.is_view(node)) return viewed(node);
    if (function_.is_conversion(node) || exact_.skips(node)) return converted(node);
    if (own.as<graph::Pick>() != nullptr) return result_of_opaque(node);
    Values operands;
    for (const int operand : own.operands) operands.push_back((*this)[operand].stored);
    switch (function_.role(node)) {
      case Role::leaf:
        return plain(leaf(node));
      case Role::moves:
        return moved(node, operands);
      case Role::rounds:
        return with_rounding(node, computed(node, operands));
      case Role::adds:
        return added(node, operands);
      case Role::decides:
        return plain(applied(node, magnified(node, operands)));
      case Role::picks:
        return picked(node, operands);
      case Role::other:
        break;
    }
    return unknown(node, operands);
  }

  /// On exact operands it is the exact node, which a run then computes once.
  Value applied(int node, const Values& operands) {
    const bool is_exact = std::ranges::equal(operands, function_[node].operands, {}, &Value::number,
                                             [&](int operand) { return exact_[operand].number(); });
    return is_exact ? exact_[node] : exact_.apply(node, operands);
  }

  Noisy with_rounding(int node, const Value& raw) {
    const Grid format = model_.stored(node);
    if (format.digits == 53 && is_exact_scaling(node)) return plain(raw);
    // A rounding that the kernel adds just before the result's own is that very one.
    return {raw, noise_.rounded(raw, format), {Grid::of(function_.usual_type(node))}};
  }

  [[nodiscard]] bool is_exact_scaling(int node) const {
    return function_.is_map(node, SB_MULTIPLY) &&
           std::ranges::any_of(function_[node].operands, [&](int operand) {
             int exponent = 0;
             return std::abs(std::frexp(function_.number(operand).value_or(0), &exponent)) == 0.5;
           });
  }

  Value leaf(int node) {
    if (function_.usual_type(node) != function_[node].type.dtype)
      return noise_.rounded(exact_[node], model_.working(node));
    const auto* input = function_[node].as<graph::Input>();
    const auto& printed = model_.allowance().printed;
    if (input == nullptr || input->number >= std::ssize(printed) || !printed[input->number] ||
        !is_floating(exact_[node].dtype()))
      return exact_[node];
    return noise_.shaken(exact_[node], [how = printed[input->number]](double magnitude, double) {
      return printed_radius(how, magnitude);
    });
  }

  Noisy viewed(int node) {
    Noisy x = (*this)[function_[node].operands[0]];
    x.raw = applied(node, {x.raw});
    x.stored = applied(node, {x.stored});
    if (x.size_of_terms) x.size_of_terms = exact_.apply(node, {*x.size_of_terms});
    return x;
  }

  Noisy converted(int node) {
    const int operand = function_[node].operands[0];
    Noisy x = (*this)[operand];
    if (!is_real_floating(x.raw.dtype())) x = plain(cast(x.raw, DType::float64));
    const DType type = function_[node].type.dtype;
    if (function_.role(node) == Role::moves || !is_floating(type)) return x;
    // A library's function of our several steps is good to a few ulp, however exact those are.
    if (function_.usual_type(operand) != function_[operand].type.dtype &&
        function_.role(operand) != Role::leaf)
      x.raw = noise_.added(x.raw, x.raw, kLibraryUnits * model_.working(node).unit());
    // A quantiser takes what was stored. A conversion takes the place of the rounding before it.
    if (exact_.skips(node)) return {x.stored, x.stored, {Grid::of(type)}};
    x.roundings.push_back(Grid::of(type));
    const bool is_coarser =
        x.roundings.size() > 1 && model_.stored(operand).digits < Grid::of(type).digits;
    if (!is_coarser) x.stored = noise_.rounded(x.raw, Grid::of(type));
    return x;
  }

  Noisy moved(int node, const Values& operands) {
    heads_[node] = {applied(node, operands)};
    Noisy x = plain(heads_[node][0]);
    if (operands.empty() && is_real_floating(x.raw.dtype())) return plain(table(node, x.raw));
    if (function_.is_map(node, SB_WHERE)) {
      if (const std::optional<Value>& size = (*this)[function_[node].operands[1]].size_of_terms)
        x.size_of_terms = where(operands[0], *size, 0);
    }
    return x;
  }

  /// A table of ours holds the weights of a resampling, which others work out from rounded places.
  [[nodiscard]] Value table(int node, const Value& x) const {
    std::int64_t longest = x.size();
    double stored = 0;
    for (const Tensor& input : function_.inputs()) {
      if (is_real_floating(input.dtype()))
        stored = std::max(stored, Grid::of(input.dtype()).unit());
      for (const std::int64_t length : input.shape()) longest = std::max(longest, length);
    }
    const double reach = model_.working(node).unit() * static_cast<double>(longest) + stored;
    return noise_.shaken(x, [reach](double, double) { return reach; });
  }

  /// An operand that meets 16-bit data, such as a table or a number, may be rounded to suit it.
  [[nodiscard]] Value beside(int node, std::size_t place, const Value& x,
                             const Grid& format) const {
    const int operand = function_[node].operands[place];
    const bool is_wider = is_real_floating(x.dtype()) &&
                          is_floating(function_[operand].type.dtype) && format.digits < 24 &&
                          !model_.short_type(operand);
    return is_wider ? noise_.rounded(x, format) : x;
  }

  Value computed(int node, Values operands) {
    const auto* map = function_[node].as<graph::Map>();
    if (map == nullptr) return applied(node, operands);
    const int operation = map->operation;
    const double unit = model_.working(node).unit();
    const Grid format = model_.stored(node).unbounded();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      // An exponent is no factor, and no kernel narrows it.
      if (operation != SB_POW) operands[i] = beside(node, i, operands[i], format);
      // Another formula for the same function may not take an input in as exactly as this one.
      const int operand = function_[node].operands[i];
      const bool is_input = operands[i].number() == exact_[operand].number() &&
                            function_[operand].as<graph::Scalar>() == nullptr;
      if (model_.is_fused() && is_input &&
          (format.digits >= 24 || model_.allowance().has_own_formula))
        operands[i] = noise_.added(operands[i], operands[i], format.unit(), 9);
    }
    if (operation == SB_FMA) return noise_.rounded(operands[0] * operands[1], format) + operands[2];
    if (operation == SB_ADD || operation == SB_SUBTRACT)
      return with_start(node, operands, applied(node, apart(node, operands)));
    if (operation == SB_MULTIPLY || operation == SB_REMAINDER) return applied(node, operands);
    if (!is_maths(operation)) {
      // A reciprocal that many quotients share is off in all of them alike.
      if (operation == SB_DIVIDE) operands[1] = noise_.added(operands[1], operands[1], unit);
      const Value x = applied(node, operands);
      return noise_.added(x, x, kQuotientUnits * unit);
    }
    return maths_function(node, operation, operands);
  }

  /// What is added to a product may instead start its running sum, and is then rounded at each
  /// term.
  [[nodiscard]] Value with_start(int node, const Values& operands, Value x) const {
    for (int i = 0; i < 2; ++i) {
      const int sum = function_.source(function_[node].operands[i]);
      if (!function_.is_product(sum)) continue;
      const double path = std::sqrt(static_cast<double>(function_.terms(sum)));
      x = noise_.added(x, operands[1 - i], path * model_.accumulator(sum).unit(), 3);
    }
    return x;
  }

  /// A kernel may scale the two sides of a sum before it adds them, or take a statistic of a row
  /// by another route. Either way, their errors no longer cancel.
  Values apart(int node, Values operands) {
    if (!model_.is_scaled(node)) return operands;
    const std::optional<Value>& size = (*this)[function_[node].operands[0]].size_of_terms;
    const bool is_exponent = std::ranges::all_of(
        function_.users(node), [&](int user) { return function_.is_map(user, SB_EXP); });
    if (size && !is_exponent && operands[1].rank() == size->rank() &&
        operands[1].size() < size->size()) {
      Shape along;
      for (int axis = 0; axis < size->rank(); ++axis) {
        if (operands[1].length(axis) < size->length(axis)) along.push_back(axis);
      }
      const std::optional<Precision> declared = model_.allowance().operands;
      const double unit = std::max({model_.stored(node).unit(), 4 * model_.working(node).unit(),
                                    declared ? 2 * Grid::of(*declared).unit() : 0});
      operands[1] = noise_.added(operands[1], max(*size, Axes(along)), unit, 2);
    }
    for (int i = 0; i < 2; ++i)
      operands[i] = noise_.added(operands[i], operands[i], model_.working(node).unit(), i);
    return operands;
  }

  Value maths_function(int node, int operation, Values operands) {
    const double unit = model_.working(node).unit();
    const bool is_fast = model_.allowance().fast_maths && model_.working(node).digits == 24;
    const bool is_periodic = operation == SB_SIN || operation == SB_COS;
    const bool may_rescale = operation == SB_EXP || operation == SB_SIGMOID || operation == SB_POW;
    // Going through exp2, or through turns, rounds the argument once more.
    if ((may_rescale && model_.is_fused()) || (is_fast && (may_rescale || is_periodic)))
      operands.back() = noise_.added(operands.back(), operands.back(), 2 * unit);
    const Value clean = applied(node, operands);
    Value x = noise_.added(clean, clean, kLibraryUnits * unit);
    // These figures are from the CUDA programming guide.
    if (is_fast && operation == SB_TANH) return noise_.added(x, clean, 0x1p-11, 1);
    const bool is_logarithm = operation == SB_LOG || operation == SB_LOG2 || operation == SB_LOG10;
    if (is_fast && (is_periodic || is_logarithm)) return noise_.added(x, clean + 2, 0x1p-22, 1);
    // Inside an activation, these three are often made from each other or from exp. Their small
    // results are then off by as much as any: erf's by up to 9 units in oneDNN.
    const double units = operation == SB_ERF                               ? 3
                         : operation == SB_TANH || operation == SB_SIGMOID ? 1
                                                                           : 0;
    if (units == 0 || !model_.is_fused()) return x;
    // Half of 1 + tanh may have been stored on its way to a sigmoid.
    const double stored = operation == SB_SIGMOID ? model_.stored(node).unit() / 3 : 0;
    const Value off = noise_.added(x, abs(clean) + 1, std::max(units * unit, stored), 1);
    return operation == SB_SIGMOID ? abs(off) : off;
  }

  Noisy added(int node, Values operands) {
    if (const std::optional<Grid> format =
            function_.is_product(node) ? model_.factors(node) : std::nullopt) {
      for (std::size_t i = 0; i < 2; ++i) operands[i] = factor(node, i, operands[i], *format);
      if (function_.has_bias(node)) operands[2] = beside(node, 2, operands[2], model_.stored(node));
    }
    auto [total, size] = noisy_sum(model_, exact_, noise_, node, operands, applied(node, operands));
    const int terms = function_.source(function_[node].operands[0]);
    if (const int exponent = function_.shifted_exponent(terms); exponent >= 0) {
      // A softmax may keep its shift and its sum as one logarithm, which rounds.
      const Value& shift = (*this)[function_[exponent].operands[1]].stored;
      if (shift.shape() == total.shape())
        total = noise_.added(total, total * shift, 2 * model_.working(node).unit(), 7);
    }
    // A product may be stored before its bias is added.
    if (function_.has_bias(node) && model_.stored(node).digits < 24)
      total = noise_.added(total, abs(total) + size, model_.stored(node).unit(), 8);
    Noisy x = with_rounding(node, total);
    if (function_.is_product(node)) x.size_of_terms = size;
    return x;
  }

  Value factor(int node, std::size_t place, const Value& x, const Grid& format) {
    const int operand = function_[node].operands[place];
    const Noisy& own = (*this)[operand];
    const int source = function_.source(operand);
    const DType type = function_[source].type.dtype;
    if (function_.role(source) == Role::leaf && format.holds_all_of(Grid::of(type))) return x;
    // Where it was already stored with as many digits, this is that same rounding.
    const bool is_same = !own.roundings.empty() && model_.stored(operand).digits == format.digits;
    Value narrow = noise_.rounded(is_same ? own.raw : x, format);
    // Hardware may cut TF32 where it should round, which loses three quarters of a unit on average.
    if (model_.allowance().operands != Precision::tf32) return narrow;
    return noise_.leaning(narrow, x * (0.75 * format.unit()));
  }

  Values magnified(int node, Values operands) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Value& exact = exact_[function_[node].operands[i]];
      if (operands[i].number() == exact.number() || !is_real_floating(exact.dtype())) continue;
      has_jumps_ = true;
      const Value moved = fma(operands[i] - exact, kMagnification, exact);
      operands[i] = where(equal(moved, moved), moved, operands[i]);
    }
    return operands;
  }

  /// Its values are continuous in the operand, so only its indices need the magnified errors.
  Noisy picked(int node, const Values& operands) {
    heads_[node] = {applied(node, operands)};
    if (is_real_floating(operands[0].dtype())) {
      has_jumps_ = true;
      heads_[node].push_back(exact_.apply(node, {noise_.untied(magnified(node, operands)[0])}));
    }
    return plain(is_floating(function_[node].type.dtype) ? heads_[node][0] : heads_[node].back());
  }

  /// Such a step is taken to be backward stable: right for operands that are a little off.
  Noisy unknown(int node, Values operands) {
    std::int64_t longest = 1;
    for (const Value& x : operands) {
      for (const std::int64_t length : x.shape()) longest = std::max(longest, length);
    }
    const bool is_elementwise =
        function_[node].as<graph::Map>() != nullptr || function_[node].as<graph::Cast>() != nullptr;
    const auto* opaque = function_[node].as<graph::Opaque>();
    // CTC adds up logarithms that grow with the length.
    const double power = opaque != nullptr && opaque->name == "ctc" ? 2 : 0.5;
    const double units = is_elementwise ? 1 : 2 + std::pow(static_cast<double>(longest), power);
    const double share_of_rms = is_elementwise ? 0 : 1;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const int operand = function_[node].operands[i];
      if (!is_floating(operands[i].dtype())) continue;
      operands[i] = noise_.shaken(operands[i], [unit = units * model_.working(operand).unit()](
                                                   double size, double) { return unit * size; });
    }
    heads_[node] = {exact_.apply(node, operands)};
    amplitudes_[node] = {units, share_of_rms};
    return shaken(node, node, heads_[node][0]);
  }

  Noisy shaken(int node, int head, const Value& x) {
    if (!is_floating(x.dtype())) return plain(x);
    const auto [units, share] = amplitudes_.at(head);
    const auto amplitude = [unit = units * model_.working(node).unit(), share = share,
                            last = model_.stored(node).unit()](double size, double rms) {
      return unit * (size + share * rms) + last * size;
    };
    const Value noisy = noise_.shaken(x, amplitude);
    return {noisy, noisy, {Grid::of(function_[node].type.dtype)}};
  }

  Noisy result_of_opaque(int node) {
    const int head = function_[node].operands[0];
    const bool is_index = !is_floating(function_[node].type.dtype);
    const Value x = applied(node, {is_index ? heads_[head].back() : heads_[head][0]});
    return function_.role(node) == Role::other ? shaken(node, head, x) : plain(x);
  }

  const Model& model_;
  const Function& function_;
  Widened exact_;
  Noise noise_;
  std::vector<std::optional<Noisy>> nodes_;
  /// The opaque nodes themselves, which a `Pick` needs. A selection has a second for its indices.
  std::vector<Values> heads_;
  /// For a step of unknown roundings: how many units it may lose, and whether of its rms too.
  std::map<int, std::pair<double, double>> amplitudes_;
  bool has_jumps_ = false;
};

}  // namespace

Simulation::Simulation(const Model& model, bool is_steady) : function_(model.function()) {
  const Disturber noisy(model, is_steady);
  Values results;
  for (const Value& result : function_.results()) {
    results.push_back(noisy[result.number()].raw);
    last_roundings_.push_back(noisy[result.number()].roundings);
  }
  if (is_steady) std::ranges::copy(noisy.exact().results(), std::back_inserter(results));
  has_jumps_ = noisy.has_jumps();
  program_.emplace(results);
}

Tensors Simulation::run(int number) const {
  const std::vector<Operand> numbers = Noise::numbers_of(number);
  return function_.run(*program_, numbers);
}

}  // namespace samebits::judging
