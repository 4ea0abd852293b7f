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
  /// For an array that was read from text.
  std::optional<Printing> printed_a = {};
  std::optional<Printing> printed_b = {};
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
  /// In steps of the coarser type.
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
  /// Of the differences in steps.
  detail::Histogram histogram = {};

  [[nodiscard]] bool ok() const { return differing == 0; }
  [[nodiscard]] std::string text() const;
};

/// Compares two outputs of one shape when their input is not at hand.
Difference diff(const View& a, const View& b, const DiffOptions& options = {});

}  // namespace samebits
