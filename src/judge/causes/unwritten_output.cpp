#include <cstring>

#include "core/text.hpp"
#include "judge/causes/causes.hpp"

namespace samebits::judging {
namespace {

/// Whether a result is what fresh or poisoned memory holds: NaN, or one byte repeated.
bool looks_unwritten(const Tensor& output, std::int64_t result) {
  const int size = size_of(output.dtype());
  const std::byte* bytes = output.bytes() + result * size;
  return (is_floating(output.dtype()) && std::isnan(value_at(output, result))) ||
         std::all_of(bytes, bytes + size, [&](std::byte byte) { return byte == bytes[0]; });
}

/// Arithmetic may give an infinity, or a NaN where the right result is not finite either.
bool arithmetic_may_give(const Casebook& casebook, std::int64_t result) {
  const RoundingExaminer* examiner = casebook.floating();
  if (examiner == nullptr) return false;
  const Tensor& ours = *examiner->ours().values;
  const double value = value_at(*examiner->got().values, result);
  const double due = value_at(ours, result) + value_at(ours, result, parts_of(ours.dtype()) - 1);
  return std::isinf(value) || (std::isnan(value) && !std::isfinite(due));
}

/// The failures all `hold` the old contents, and so do their neighbours.
double stretch_that(const Casebook& casebook, const std::function<bool(std::int64_t)>& holds) {
  const std::int64_t results = casebook.examiner().results();
  return casebook.share_of_failures([&](std::int64_t result) {
    return holds(result) && (results == 1 || (result > 0 && holds(result - 1)) ||
                             (result + 1 < results && holds(result + 1)));
  });
}

/// The output to look at is the values, unless they are right where the results fail.
const Tensor& spoilt_output(const Casebook& casebook) {
  const Outputs& got = casebook.trial().got;
  const std::optional<Tensor>& indices = got.indices ? got.indices : got.last_indices;
  if (!indices) return *got.values;
  const auto has_our_value = [&](std::int64_t result) {
    return bits_at(*got.values, result) == bits_at(*casebook.examiner().ours().values, result);
  };
  return !got.values || casebook.share_of_failures(has_our_value, 1) > 0 ? *indices : *got.values;
}

}  // namespace

Explanation unwritten_output(const Casebook& casebook) {
  const Trial& trial = casebook.trial();
  const Examiner& examiner = casebook.examiner();
  const Tensor& output = spoilt_output(casebook);
  const int size = size_of(output.dtype());
  const auto same = [&](const std::byte* elements, std::int64_t offset, std::int64_t result) {
    return std::memcmp(output.bytes() + result * size, elements + offset * size, size) == 0;
  };
  // An index that is merely the starting one, or a lone wrong one, says little.
  const bool of_indices = !trial.got.values || &output != &*trial.got.values;
  if (of_indices && casebook.distinct_failures() < 2) return {};
  const bool plain = casebook.distinct_failures() >= 8;
  const Support support = plain ? Support::symptom : Support::signature;

  const std::int64_t first = casebook.failed()[casebook.failed().size() / 2];
  // Any lone byte is one byte again and again.
  const bool is_lone_byte = size == 1 && casebook.failures() == 1 && bits_at(output, first) != 0;
  const bool may_be_fill =
      (looks_unwritten(output, first) && !is_lone_byte) ||
      (casebook.distinct_failures() >= 3 && casebook.share_with(Flaw::loser) == 0);
  if (may_be_fill && !arithmetic_may_give(casebook, first)) {
    const double share = stretch_that(casebook, [&](std::int64_t result) {
      // A poison is a word of four bytes, which may span several elements.
      const std::int64_t period = std::max(4 / size, 1);
      const std::int64_t twin = first + ((result - first) % period + period) % period;
      return same(output.bytes(), first, result) ||
             (casebook.failures() >= 16 && twin < examiner.results() &&
              same(output.bytes(), twin, result));
    });
    if (share > 0 && casebook.share_with(Flaw::left_range) < 1)
      return {share, concat("it holds ", format_at(output, first)), support};
  }
  for (const Input& input : trial.inputs) {
    if (input.array.dtype() != output.dtype() || input.array.shape() != output.shape()) continue;
    const Extents loops = extents_of(input.array);
    const double share = stretch_that(casebook, [&](std::int64_t result) {
      return same(input.array.bytes(), offset_at(loops, result), result);
    });
    if (share > 0) return {share, "it holds the input", support};
  }
  return {};
}

}  // namespace samebits::judging
