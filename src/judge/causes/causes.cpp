#include "judge/causes/causes.hpp"

#include <utility>

namespace samebits {

Casebook::Casebook(const Selection& selection)
    : selection_(selection),
      sample_size_(std::clamp<std::int64_t>((1 << 22) / selection.rows().length, 2, 256)) {}

void Casebook::add(const Evidence& evidence) {
  std::vector<Evidence>& sample = evidence.flaw == Flaw::none ? passed_ : failed_;
  if (sample.size() < sample_size_) sample.push_back(evidence);
  if (evidence.flaw == Flaw::none) return;
  ++flaws_[evidence.flaw];
  ++failures_;
}

std::vector<Cause> Casebook::causes() const {
  if (failures_ == 0) return {};
  const auto share_with = [&](Flaw flaw) {
    return flaws_.contains(flaw)
               ? static_cast<double>(flaws_.at(flaw)) / static_cast<double>(failures_)
               : 0;
  };
  // Of two that explain as much, a mechanism goes before the symptom that it produces.
  std::vector<std::pair<Cause, double>> shares = {
      {Cause::index_overflow, index_overflow(*this)},
      {Cause::index_offset, index_offset(*this)},
      {Cause::nan_dropped, nan_dropped(*this)},
      {Cause::flush_to_zero, flush_to_zero(*this)},
      {Cause::start_value, start_value(*this)},
      {Cause::index_out_of_range, share_with(Flaw::out_of_range)},
      {Cause::index_value_mismatch, share_with(Flaw::mismatch)},
      {Cause::tie_rule, share_with(Flaw::broken_tie)},
      {Cause::tail_skipped, tail_skipped(*this)},
  };
  std::stable_sort(shares.begin(), shares.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  std::vector<Cause> causes;
  for (const auto& [cause, share] : shares) {
    if (share > 0) causes.push_back(cause);
  }
  return causes;
}

std::int64_t picked_key(const Selection& selection, const Evidence& evidence) {
  const Answer& answer = evidence.answer;
  return selection.key_of(answer.value ? *answer.value
                                       : selection.element(evidence.row, *answer.index));
}

bool wins_among(const Selection& selection, const std::vector<std::int64_t>& keys,
                std::int64_t key) {
  if (keys.empty()) return false;
  if (!selection.is_mode()) return key == *std::max_element(keys.begin(), keys.end());
  return std::count(keys.begin(), keys.end(), key) == *mode(keys).counts.data<std::int64_t>();
}

}  // namespace samebits
