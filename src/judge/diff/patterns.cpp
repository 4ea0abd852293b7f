// What a difference looks like as a whole.

#include "core/text.hpp"
#include "judge/diff/comparison.hpp"
#include "samebits/sort.hpp"

namespace samebits::judging {
namespace {

/// What the second array is the first times, up to a few roundings.
std::optional<double> constant_factor(const Comparison& comparison, const DiffTally& tally) {
  if (tally.differing < 2 || tally.nans + tally.infinities > 0) return std::nullopt;
  const std::int64_t largest = tally.largest.places()[0].result;
  auto [x0, y0] = comparison.values(largest, 0);
  if (const auto [x, y] = comparison.values(largest, comparison.parts() - 1);
      std::abs(x) > std::abs(x0))
    std::tie(x0, y0) = std::pair(x, y);
  if (x0 == 0 || y0 == 0) return std::nullopt;
  const Wide factor = y0 / x0;
  const Wide unit = comparison.coarser() ? Grid::of(*comparison.coarser()).unit() : 0x1p-60;
  const Wide doubt = 8 * unit + 2 * comparison.slack(x0, y0) / std::min(std::abs(x0), std::abs(y0));
  if (std::abs(factor - 1) < 2 * doubt) return std::nullopt;
  for (std::int64_t i = 0; i < comparison.a().size() * comparison.parts(); ++i) {
    const auto [x, y] =
        comparison.values(i / comparison.parts(), static_cast<int>(i % comparison.parts()));
    const Wide allowed = doubt * std::abs(y) + 2 * unit * std::abs(y0) +
                         (1 + std::abs(factor)) * comparison.slack(x, y);
    if (std::isfinite(x) && std::abs(y - factor * x) > allowed) return std::nullopt;
  }
  return static_cast<double>(factor);
}

/// How many elements at the end of each line of `length` hold all the differences and mostly
/// differ.
std::optional<std::int64_t> differing_tail(const Comparison& comparison, std::int64_t differing,
                                           std::int64_t length) {
  const std::int64_t lines = comparison.a().size() / length;
  if (differing > comparison.a().size() / 2) return std::nullopt;
  std::int64_t found = 0;
  for (std::int64_t tail = 1; tail <= length / 2; ++tail) {
    for (std::int64_t line = 1; line <= lines; ++line)
      found += comparison.differs(line * length - tail) ? 1 : 0;
    if (found == differing) return 2 * found > tail * lines ? std::optional(tail) : std::nullopt;
    // Rounding noise differs here and there, and would take the search through half of the array.
    if (tail * lines > 64 && 2 * found <= tail * lines) break;
  }
  return std::nullopt;
}

bool is_permutation(const Comparison& comparison, const DiffTally& tally) {
  if (tally.differing < 2 || static_cast<std::uint32_t>(tally.balance) != 0) return false;
  const auto sorted = [&](const Tensor& x) {
    if (is_storage(x.dtype()) && comparison.parts() == 1)
      return sort(reshaped(astype(x, DType::float32), {x.size()}));
    if (comparison.parts() == 1) return sort(reshaped(x, {x.size()}));
    return sort(seen_as(packed(astype(x, DType::complex128)), DType::float64, {2 * x.size()}));
  };
  return Comparison(sorted(comparison.a()), sorted(comparison.b()), {}).tally().differing == 0;
}

}  // namespace

std::vector<std::pair<DiffPattern, std::string>> find_patterns(const Comparison& comparison,
                                                               const DiffTally& tally) {
  std::vector<std::pair<DiffPattern, std::string>> found;
  if (tally.differing == 0) return found;
  if (tally.differing > 1 && tally.nans == 0 && (tally.above == 0 || tally.below == 0)) {
    found.emplace_back(
        DiffPattern::one_sign,
        concat("All differences go in one direction: the ", tally.above == 0 ? "second" : "first",
               " is the larger. Another tie rule or rounding mode does that."));
  }
  if (const std::optional<double> factor = constant_factor(comparison, tally))
    found.emplace_back(DiffPattern::constant_factor,
                       concat("The second is the first times one constant factor, ",
                              format_number(*factor, 6), '.'));
  const std::int64_t size = comparison.a().size();
  if (const auto tail = differing_tail(comparison, tally.differing, size)) {
    found.emplace_back(DiffPattern::tail,
                       concat("Only the tail differs: the last ", *tail, " of ", size, '.'));
  } else if (const auto each = tally.map.rows > 1
                                   ? differing_tail(comparison, tally.differing, tally.map.columns)
                                   : std::nullopt) {
    found.emplace_back(DiffPattern::tail, concat("Only the tail of each row differs: the last ",
                                                 *each, " of ", tally.map.columns, '.'));
  }
  if (tally.nans == tally.differing)
    found.emplace_back(DiffPattern::only_nans, "They differ only where one holds a NaN.");
  if (is_permutation(comparison, tally))
    found.emplace_back(DiffPattern::permutation,
                       "One is a permutation of the other: the same values in other places.");
  return found;
}

}  // namespace samebits::judging
