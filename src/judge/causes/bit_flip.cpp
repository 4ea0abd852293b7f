#include "core/text.hpp"
#include "judge/causes/causes.hpp"

namespace samebits::judging {
namespace {

/// The bit whose flip makes a computed result honest, if that is far from chance.
std::optional<int> flipped_in_number(RoundingExaminer& examiner, std::int64_t result) {
  const DType type = part_dtype(examiner.type());
  std::optional<int> flipped;
  for (int part = 0; part < parts_of(examiner.type()); ++part) {
    const Expectation due = examiner.expectation(result, part);
    const std::uint64_t bits = bits_at(*examiner.got().values, result, part);
    const std::uint64_t ours = bits_at(*examiner.ours().values, result, part);
    const double allowed = examiner.tolerance(due, due.exact);
    const auto error_of = [&](std::uint64_t of) {
      return std::abs(value_of(of, type) - due.exact);
    };
    if (bits == ours || error_of(bits) <= allowed) continue;
    if (flipped || error_of(bits) < 4 * allowed) return std::nullopt;
    // Where many values are honest, some flip of almost any value gives one of them.
    const bool is_narrow = due.rigorous > 0 && allowed < 0x1p-12 * std::abs(due.exact);
    for (int bit = 0; bit < 8 * size_of(type); ++bit) {
      const std::uint64_t restored = bits ^ std::uint64_t{1} << bit;
      if (restored == ours || (is_narrow && error_of(restored) <= allowed)) flipped = bit;
    }
    if (!flipped) return std::nullopt;
  }
  return flipped;
}

/// The one bit in which all of an exact result's outputs differ from ours.
std::optional<int> flipped_in_exact(const Examiner& examiner, std::int64_t result) {
  int count = 0;
  int flipped = 0;
  for (const auto slot : Outputs::kAll) {
    if (!(examiner.got().*slot)) continue;
    const std::uint64_t differing =
        bits_at(*(examiner.got().*slot), result) ^ bits_at(*(examiner.ours().*slot), result);
    count += std::popcount(differing);
    if (differing == 0) continue;
    flipped = std::countr_zero(differing);
    // In a short row, many wrong indices are a bit away from the right one.
    if (slot != &Outputs::values &&
        std::max(examiner.length(), std::int64_t{1} << std::min(flipped, 62)) <
            (examiner.results() >= 64 ? 64 : 1024))
      return std::nullopt;
  }
  return count == 1 ? std::optional(flipped) : std::nullopt;
}

}  // namespace

Explanation bit_flip(const Casebook& casebook) {
  const Examiner& examiner = casebook.examiner();
  // Only sound results beside it make a failure a lone one.
  if (casebook.failures() == examiner.results()) return {};
  if (casebook.failures() > std::clamp<std::int64_t>(examiner.results() / 100, 1, 16)) return {};
  if (examiner.ours().values->dtype() == DType::boolean && casebook.picking() == nullptr) return {};
  std::optional<int> bit;
  const double share = casebook.share_of_failures(
      [&](std::int64_t result) {
        bit = casebook.floating() != nullptr ? flipped_in_number(*casebook.floating(), result)
                                             : flipped_in_exact(examiner, result);
        return bit.has_value();
      },
      1);
  const bool lone_among_many = examiner.results() >= 64;
  return {share, bit && casebook.failures() == 1 ? concat("bit ", *bit) : "",
          lone_among_many ? Support::symptom : Support::signature};
}

}  // namespace samebits::judging
