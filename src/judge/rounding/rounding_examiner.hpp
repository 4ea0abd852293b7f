#pragma once

#include <limits>

#include "judge/examiner.hpp"

namespace samebits::judging {

/// How many ulps an honest library may be off. OpenCL allows 2.5 for a quotient and 3 for a root.
/// The 4 for a maths function is our convention. One ulp is a relative error of u to 2 u, where u
/// is the unit roundoff.
inline constexpr double kLibraryUlps = 4;
inline constexpr double kQuotientUlps = 2.5;
inline constexpr double kRootUlps = 3;

/// What honest evaluation gives for one part of one result. Distances are from the exact value, and
/// leave out the final rounding.
struct Expectation {
  /// The exact result, rounded to a double.
  double exact = 0;
  /// Outside it, a result is suspect.
  double realistic = 0;
  /// Outside it, a result is wrong.
  double rigorous = 0;
  /// How much further it may realistically lie on one side.
  double below = 0;
  double above = 0;
  /// The part of `realistic` that allows for the steps that `simulate` carries out.
  double simulated = 0;
  /// If not 0, a result of the other sign or of less magnitude is wrong.
  double least = 0;
  /// What a step that underflows can lose besides.
  double underflow = 0;
  /// The size that an error is compared with, where that is not the value's own.
  double scale = 0;
  /// Whether a step that leaves the range can make the result infinity or NaN.
  bool may_overflow = false;
  /// Whether such a step can make the result zero.
  bool may_vanish = false;
  /// Whether the usual formulas disagree on which of infinity and NaN they give.
  bool any_non_finite = false;
  bool undefined = false;
  bool non_negative = false;

  void widen(double by) {
    realistic += by;
    rigorous += by;
  }
};

/// Judges an operation that computes its values, and so may round.
class RoundingExaminer : public Examiner {
 public:
  using Examiner::Examiner;

  [[nodiscard]] DType type() const { return ours().values->dtype(); }
  [[nodiscard]] Grid grid() const { return Grid::of(type()); }

  virtual Expectation expectation(std::int64_t result, int part) = 0;

  /// How far `value`, as a result, may lie from the exact one and still pass.
  [[nodiscard]] double tolerance(const Expectation& due, double value) const;

  /// Whether a format is so narrow that the result has to be judged as a whole too.
  [[nodiscard]] virtual bool has_simulations() const { return false; }
  /// The first part of a result as each of some honest kernels has it, before it is stored.
  virtual std::vector<double> simulate(std::int64_t /*result*/) { return {}; }
  /// Results with one source share their error.
  [[nodiscard]] virtual std::int64_t source_of_error(std::int64_t result) const { return result; }

  /// The assessment of a floating value that needs no bound, being as good as ours.
  [[nodiscard]] std::optional<Assessment> assess_as_equal(std::int64_t result, int part) const;
  Assessment assess(std::int64_t result) override;
  std::string describe(std::int64_t result, const Assessment& assessment) override;
  std::optional<double> sensitivity() override;

 protected:
  /// What one rounding to `format` can lose to underflow.
  [[nodiscard]] double underflow_of(const Grid& format) const {
    return flushes() ? format.least_normal() : format.least();
  }
  [[nodiscard]] bool flushes() const {
    return trial().flushes || (trial().options.fast_maths && grid().top == 127);
  }

  /// The realistic bound on one side of the exact value, without the final rounding.
  [[nodiscard]] double realistic_bound(const Expectation& due, bool is_above) const;
  [[nodiscard]] Assessment assess_number(const Expectation& due, double value) const;

  /// Two examiners of the same operation, on inputs rounded to `operands` and on inputs cut to it.
  /// There are none unless that format is narrower than an input.
  const std::vector<std::unique_ptr<RoundingExaminer>>& narrowed();

 private:
  Assessment assess_part(std::int64_t result, int part);
  /// The format that the output came in, if it cannot hold all of our type.
  [[nodiscard]] std::optional<Grid> narrower_output() const;

  std::optional<std::vector<std::unique_ptr<RoundingExaminer>>> narrowed_;
};

inline constexpr double kInfinite = std::numeric_limits<double>::infinity();

}  // namespace samebits::judging
