#include "judge/function/comparison.hpp"

#include <cstring>
#include <numbers>

#include "core/thread_pool.hpp"
#include "judge/arrays.hpp"

namespace samebits::judging {
namespace {

constexpr std::int64_t kSampleSize = 1 << 16;
constexpr Grid kFloat16 = {11, 15};
constexpr std::int64_t kPerTask = 1 << 15;

/// An error beyond this many bounds is wrong, and not merely suspect.
constexpr double kWrongRatio = 10;

template <class Body>
void for_each_part(std::int64_t count, const Body& body) {
  parallel_for_ranges(count, kPerTask, threads_for(64.0 * static_cast<double>(count)),
                      [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
                        body(begin, end, begin / kPerTask);
                      });
}

bool are_alike(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

}  // namespace

Parts::Parts(const Tensor& x)
    : array_(packed(x)),
      bytes_(array_.bytes()),
      type_(part_dtype(x.dtype())),
      size_(size_of(type_)) {}

bool Output::is_identical(std::int64_t i) const {
  if (got.array().dtype() == ours.array().dtype() && got.bits(i) == ours.bits(i)) return true;
  const double a = got[i];
  // A double does not tell all 64-bit integers apart.
  if (!is_floating(got.array().dtype())) return a == ours[i] && std::abs(a) < 0x1p53;
  return std::isnan(a) ? std::isnan(ours[i]) : sb_double_bits(a) == sb_double_bits(ours[i]);
}

bool Output::has_our_bytes() const {
  const Tensor& a = got.array();
  return a.dtype() == ours.array().dtype() &&
         (a.size() == 0 ||
          std::memcmp(a.bytes(), ours.array().bytes(), a.size() * size_of(a.dtype())) == 0);
}

OutputComparison::OutputComparison(const Output& output, const Tensor& exact,
                                   std::vector<Grid> last_roundings)
    : output_(&output), exact_(exact) {
  const std::int64_t count = output.size();
  const DType type = output.got.array().dtype();
  if (is_floating(type)) {
    // Rounding again to a format that holds all of an earlier one changes nothing.
    last_roundings.push_back(Grid::of(type));
    for (const Grid& format : last_roundings) {
      if (roundings_.empty() || !format.holds_all_of(roundings_.back()))
        roundings_.push_back(format);
    }
  }
  const std::int64_t gap = std::max<std::int64_t>(count / kSampleSize, 1);
  Wide squares = 0;
  for (std::int64_t i = 0; i < count / gap; ++i) {
    const double x = exact_[sample_.emplace_back(sampled_place(i, gap))];
    squares += std::isfinite(x) ? Wide{x} * x : 0;
  }
  typical_ = count == 0 ? 0 : static_cast<double>(std::sqrt(squares / sample_.size()));
  if (typical_ > 0x1p-1000) unit_ = typical_;
}

void OutputComparison::add_run(const Tensor& noisy, double weight) {
  const Parts run(noisy);
  if (runs_.empty()) {
    squares_.resize(output_->size());
    for (std::int64_t i = 0; i < output_->size() && is_whole_number(); ++i)
      ranges_.emplace_back(exact_[i], exact_[i]);
  }
  const auto error_at = [&](std::int64_t i) {
    const double error = are_alike(run[i], exact_[i]) ? 0 : run[i] - exact_[i];
    return std::isnan(error) ? HUGE_VAL : error;
  };
  for_each_part(output_->size(), [&](std::int64_t begin, std::int64_t end, std::int64_t) {
    for (std::int64_t i = begin; i < end; ++i) {
      const double error = error_at(i) / unit_;
      squares_[i] += weight * error * error;
      if (is_whole_number())
        ranges_[i] = {std::min(ranges_[i].first, run[i]), std::max(ranges_[i].second, run[i])};
    }
  });
  std::ranges::transform(sample_, std::back_inserter(runs_.emplace_back()), error_at);
}

double OutputComparison::deviation(std::int64_t i) const {
  if (runs_.empty()) return 0;
  return unit_ *
         std::sqrt(squares_[i] / std::max<double>(kRuns, static_cast<double>(runs_.size())));
}

double OutputComparison::half_ulp(double magnitude) const {
  double total = 0;
  for (const Grid& format : roundings_)
    total += format.ulp(std::min(magnitude, format.largest())) / 2;
  return output_->printing ? total + printed_radius(output_->printing, magnitude) : total;
}

double OutputComparison::scale(std::int64_t i) const {
  const double last = is_whole_number() ? 0.5 : half_ulp(std::abs(exact_[i]));
  return std::hypot(deviation(i), last * std::numbers::inv_sqrt3);
}

double OutputComparison::bound(std::int64_t i) const {
  const double x = exact_[i];
  const double last = half_ulp(std::max(std::abs(x), std::abs(got(i))));
  // Our own result is an honest one too, and shows where the reference's steps underflow.
  const double own = std::max(std::abs(output_->ours[i] - x) - last, 0.0);
  const double spread = deviation(i);
  // A step before the last may have flushed a subnormal, or have been stored as a float16 one.
  const double least_normal = grid().digits == 53 ? 0x1p-1022 : 0x1p-126;
  const double flushed = spread == 0 ? 0 : grid() == kFloat16 ? kFloat16.least() : least_normal;
  return last + kMostDeviations * spread + 2 * own + flushed;
}

Assessment OutputComparison::assess(std::int64_t i) const {
  if (output_->is_identical(i)) return {};
  if (is_whole_number()) return assess_whole_number(i);
  const double value = got(i);
  const double x = exact_[i];
  if (value == output_->ours[i]) return {Verdict::valid, Flaw::other_bits};
  const double limit = std::isfinite(value + x + output_->ours[i]) ? bound(i) : HUGE_VAL;
  if (!std::isfinite(limit)) return assess_special(i);
  const double ratio = std::abs(value - x) / limit;
  const double spread = deviation(i);
  // Of two neighbours that are as near, a step that is exact has only the even one.
  if (ratio < 1 || (ratio == 1 && (value == grid().round(x) || output_->printing)))
    return {Verdict::rounding, Flaw::none, ratio, 30 * spread > std::max(std::abs(x), typical_)};
  const bool is_wrong = ratio > kWrongRatio || spread == 0;
  return {is_wrong ? Verdict::wrong : Verdict::suspect, Flaw::too_far, ratio};
}

Assessment OutputComparison::assess_whole_number(std::int64_t i) const {
  const double value = got(i);
  const auto [least, most] = runs_.empty() ? std::pair(exact_[i], exact_[i]) : ranges_[i];
  if (least == most && (value != least || std::abs(value) >= 0x1p53))
    return {Verdict::wrong, Flaw::other_bits, HUGE_VAL};
  if (value == least || value == most) return {Verdict::valid};
  if (!output_->holds_indices) {
    return value > least && value < most ? Assessment{Verdict::valid}
                                         : Assessment{Verdict::wrong, Flaw::other_bits, HUGE_VAL};
  }
  // The runs cannot meet each of many tied places. Two places give just their own two values.
  const double count = std::max<double>(kRuns, static_cast<double>(runs_.size()));
  const double jumps = std::pow(deviation(i) / (most - least), 2) * count;
  const bool has_two_places =
      (exact_[i] == least || exact_[i] == most) && std::abs(jumps - std::round(jumps)) < 1e-9;
  return has_two_places ? Assessment{Verdict::wrong, Flaw::loser, HUGE_VAL}
                        : Assessment{Verdict::valid, Flaw::undefined, 0, true};
}

/// For a result where the exact value, ours, theirs or some run's is not a number.
Assessment OutputComparison::assess_special(std::int64_t i) const {
  const double value = got(i);
  const double x = exact_[i];
  const Assessment open{Verdict::valid, Flaw::undefined, 0, true};
  if (are_alike(value, x) || value == grid().round(x)) return {Verdict::valid};
  if (std::isnan(x) && std::isnan(output_->ours[i]) && output_->inherits_nan && !std::isinf(value))
    return {Verdict::wrong, Flaw::lost_nan, HUGE_VAL};
  if (std::isnan(x) || !std::isfinite(deviation(i)) ||
      (output_->may_spread_nan && !std::isfinite(value)))
    return open;
  const double reach = half_ulp(std::abs(x)) + kMostDeviations * deviation(i);
  if (std::abs(x) + reach > grid().largest()) {
    // A storage type may saturate, and most have no infinity.
    const bool is_narrow = grid().digits < 8;
    const double largest = std::copysign(is_narrow ? grid().largest() : HUGE_VAL, x);
    if (value == largest || value == x * HUGE_VAL || (is_narrow && std::isnan(value)))
      return {Verdict::valid};
  }
  if (std::abs(value - x) <= reach)
    return {Verdict::rounding, Flaw::none, std::abs(value - x) / reach};
  // The reference's own steps leave the range here.
  if (std::isfinite(x) && !std::isfinite(output_->ours[i])) return open;
  return {Verdict::wrong, Flaw::too_far, HUGE_VAL};
}

std::string OutputComparison::describe(std::int64_t i, const Assessment& assessment) const {
  const auto shown = [&](const Parts& x) {
    return format_element(part_dtype(x.array().dtype()), x.bits(i));
  };
  const std::string theirs = shown(output_->got);
  const std::string ours = concat("; ours is ", shown(output_->ours));
  if (assessment.verdict == Verdict::valid) return concat(theirs, " is legal too", ours);
  if (!std::isfinite(assessment.ratio)) return concat(theirs, " is not legal", ours);
  return concat(
      theirs, " is off by ", format_number(std::abs(got(i) - exact_[i])), " from the exact ",
      format_number(exact_[i], grid().digits / 3 + 2), ", where honest rounding reaches ",
      format_number(std::abs(got(i) - exact_[i]) / std::max(assessment.ratio, 1e-300)), ours);
}

const Tally& OutputComparison::count() {
  const double per_run = 1 / std::max<double>(kRuns, static_cast<double>(runs_.size()));
  std::vector<Tally> tasks(ceil_div(output_->size(), kPerTask));
  for_each_part(output_->size(), [&](std::int64_t begin, std::int64_t end, std::int64_t task) {
    Tally own;
    for (std::int64_t i = begin; i < end; ++i) {
      // Most elements are clear passes, which a few products tell.
      const double error = (got(i) - exact_[i]) / unit_;
      const double variance = is_whole_number() || runs_.empty() ? 0 : squares_[i] * per_run;
      if (error * error < kMostDeviations * kMostDeviations * variance && variance < 1e-3 &&
          unit_ == typical_) {
        ++own.counts[static_cast<int>(got(i) == output_->ours[i] ? Verdict::identical
                                                                 : Verdict::rounding)];
        continue;
      }
      const Assessment one = assess(i);
      ++own.counts[static_cast<int>(one.verdict)];
      own.inconclusive += one.inconclusive ? 1 : 0;
      if (one.fails()) own.worst_ratio = std::max(own.worst_ratio, one.ratio);
    }
    tasks[task] = own;
  });
  tally_ = {};
  for (const Tally& task : tasks) tally_ += task;
  return tally_;
}

}  // namespace samebits::judging
