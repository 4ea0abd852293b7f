#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "samebits/findings.hpp"
#include "samebits/tensor.hpp"

namespace samebits {

/// What a difference looks like as a whole.
enum class DiffPattern : std::uint8_t { one_sign, constant_factor, tail, only_nans, permutation };

std::string_view name_of(DiffPattern pattern);

struct DiffOptions {
  /// Set these for an array that was read from text, to say how it was printed.
  std::optional<Printing> printed_a = {};
  std::optional<Printing> printed_b = {};
  /// An element is beyond the tolerance if |a - b| > atol + rtol |b|. Each defaults to that of
  /// torch.testing.assert_close for the coarser type. Neither changes what counts as differing.
  std::optional<double> rtol = {};
  std::optional<double> atol = {};
};

/// One element that differs.
struct Mismatch {
  Shape position;
  std::string detail;
};

/// Any NaN equals any NaN, and the two zeros are equal. The sizes of differences are over the
/// places where both values are finite.
struct Difference {
  Shape shape = {};
  std::int64_t differing = 0;
  double max_abs = 0;
  std::optional<Shape> max_abs_at = {};
  /// Relative to the larger magnitude.
  double max_rel = 0;
  /// The largest difference, in ulps of the coarser type.
  std::uint64_t max_ulp = 0;
  double rms = 0;
  /// Places where just one value is NaN.
  std::int64_t nans = 0;
  /// Other places that differ and where a value is infinite.
  std::int64_t infinities = 0;
  std::vector<DiffPattern> patterns = {};
  /// A sentence for each pattern.
  std::vector<std::string> explanations = {};
  std::vector<std::string> notes = {};
  /// The worst few places, worst first.
  std::vector<Mismatch> findings = {};
  detail::FailureMap map = {};
  /// Counts the differences by their size in ulps.
  detail::Histogram histogram = {};
  /// The rms of the differences over the larger rms of the two arrays.
  double relative_rms = 0;
  /// Pearson's, or its real part. It is 1 if nothing differs, and else absent for a constant array.
  std::optional<double> correlation = 1;
  /// Whether those two leave out values that are not finite. False if nothing differs.
  bool skips_values = false;
  /// Places that differ by more than the tolerance, or in a NaN or an infinity.
  std::int64_t beyond_tolerance = 0;
  double share_beyond_tolerance = 0;
  double rtol = 0;
  double atol = 0;
  /// The two in words, with where they come from.
  std::string tolerance = {};

  [[nodiscard]] bool ok() const { return differing == 0; }
  [[nodiscard]] std::string text() const;
};

/// Compares two outputs of one shape when their input is not at hand.
Difference diff(const View& a, const View& b, const DiffOptions& options = {});

}  // namespace samebits
