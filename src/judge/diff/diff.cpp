// The report on two outputs.

#include "samebits/diff.hpp"

#include "core/entry_point.hpp"
#include "core/text.hpp"
#include "judge/diff/comparison.hpp"

namespace samebits {
namespace judging {
namespace {

Histogram histogram_of(const DiffTally& tally, std::int64_t size) {
  const std::int64_t finite = tally.differing - tally.nans - tally.infinities;
  Histogram histogram{.edges = {0}, .counts = {size - tally.differing}};
  std::int64_t left = finite;
  for (int power = 0; power < 64 && (left > 0 || power < 4); ++power) {
    histogram.edges.push_back(std::ldexp(1, power));
    histogram.counts.push_back(left - tally.beyond[power]);
    left = tally.beyond[power];
  }
  histogram.counts.push_back(left + tally.nans + tally.infinities);
  return histogram;
}

std::vector<std::string> notes_on(const Comparison& comparison, const DiffTally& tally,
                                  const DiffOptions& options) {
  std::vector<std::string> notes;
  for (const auto& [name, printing] :
       {std::pair("first", options.printed_a), std::pair("second", options.printed_b)}) {
    if (printing)
      notes.push_back(concat("The ", name, " was printed to ", describe(*printing),
                             ", and is compared at that precision."));
  }
  if (comparison.a().dtype() != comparison.b().dtype())
    notes.push_back(
        concat("The types differ: ", comparison.a().dtype(), " and ", comparison.b().dtype(), '.'));
  if (tally.other_zeros > 0)
    notes.push_back(concat("Zeros of opposite signs count as equal, here ", tally.other_zeros,
                           tally.other_zeros == 1 ? " time." : " times."));
  if (tally.differing > 0)
    notes.emplace_back(
        "Two outputs cannot show which is wrong, or whether either is. With the input, judge can.");
  return notes;
}

std::string describe_tolerance(const Comparison& comparison, const DiffOptions& options) {
  const std::string figures =
      concat("rtol ", format_number(comparison.tolerance().relative, 15), " and atol ",
             format_number(comparison.tolerance().absolute, 15));
  if (options.rtol && options.atol) return concat(figures, ", as given");
  const std::string_view which = options.rtol   ? "with the default atol"
                                 : options.atol ? "with the default rtol"
                                                : "the default";
  const std::optional<DType>& type = comparison.coarser();
  return concat(figures, ", ", which, " for ", type ? concat(*type) : "integers");
}

/// Fills in the figures that only arrays that differ have.
void add_figures(const Comparison& comparison, const DiffTally& tally, Difference& difference) {
  const auto& [real, imaginary] = tally.moments;
  const std::int64_t size = comparison.a().size();
  difference.skips_values = real.count + imaginary.count < size * comparison.parts();
  difference.beyond_tolerance = tally.beyond_tolerance;
  difference.share_beyond_tolerance =
      static_cast<double>(tally.beyond_tolerance) / static_cast<double>(size);
  const Wide larger =
      std::max(real.squares_x() + imaginary.squares_x(), real.squares_y() + imaginary.squares_y());
  if (larger > 0) difference.relative_rms = static_cast<double>(std::sqrt(tally.squares / larger));
  const Wide spreads = std::sqrt((real.xx + imaginary.xx) * (real.yy + imaginary.yy));
  difference.correlation.reset();
  if (spreads > 0)
    difference.correlation =
        std::clamp(static_cast<double>((real.xy + imaginary.xy) / spreads), -1.0, 1.0);
}

Difference compare(const View& a, const View& b, const DiffOptions& options) {
  const Comparison comparison(a, b, options);
  const DiffTally tally = comparison.tally();
  const std::int64_t finite = a.size() - tally.nans - tally.infinities;
  const auto as_double = [](Wide x) {
    return static_cast<double>(std::min<Wide>(x, std::numeric_limits<double>::max()));
  };
  Difference difference{.shape = a.shape(),
                        .differing = tally.differing,
                        .max_rel = tally.max_rel,
                        .max_ulp = tally.max_ulp,
                        .rms = finite == 0 ? 0 : as_double(std::sqrt(tally.squares / finite)),
                        .nans = tally.nans,
                        .infinities = tally.infinities,
                        .notes = notes_on(comparison, tally, options),
                        .map = tally.map,
                        .histogram = histogram_of(tally, a.size()),
                        .rtol = comparison.tolerance().relative,
                        .atol = comparison.tolerance().absolute,
                        .tolerance = describe_tolerance(comparison, options)};
  if (tally.differing > 0) add_figures(comparison, tally, difference);
  const auto note_place = [&](std::int64_t index, const std::string& more) {
    Mismatch& finding = difference.findings.emplace_back();
    finding.position = unravel(index, a.shape());
    finding.detail = concat(format_at(comparison.a(), index), " against ",
                            format_at(comparison.b(), index), more);
  };
  for (const std::int64_t index : tally.not_finite) note_place(index, "");
  for (const auto& [gap, index] : tally.largest.places())
    note_place(index, concat(", ", format_number(as_double(gap)), " apart"));
  difference.findings.resize(std::min<std::size_t>(difference.findings.size(), 10), {});
  if (!tally.largest.places().empty()) {
    difference.max_abs = as_double(tally.largest.places()[0].rank);
    difference.max_abs_at = unravel(tally.largest.places()[0].result, a.shape());
  }
  for (const auto& [pattern, sentence] : find_patterns(comparison, tally)) {
    difference.patterns.push_back(pattern);
    difference.explanations.push_back(sentence);
  }
  return difference;
}

}  // namespace
}  // namespace judging

std::string_view name_of(DiffPattern pattern) {
  constexpr std::array<std::string_view, 5> kNames = {"one_sign", "constant_factor", "tail",
                                                      "only_nans", "permutation"};
  return kNames.at(static_cast<int>(pattern));
}

std::string Difference::text() const {
  std::string text = concat(differing, " of ", element_count(shape), " elements differ.");
  if (max_abs_at) {
    text += concat("\nThe largest difference is ", format_number(max_abs),
                   max_abs_at->empty() ? "" : concat(" at ", *max_abs_at), ", and the rms ",
                   format_number(rms, 4), ". Relative to the values, it is up to ",
                   format_number(max_rel),
                   // A count of steps says little once it is far past rounding.
                   max_ulp <= 1 << 16 ? concat(", or ", max_ulp, " ulp") : "", ".");
    text +=
        concat(skips_values ? "\nWhere both are finite, the" : "\nThe", " relative rms is ",
               format_number(relative_rms),
               correlation ? concat(", and the correlation ", format_number(*correlation, 8), '.')
                           : ". A constant array has no correlation.");
  }
  if (differing > 0) {
    text += concat('\n', beyond_tolerance, beyond_tolerance == 1 ? " element (" : " elements (",
                   format_number(100 * share_beyond_tolerance),
                   beyond_tolerance == 1 ? "%) is" : "%) are", " beyond ", tolerance, '.');
  }
  if (nans > 0)
    text += concat("\nJust one holds a NaN in ", nans, nans == 1 ? " place." : " places.");
  if (infinities > 0)
    text +=
        concat("\nAn infinity differs in ", infinities, infinities == 1 ? " place." : " places.");
  for (const std::string& sentence : explanations) text += concat('\n', sentence);
  for (std::size_t i = 0; i < std::min(findings.size(), judging::kPlacesInText); ++i)
    text += concat("\n  at ", findings[i].position, ": ", findings[i].detail, '.');
  for (const std::string& note : notes) text += concat('\n', note);
  return text;
}

Difference diff(const View& a, const View& b, const DiffOptions& options) {
  return entry_point("diff", [&] { return judging::compare(a, b, options); });
}

}  // namespace samebits
