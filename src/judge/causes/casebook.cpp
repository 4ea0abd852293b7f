#include "judge/causes/casebook.hpp"

#include <set>

#include "core/arithmetic.hpp"

namespace samebits::judging {
namespace {

/// The share of the sample that fits. It returns 0 as soon as that cannot reach `least`.
double share_in(const std::vector<std::int64_t>& sample,
                const std::function<bool(std::int64_t)>& fits, double least) {
  const auto size = static_cast<double>(sample.size());
  double misses = 0;
  for (const std::int64_t result : sample) {
    if (!fits(result) && size - ++misses < least * size) return 0;
  }
  return sample.empty() ? 1 : 1 - misses / size;
}

}  // namespace

Casebook::Casebook(Examiner& examiner)
    : examiner_(examiner),
      sample_size_(examiner.trial().operation.reduces()
                       ? std::clamp<std::int64_t>(
                             (1 << 20) / std::max<std::int64_t>(examiner.length(), 1), 4, 64)
                       : 64) {}

RoundingExaminer* Casebook::floating() const {
  auto* rounding = dynamic_cast<RoundingExaminer*>(&examiner_);
  return rounding != nullptr && is_floating(rounding->type()) ? rounding : nullptr;
}

void Casebook::add(std::int64_t result, const Assessment& assessment) {
  ++verdicts_.at(static_cast<int>(assessment.verdict));
  if (assessment.verdict == Verdict::valid && assessment.flaw == Flaw::none) ++other_ties_;
  if (!assessment.fails()) return;
  ++flaws_[assessment.flaw];
  if (failures_++ % thinning_ == 0) failed_.push_back(result);
  if (failed_.size() < 2 * sample_size_) return;
  for (std::size_t i = 0; i < sample_size_; ++i) failed_[i] = failed_[2 * i];
  failed_.resize(sample_size_);
  thinning_ *= 2;
}

double Casebook::share_with(Flaw flaw) const {
  return flaws_.contains(flaw)
             ? static_cast<double>(flaws_.at(flaw)) / static_cast<double>(failures_)
             : 0;
}

std::vector<std::int64_t> Casebook::spread(std::int64_t count) const {
  const std::int64_t results = examiner_.results();
  if (results < 2 * count) count = results;
  std::vector<std::int64_t> sample(count);
  for (std::int64_t i = 0; i < count; ++i) sample[i] = sampled_place(i, results / count);
  return sample;
}

const std::vector<std::int64_t>& Casebook::passed() const {
  if (!passed_) {
    passed_ = spread(static_cast<std::int64_t>(sample_size_));
    std::erase_if(*passed_, [&](std::int64_t result) { return examiner_.assess(result).fails(); });
  }
  return *passed_;
}

std::int64_t Casebook::distinct_failures() const {
  const Tensor& ours = *examiner_.ours().values;
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
  for (const std::int64_t result : failed_)
    seen.emplace(bits_at(ours, result), bits_at(ours, result, parts_of(ours.dtype()) - 1));
  return std::ssize(seen);
}

double Casebook::evidence_bits() const {
  const double choices = std::log2(static_cast<double>(examiner_.length()));
  if (picking() != nullptr) return static_cast<double>(failed_.size()) * choices;
  // Zeros, infinities and NaNs come about in many ways, and a repeated result tells nothing new.
  std::set<std::pair<double, std::uint64_t>> telling;
  for (const std::int64_t result : failed_) {
    const double value = value_at(*examiner_.got().values, result);
    if (value != 0 && std::isfinite(value))
      telling.emplace(value, bits_at(*examiner_.ours().values, result));
  }
  // The 7 bits for each telling value are a chosen weight. With them, one such failure has the 8
  // bits that `support_of_replay` asks for.
  return static_cast<double>(std::min<std::int64_t>(failures_, 2) + 7 * std::ssize(telling));
}

bool Casebook::can_replay() const {
  constexpr std::int64_t kMostElements = 1 << 26;
  return examiner_.results() <= kMostElements &&
         std::all_of(trial().inputs.begin(), trial().inputs.end(),
                     [](const Input& input) { return input.array.size() <= kMostElements; });
}

double Casebook::share_of_failures(const std::function<bool(std::int64_t)>& fits,
                                   double least) const {
  return share_in(failed_, fits, least);
}

// A fault that explains a lone failure must not leave dozens of passes unexplained.
double Casebook::least_of_passed(double least) const {
  const auto passes =
      static_cast<double>(std::max<std::int64_t>(examiner_.results() - failures_, 1));
  return std::max(least, 1 - static_cast<double>(failures_) / passes / 2);
}

double Casebook::share_fitting(const std::function<bool(std::int64_t)>& fits, double least) const {
  const double share = share_in(failed_, fits, least);
  return share > 0 && share_in(passed(), fits, least_of_passed(least)) > 0 ? share : 0;
}

double Casebook::replay(const Trial& changed, double least, const Accept& accept) const {
  std::unique_ptr<Examiner> again;
  try {
    again = examine(changed);
  } catch (const MemoryError&) {
    throw;
  } catch (const Error&) {
    return 0;  // The operation does not take what the fault would have given it.
  }
  const auto passes = [&](std::int64_t result, bool must_tell) {
    const Assessment assessment = again->assess(result);
    // Where anything would pass, nothing is explained.
    const JudgeOptions& declared = changed.options;
    const bool is_loose =
        declared.accumulate || declared.partials || (declared.fast_maths && failures_ >= 3);
    const bool vague = assessment.flaw == Flaw::undefined || (assessment.inconclusive && !is_loose);
    return (!assessment.fails() && !(must_tell && vague)) || (accept && accept(*again, result));
  };
  const double share = share_in(
      failed_, [&](std::int64_t result) { return passes(result, true); }, least);
  return share > 0 && share_in(
                          passed(), [&](std::int64_t result) { return passes(result, false); },
                          least_of_passed(least)) > 0
             ? share
             : 0;
}

}  // namespace samebits::judging
