#include "judge/function/overall.hpp"

#include "judge/function/noise.hpp"

namespace samebits::judging {
namespace {

/// The rms may be this multiple of the runs' mean, and this many of their deviations more. With one
/// source of error, that is seven deviations.
constexpr double kRmsFactor = 1.7;
constexpr double kRmsDeviations = 11;

/// Sixteen runs estimate a deviation so roughly that chance exceeds this many once in 300,000.
constexpr double kSlopeDeviations = 7;

/// Real roundings and real libraries lean a little, by up to this share of their deviation.
constexpr double kHonestLean = 0.4;

struct Sums {
  double squares = 0;
  double along = 0;

  void add(double error, double exact) {
    squares += error * error;
    along += error * exact;
  }
};

bool is_measurable(const OutputComparison& comparison, std::int64_t i) {
  const double x = comparison.exact(i);
  return std::isfinite(x + comparison.got(i) + comparison.deviation(i) +
                       comparison.output().ours[i]) &&
         std::abs(x) < comparison.grid().largest() && (x != 0 || comparison.deviation(i) > 0);
}

}  // namespace

std::string Overall::describe() const {
  if (rms > most_rms) {
    return concat("As a whole, the errors are ", format_number(rms),
                  " standard deviations in rms, where honest rounding reaches ",
                  format_number(most_rms), '.');
  }
  return concat("As a whole, the results are too ", slope > 0 ? "large" : "small", " by ",
                format_number(std::abs(slope)), " of their size, where honest rounding reaches ",
                format_number(most_slope), '.');
}

Overall measure(const OutputComparison& comparison) {
  if (comparison.is_whole_number()) return {};
  const auto& runs = comparison.runs();
  std::vector<Sums> honest(runs.size());
  Sums theirs, ours, nearest;
  double count = 0, weight = 0, noise = 0;
  Wide errors = 0, sizes = 0;
  Overall overall;
  for (std::size_t at = 0; at < comparison.sample().size(); ++at) {
    const std::int64_t i = comparison.sample()[at];
    if (!is_measurable(comparison, i)) continue;
    const double x = comparison.exact(i);
    const double error = comparison.got(i) - x;
    const double last = comparison.half_ulp(std::abs(x));
    const double own = comparison.output().ours[i] - x;
    // Where steps underflow, the bound is what counts, since the runs do not show that.
    const double scale =
        std::max(comparison.scale(i), (comparison.bound(i) - 2 * last) / (1.1 * kMostDeviations));
    const double size = x / scale;
    theirs.add(error / scale, size);
    ours.add(own / scale, size);
    nearest.add((comparison.grid().round(x) - x) / scale, size);
    for (std::size_t run = 0; run < runs.size(); ++run)
      honest[run].add((runs[run][at] + last * uniform_from(run, sb_double_bits(x))) / scale, size);
    count += 1;
    weight += size * size;
    noise += std::pow(comparison.deviation(i) / scale, 2);
    errors += Wide{error} * error;
    sizes += Wide{x} * x;
    if (x != 0)
      overall.sensitivity = std::min(overall.sensitivity, comparison.bound(i) / std::abs(x));
  }
  if (count == 0 || runs.empty()) return overall;
  const auto many = static_cast<double>(runs.size());
  double mean = 0, mean_square = 0, slopes = 0;
  for (const Sums& run : honest) {
    mean += std::sqrt(run.squares / count) / many;
    mean_square += run.squares / count / many;
    slopes += run.along * run.along / many;
  }
  overall.rms = std::sqrt(theirs.squares / count);
  overall.most_rms = kRmsFactor * std::max(mean, std::sqrt(ours.squares / count)) +
                     kRmsDeviations * std::sqrt(std::max(mean_square - mean * mean, 0.0));
  if (weight == 0) return overall;
  overall.relative_error = static_cast<double>(std::sqrt(errors / sizes));
  overall.slope = theirs.along / weight;
  overall.most_slope = (kSlopeDeviations * std::sqrt(slopes) +
                        std::max(std::abs(ours.along), std::abs(nearest.along))) /
                           weight +
                       kHonestLean * std::sqrt(noise / weight);
  overall.sensitivity = std::min(overall.sensitivity, overall.most_slope);
  return overall;
}

bool has_honest_energy(const OutputComparison& comparison) {
  if (comparison.is_whole_number()) return true;
  Wide theirs = 0, honest = 0;
  for (std::size_t at = 0; at < comparison.sample().size(); ++at) {
    const std::int64_t i = comparison.sample()[at];
    if (!is_measurable(comparison, i) || comparison.output().is_identical(i)) continue;
    const double x = comparison.exact(i);
    const Wide excess =
        std::max(std::abs(comparison.got(i) - x) - comparison.half_ulp(std::abs(x)), 0.0);
    theirs += excess * excess;
    for (const std::vector<double>& run : comparison.runs()) honest += Wide{run[at]} * run[at];
  }
  return theirs * comparison.runs().size() <= honest;
}

}  // namespace samebits::judging
