// Faults that show in an output alone, with no run of the function.

#include <map>

#include "judge/function/search.hpp"

namespace samebits::judging {
namespace {

using Element = Evidence::Element;

template <class Value>
Evidence::Guess guess_of(const Evidence& evidence, const Value& value) {
  Evidence::Guess guess;
  std::ranges::transform(evidence.elements(), std::back_inserter(guess), value);
  return guess;
}

void search_unwritten(Search& search) {
  std::map<std::uint64_t, std::int64_t> counts;
  std::int64_t failures = 0;
  for (const Element& element : search.evidence().elements()) {
    failures += element.fails ? 1 : 0;
    if (element.fails) ++counts[sb_double_bits(std::isnan(element.got) ? NAN : element.got + 0.0)];
  }
  if (failures < 2) return;
  const auto [bits, count] =
      *std::ranges::max_element(counts, {}, &decltype(counts)::value_type::second);
  if (count < failures - failures / 10) return;
  const double filler = sb_double(bits);
  search.consider(Cause::unwritten_output, concat("it holds ", format_number(filler, 6)),
                  guess_of(search.evidence(),
                           [&](const Element& element) {
                             const bool holds_it = element.got == filler ||
                                                   (std::isnan(filler) && std::isnan(element.got));
                             return holds_it ? element.got : element.exact;
                           }),
                  // A change to the function that leaves just these zeros or NaNs says more.
                  0.25);
}

/// One factor for each group of elements. Those with none that fails keep theirs.
void search_factors(Search& search, const std::function<std::int64_t(const Element&)>& group_of,
                    const std::function<std::string(double)>& detail) {
  struct Sums {
    double along = 0, weight = 0;
  };
  std::map<std::pair<int, std::int64_t>, Sums> groups;
  for (const Element& element : search.evidence().elements()) {
    const double size = element.exact / element.scale;
    if (!std::isfinite(size + element.got)) continue;
    Sums& sums = groups[{element.output, group_of(element)}];
    sums.along += element.got / element.scale * size;
    sums.weight += size * size;
  }
  double furthest = 1;
  const Evidence::Guess guess = guess_of(search.evidence(), [&](const Element& element) {
    const Sums& sums = groups[{element.output, group_of(element)}];
    const double factor = sums.weight > 0 ? sums.along / sums.weight : 1;
    if (std::abs(factor - 1) > std::abs(furthest - 1)) furthest = factor;
    return element.exact * factor;
  });
  // Many factors fit much that has another cause, so they count for less than a changed step.
  const auto count = static_cast<double>(groups.size());
  const bool is_one_each = count <= static_cast<double>(search.function().results().size());
  search.consider(Cause::wrong_scale, detail(furthest), guess,
                  is_one_each ? 0.5 : std::max(count, static_cast<double>(guess.size()) / 64));
}

}  // namespace

void search_outputs(Search& search) {
  const std::vector<OutputComparison>& comparisons = search.evidence().hearing().comparisons();
  if (std::ranges::any_of(comparisons, &OutputComparison::is_whole_number))
    return search_unwritten(search);
  search_unwritten(search);
  search.consider(Cause::rounding_mode, "they were cut towards zero",
                  guess_of(search.evidence(), [&](const Element& element) {
                    const OutputComparison& own = comparisons[element.output];
                    // Where noise decides the neighbour, cutting loses half an ulp on average.
                    if (element.scale < own.half_ulp(std::abs(element.exact)))
                      return own.grid().truncate(element.exact);
                    return element.exact -
                           std::copysign(own.half_ulp(std::abs(element.exact)), element.exact);
                  }));
  search_factors(
      search, [](const Element&) { return 0; },
      [](double factor) { return concat("it is ", format_number(factor, 6)); });
  const auto width = [&](const Element& element) {
    const Shape& shape = comparisons[element.output].output().got.array().shape();
    return shape.empty() ? 1 : shape.back();
  };
  search_factors(
      search, [&](const Element& x) { return x.place / width(x); },
      [](double) { return "each row has its own"; });
  search_factors(
      search, [&](const Element& x) { return x.place % width(x); },
      [](double) { return "each column has its own"; });
}

}  // namespace samebits::judging
