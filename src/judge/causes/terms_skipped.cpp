#include <numeric>
#include <set>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "judge/causes/causes.hpp"

namespace samebits::judging {
namespace {

/// The aligned blocks of each power-of-two size, and the parts of a sum that is split evenly.
std::vector<MissingTerms> blocks_of(std::int64_t length) {
  constexpr std::int64_t kMostBlocks = 1 << 14;
  std::set<std::int64_t> sizes;
  for (std::int64_t size = 1; size < length; size *= 2) sizes.insert(size);
  for (std::int64_t parts = 2; parts <= 16; ++parts) sizes.insert(ceil_div(length, parts));
  std::vector<MissingTerms> blocks;
  for (const std::int64_t size : sizes) {
    for (std::int64_t first = 0; first < length && length / size <= kMostBlocks; first += size)
      blocks.push_back({.first = first, .end = std::min(first + size, length)});
  }
  return blocks;
}

/// How much of a result's total is missing, and how well that is known.
struct Shortfall {
  Wide amount;
  Wide doubt;
};

Shortfall shortfall_of(SumExaminer& examiner, std::int64_t result) {
  const Tensor& values = *examiner.got().values;
  if (!is_floating(examiner.type())) {
    const std::uint64_t gap = bits_at(*examiner.ours().values, result) - bits_at(values, result);
    return {static_cast<Wide>(static_cast<std::int64_t>(gap)), 0.25};
  }
  const Expectation due = examiner.expectation(result, 0);
  const double value = value_at(values, result);
  const double allowed =
      std::max(examiner.tolerance(due, value), examiner.tolerance(due, 2 * due.exact - value));
  const Wide total = examiner.total_for(value);
  return {examiner.total_for(due.exact) - total,
          examiner.total_for(std::abs(value) + allowed) - std::abs(total)};
}

}  // namespace

std::optional<MissingTerms> find_missing_terms(const Casebook& casebook) {
  SumExaminer* examiner = casebook.summing();
  const Operation& operation = casebook.operation();
  if (examiner == nullptr || !operation.reduces() || operation.is_spread() ||
      is_complex(casebook.trial().x().dtype()) || examiner->length() < 2 ||
      examiner->length() > 1 << 22)
    return std::nullopt;

  std::vector<MissingTerms> blocks = blocks_of(examiner->length());
  // A match must be 2^7 times less likely than that one of so many blocks fits by chance.
  double bits_wanted = std::log2(static_cast<double>(blocks.size())) + 7;
  std::set<Wide> seen;
  const auto failures = static_cast<double>(casebook.failed().size());
  double tried = 0;
  for (const std::int64_t result : casebook.failed()) {
    const Series terms = examiner->terms(result, 0);
    std::vector<Wide> prefixes = {0};
    terms.for_each([&](Wide term) { prefixes.push_back(prefixes.back() + term); });
    // A bias comes before the products.
    const Wide* prefix = &prefixes[terms.length() - examiner->length()];
    const auto [amount, doubt] = shortfall_of(*examiner, result);
    if (std::abs(amount) > doubt && std::isfinite(amount) && seen.insert(amount).second)
      bits_wanted -= static_cast<double>(std::log2(std::abs(amount) / doubt));
    ++tried;
    for (MissingTerms& block : blocks) {
      if (std::abs(prefix[block.end] - prefix[block.first] - amount) <= doubt) ++block.share;
    }
    std::erase_if(blocks, [&](const MissingTerms& block) {
      return tried - block.share > (1 - Casebook::kNearlyAll) * failures;
    });
    if (blocks.empty()) return std::nullopt;
  }
  if (bits_wanted > 0) return std::nullopt;
  MissingTerms best = *std::ranges::max_element(blocks, {}, &MissingTerms::share);
  best.share /= failures;
  return best;
}

Explanation terms_skipped(const Casebook& casebook) {
  const std::optional<MissingTerms> missing = find_missing_terms(casebook);
  if (!missing || missing->end == casebook.examiner().length()) return {};
  const std::string which = missing->end == missing->first + 1
                                ? concat("term ", missing->first)
                                : concat("terms ", missing->first, " to ", missing->end - 1);
  return {missing->share, concat(which, " of ", casebook.examiner().length())};
}

}  // namespace samebits::judging
