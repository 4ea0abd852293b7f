#pragma once

#include "judge/arrays.hpp"
#include "judge/diff/moments.hpp"
#include "judge/diff/screen.hpp"
#include "judge/tallies.hpp"
#include "samebits/diff.hpp"

namespace samebits::judging {

/// What a stretch of two arrays adds to their difference.
struct DiffTally {
  std::int64_t differing = 0;
  /// These count the places where the first array is the larger, and where it is the smaller.
  std::int64_t above = 0;
  std::int64_t below = 0;
  std::int64_t nans = 0;
  std::int64_t infinities = 0;
  std::int64_t other_zeros = 0;
  Wide squares = 0;
  double max_rel = 0;
  std::uint64_t max_ulp = 0;
  /// Its low 32 bits are 0 if one array is a permutation of the other.
  std::uint64_t balance = 0;
  /// Entry i counts the finite differences of more than 2^i steps.
  std::array<std::int64_t, 64> beyond = {};
  /// The largest finite differences, and the first few others.
  Worst<Wide> largest = {};
  std::vector<std::int64_t> not_finite = {};
  FailureMap map = {};
  std::int64_t beyond_tolerance = 0;
  /// The moments of the finite real parts and imaginary parts. They are not worked out for equal
  /// arrays.
  std::array<PairMoments, 2> moments = {};
  /// The moments lack the elements of the stretch that come before this one.
  std::int64_t summed_from = 0;

  void merge(const DiffTally& later);
};

/// Two packed arrays of one shape.
class Comparison {
 public:
  Comparison(const View& a, const View& b, const DiffOptions& options);

  [[nodiscard]] const Tensor& a() const { return a_; }
  [[nodiscard]] const Tensor& b() const { return b_; }
  [[nodiscard]] int parts() const { return parts_; }
  /// One part of an element of each. A real one has an imaginary part of 0.
  template <class Real = Wide>
  [[nodiscard]] std::pair<Real, Real> values(std::int64_t index, int part) const {
    const auto of = [&](const Tensor& x) -> Real {
      if (part >= parts_of(x.dtype())) return 0;
      if (is_floating(x.dtype())) return value_at(x, index, part);
      return static_cast<Real>(value_of(bits_at(x, index), x.dtype()));
    };
    return {of(a_), of(b_)};
  }
  /// How far apart two such values may be and still count as equal.
  [[nodiscard]] Wide slack(Wide x, Wide y) const;
  /// The format in whose steps differences are counted, unless both types are integers.
  [[nodiscard]] const std::optional<DType>& coarser() const { return coarser_; }
  [[nodiscard]] const Tolerance& tolerance() const { return tolerance_; }
  [[nodiscard]] bool differs(std::int64_t index) const;

  [[nodiscard]] DiffTally tally() const;

 private:
  template <class Real>
  [[nodiscard]] bool are_apart(Real x, Real y) const {
    if (x == y || (std::isnan(x) && std::isnan(y))) return false;
    return !is_printed() || !(std::abs(x - y) <= slack(x, y));
  }
  template <class Real>
  [[nodiscard]] std::uint64_t ordinal(Real x) const;
  template <class Real>
  void look_closely(std::int64_t index, DiffTally& tally) const;
  template <class Real>
  [[nodiscard]] bool is_beyond_tolerance(std::int64_t index, Real gap, Real magnitude) const;
  [[nodiscard]] DiffTally tally(std::int64_t begin, std::int64_t end) const;
  [[nodiscard]] bool is_printed() const { return options_.printed_a || options_.printed_b; }
  /// Whether the vector kernels read the arrays as they are.
  [[nodiscard]] bool screens() const {
    return a_.dtype() == b_.dtype() && is_real_floating(a_.dtype()) && !is_printed();
  }

  // Each adds a stretch to the tally's moments. They are defined in moments.cpp.
  void sum(std::int64_t begin, std::int64_t end, DiffTally& tally) const;
  void sum_widened(std::int64_t begin, std::int64_t end, DiffTally& tally) const;
  void sum_closely(std::int64_t begin, std::int64_t end, DiffTally& tally) const;

  Tensor a_;
  Tensor b_;
  DiffOptions options_;
  int parts_;
  std::optional<DType> coarser_;
  SbType coarser_type_ = {};
  Tolerance tolerance_;
  BlockKernels kernels_ = {};
};

/// Finds the patterns in a difference, and describes each in a sentence.
std::vector<std::pair<DiffPattern, std::string>> find_patterns(const Comparison& comparison,
                                                               const DiffTally& tally);

}  // namespace samebits::judging
