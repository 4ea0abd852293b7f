#pragma once

// One output beside the exact result, and beside the spread of honest runs about that.

#include "judge/examiner.hpp"
#include "judge/function/function.hpp"

namespace samebits::judging {

/// A result passes within this many standard deviations of the honest runs.
inline constexpr double kMostDeviations = 10;

/// The deviations come from at least this many runs.
inline constexpr int kRuns = 16;

/// The parts of a packed array, as doubles.
class Parts {
 public:
  explicit Parts(const Tensor& x);

  [[nodiscard]] const Tensor& array() const { return array_; }
  [[nodiscard]] std::uint64_t bits(std::int64_t i) const { return load_bits(bytes_, i, size_); }
  double operator[](std::int64_t i) const { return double_of(bits(i), type_); }

 private:
  Tensor array_;
  const std::byte* bytes_;
  DType type_;
  int size_;
};

/// What is known of an output before any run.
struct Output {
  Parts got;
  /// From samebits, in the reference's own types.
  Parts ours;
  std::optional<Printing> printing = {};
  /// Whether its elements are the places that a sort or a selection picks.
  bool holds_indices = false;
  /// Whether the inputs hold a NaN, and whether they hold something that other orders of the steps
  /// may spread further.
  bool inherits_nan = false;
  bool may_spread_nan = false;

  /// A complex element counts as two.
  [[nodiscard]] std::int64_t size() const {
    return got.array().size() * parts_of(got.array().dtype());
  }
  [[nodiscard]] bool is_identical(std::int64_t i) const;
  [[nodiscard]] bool has_our_bytes() const;
};

struct Tally {
  std::array<std::int64_t, kVerdictCount> counts = {};
  std::int64_t inconclusive = 0;
  /// Of the failures, the largest ratio of an error to its bound.
  double worst_ratio = 0;

  Tally& operator+=(const Tally& other) {
    for (int of = 0; of < kVerdictCount; ++of) counts[of] += other.counts[of];
    inconclusive += other.inconclusive;
    worst_ratio = std::max(worst_ratio, other.worst_ratio);
    return *this;
  }

  [[nodiscard]] std::int64_t failures() const {
    return counts[static_cast<int>(Verdict::suspect)] + counts[static_cast<int>(Verdict::wrong)];
  }
};

class OutputComparison {
 public:
  OutputComparison(const Output& output, const Tensor& exact, std::vector<Grid> last_roundings);

  /// A steady run stands for several, as its errors are not left to chance.
  void add_run(const Tensor& noisy, double weight = 1);

  [[nodiscard]] const Output& output() const { return *output_; }
  [[nodiscard]] double got(std::int64_t i) const { return output_->got[i]; }
  [[nodiscard]] double exact(std::int64_t i) const { return exact_[i]; }
  [[nodiscard]] bool is_whole_number() const { return roundings_.empty(); }
  /// The format of the output. It must be floating.
  [[nodiscard]] const Grid& grid() const { return roundings_.back(); }

  /// Of the runs. While they are fewer than `kRuns`, the missing ones count as exact.
  [[nodiscard]] double deviation(std::int64_t i) const;
  /// What the last roundings can add to a value of this magnitude.
  [[nodiscard]] double half_ulp(double magnitude) const;
  /// The standard deviation of an honest result, with those roundings.
  [[nodiscard]] double scale(std::int64_t i) const;
  [[nodiscard]] double bound(std::int64_t i) const;
  [[nodiscard]] Assessment assess(std::int64_t i) const;
  [[nodiscard]] std::string describe(std::int64_t i, const Assessment& assessment) const;

  /// The elements of which each run is kept, and what the runs were off by at them.
  [[nodiscard]] const std::vector<std::int64_t>& sample() const { return sample_; }
  [[nodiscard]] const std::vector<std::vector<double>>& runs() const { return runs_; }

  /// Assesses every element, by the runs so far.
  const Tally& count();
  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  [[nodiscard]] Assessment assess_whole_number(std::int64_t i) const;
  [[nodiscard]] Assessment assess_special(std::int64_t i) const;

  const Output* output_;
  Parts exact_;
  std::vector<Grid> roundings_;
  /// The rms of the exact results.
  double typical_ = 0;
  /// Errors are kept in this unit, so that their squares stay in range.
  double unit_ = 1;
  std::vector<double> squares_;
  /// For whole numbers, the least and the largest that any run gave.
  std::vector<std::pair<double, double>> ranges_;
  std::vector<std::int64_t> sample_;
  std::vector<std::vector<double>> runs_;
  Tally tally_;
};

}  // namespace samebits::judging
