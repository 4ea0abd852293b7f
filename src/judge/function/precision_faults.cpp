// Faults of precision. Some can be replayed; the others show in the size of the errors.

#include "judge/function/running_sums.hpp"
#include "judge/function/search.hpp"

namespace samebits::judging {
namespace {

constexpr std::array kShortFormats = {Precision::bfloat16, Precision::float16};

/// A model whose errors are over this many times the result's own would excuse anything.
constexpr double kLoosestExcuse = 8;

Value narrowed(const Value& x, Precision format, bool cuts = false) {
  return each_element(x, [grid = Grid::of(format), cuts](double value) {
    return cuts ? grid.truncate(value) : grid.round(value);
  });
}

bool is_wider(const Function& function, int node, Precision format) {
  const DType type = function[node].type.dtype;
  return is_real_floating(type) && !Grid::of(format).holds_all_of(Grid::of(type));
}

std::vector<int> sums_of(const Search& search) {
  return search.nodes([&](int node) { return search.function().role(node) == Role::adds; });
}

/// Rounding leaves few elements of a failed output untouched, where a wrong step may leave most.
bool is_like_noise(const Evidence& evidence, const Hearing& wider) {
  constexpr std::size_t kFewestElements = 16;
  for (std::size_t output = 0; output < wider.comparisons().size(); ++output) {
    const Hearing& plain = evidence.hearing();
    if (plain.comparisons()[output].tally().failures() == 0 && !plain.overalls()[output].fails())
      continue;
    const OutputComparison& comparison = wider.comparisons()[output];
    std::vector<double> sizes;
    for (const std::int64_t i : comparison.sample()) {
      const double size = std::abs(comparison.got(i) - comparison.exact(i)) / comparison.scale(i);
      if (std::isfinite(size) && comparison.deviation(i) > 0) sizes.push_back(size);
    }
    if (sizes.size() < kFewestElements) return false;
    const auto middle = sizes.begin() + std::ssize(sizes) / 2;
    std::ranges::nth_element(sizes, middle);
    if (*middle < wider.overalls()[output].rms / 8) return false;
  }
  return true;
}

/// The logarithm of the typical error that a hearing allows, or nothing if it does not fit.
std::optional<double> looseness(Search& search, const Allowance& allowance) {
  // A noisy run takes about three plain ones.
  const int runs = search.evidence().affords(20 * kRuns, 2) ? kRuns : kRuns / 2;
  if (!search.evidence().affords(3 * runs, 2)) return std::nullopt;
  search.evidence().spend(3 * runs);
  const Hearing hearing(search.evidence().hearing().submission(), allowance, runs);
  const auto& elements = search.evidence().elements();
  const bool passes = std::ranges::none_of(hearing.overalls(), &Overall::fails) &&
                      (hearing.failures() == 0 || (runs < kRuns && hearing.worst_ratio() < 3));
  if (!passes || std::ranges::max(hearing.overalls(), {}, &Overall::rms).rms < 1 / kLoosestExcuse)
    return std::nullopt;
  if (!is_like_noise(search.evidence(), hearing)) return std::nullopt;
  double total = 0;
  for (const Evidence::Element& element : elements) {
    const double scale = hearing.comparisons()[element.output].scale(element.place);
    // This is the negative logarithm of a normal likelihood.
    const double term = std::log(scale) + std::pow((element.got - element.exact) / scale, 2) / 2;
    total += std::isfinite(term) ? term : 0;
  }
  return total;
}

struct Candidate {
  Allowance allowance;
  Excuse excuse;
};

std::vector<Candidate> candidates_for(const Search& search, const Allowance& declared) {
  const Function& function = search.function();
  const std::vector<int> products =
      search.nodes([&](int node) { return function.is_product(node); });
  const std::vector<int> sums = sums_of(search);
  std::vector<Candidate> all;
  const auto offer = [&](auto option, auto value, Cause cause, std::string detail,
                         std::string text) {
    all.push_back({declared, {{1, std::move(detail), Support::replay, cause}, std::move(text)}});
    all.back().allowance.*option = value;
  };
  const auto spelled = [](std::string_view name, Precision format) {
    return concat(name, "=\"", name_of(format), '"');
  };
  for (const Precision format : {Precision::tf32, Precision::float16, Precision::bfloat16}) {
    const auto is_narrowed = [&](int node) {
      return function[node].as<graph::Input>() != nullptr && is_wider(function, node, format) &&
             Grid::of(function[node].type.dtype).digits >= 24;
    };
    if (declared.operands == format || std::ranges::none_of(function.live(), is_narrowed) ||
        (format == Precision::tf32 && products.empty()))
      continue;
    offer(&Allowance::operands, format, Cause::narrow_operands,
          concat(name_of(format),
                 products.empty() ? "" : concat(", at ", function.describe(products[0]))),
          spelled("operands", format));
  }
  for (const Precision format : kShortFormats) {
    for (const int node : declared.accumulate ? std::vector<int>() : sums) {
      offer(&Allowance::accumulate, format, Cause::narrow_accumulator,
            concat(name_of(format), ", at ", function.describe(node)),
            spelled("accumulate", format));
      all.back().allowance.only_sum = node;
      all.back().allowance.adds_in_order = function.work() < 0x1p24;
    }
    if (!declared.accumulate && sums.size() > 1)
      offer(&Allowance::accumulate, format, Cause::narrow_accumulator,
            concat(name_of(format), ", at several sums"), spelled("accumulate", format));
    if (!declared.partials && !sums.empty())
      offer(&Allowance::partials, format, Cause::narrow_accumulator,
            concat("partial sums in ", name_of(format)), spelled("partials", format));
  }
  if (!declared.fast_maths)
    offer(&Allowance::fast_maths, true, Cause::fast_maths, "", "fast_maths=True");
  for (const int node : sums) {
    const auto* reduce = function[node].as<graph::Reduce>();
    if (reduce != nullptr && reduce->statistic == graph::Statistic::var)
      offer(&Allowance::has_one_pass_variance, true, Cause::cancellation,
            concat("at ", function.describe(node)), "");
  }
  return all;
}

}  // namespace

void search_narrow_factors(Search& search) {
  const Function& function = search.function();
  for (const auto& [format, cuts] : {std::pair(Precision::tf32, false),
                                     {Precision::tf32, true},
                                     {Precision::bfloat16, false},
                                     {Precision::float16, false}}) {
    const std::vector<int> products = search.nodes([&, format = format](int node) {
      return function.is_product(node) &&
             is_wider(function, function.source(function[node].operands[1]), format);
    });
    if (products.empty()) continue;
    const std::string detail = concat(name_of(format), ", at ", function.describe(products[0]));
    const Evidence::Guess guess =
        search.attempt(Cause::narrow_operands, detail,
                       [&, format = format, cuts = cuts](int node, Values& operands,
                                                         Widened&) -> std::optional<Value> {
                         for (int i = 0; i < 2 && std::ranges::count(products, node) > 0; ++i)
                           operands[i] = narrowed(operands[i], format, cuts);
                         return std::nullopt;
                       });
    // A later product's factors are not quite ours, and so round elsewhere.
    search.consider_in_part(Cause::narrow_operands, detail, guess);
  }
}

void search_narrow_values(Search& search) {
  const Function& function = search.function();
  for (const Precision format : kShortFormats) {
    const std::vector<int> values = search.nodes([&](int node) {
      return is_wider(function, node, format) && function.source(node) == node &&
             function.value(node).size() > 1;
    });
    const auto change = [&](int, const Value& x, const Values&) { return narrowed(x, format); };
    std::vector<int> inputs;
    std::ranges::copy_if(values, std::back_inserter(inputs),
                         [&](int node) { return function.role(node) == Role::leaf; });
    if (inputs.size() > 1)
      search.attempt(Cause::narrow_operands, concat(name_of(format), ", for all inputs"),
                     changing(inputs, change));
    for (const int node : values)
      search.attempt(Cause::narrow_operands,
                     concat(name_of(format), ", at ", function.describe(node)),
                     changing({node}, change));
  }
}

void search_narrow_sums(Search& search) {
  const Function& function = search.function();
  for (const int node : search.nodes([&](int i) { return has_order(function, i); })) {
    for (const Precision format : kShortFormats) {
      for (const std::int64_t block : {1, 8, 16, 32, 64}) {
        // Adding in order takes several times as long as our product does.
        if (block >= function.terms(node) || !search.goes_on(4)) continue;
        search.evidence().spend(3);
        search.attempt(Cause::narrow_accumulator,
                       concat(name_of(format), ", at ", function.describe(node)),
                       changing({node}, [&](int, const Value&, const Values& operands) {
                         return in_order(function, node, operands, {Grid::of(format), block}, 1);
                       }));
      }
    }
  }
}

std::optional<Excuse> find_excuse(Search& search) {
  const auto count = static_cast<double>(search.evidence().elements().size());
  const std::vector<Explanation> found = search.explanations();
  const bool has_products =
      !search.nodes([&](int node) { return search.function().is_product(node); }).empty();
  std::optional<Excuse> best;
  double least = HUGE_VAL;
  for (const auto& [allowance, excuse] :
       candidates_for(search, search.evidence().hearing().allowance())) {
    const Cause cause = excuse.explanation.cause;
    std::optional<double> loose = looseness(search, allowance);
    if (!loose) continue;
    // Narrow factors would have shown in a replay, at least in part.
    if (std::ranges::count(found, cause, &Explanation::cause) > 0) {
      *loose -= 2 * count;
    } else if (cause == Cause::narrow_operands && has_products) {
      *loose += count;
    }
    // Formats that fit alike keep their order, which has the mildest first.
    if (*loose < least - count / 20) {
      least = *loose;
      best = excuse;
    }
  }
  return best;
}

}  // namespace samebits::judging
