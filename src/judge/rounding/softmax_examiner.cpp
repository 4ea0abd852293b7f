// Bounds for softmax and log_softmax. The results of a row share the error of its sum.

#include "judge/rounding/orders.hpp"
#include "judge/rounding/rounding_examiner.hpp"
#include "judge/rounding/sum_bounds.hpp"
#include "judge/rounding/uncertainty.hpp"
#include "samebits/softmax.hpp"

namespace samebits::judging {
namespace {

class SoftmaxExaminer : public RoundingExaminer {
 public:
  explicit SoftmaxExaminer(const Trial& trial)
      : RoundingExaminer(trial),
        logarithmic_(trial.form() == Form::log_softmax),
        uncertainty_(trial, trial.inputs[0]) {
    expect(
        {.values = (logarithmic_ ? log_softmax : softmax)(trial.x(), {.axis = trial.one_axis()})});
    rows_ = rows_of(trial.x(), resolve_axes(trial.axis(), trial.x().rank()));
    shared_.resize(rows_.length > 0 ? rows_.count : 0);
    along_ = ResultAxis::of(shape(), trial.one_axis());
    working_ = Grid::of(working_dtype(type()));
    accumulator_ = trial.options.accumulate ? Grid::of(*trial.options.accumulate) : working_;
  }

  [[nodiscard]] std::int64_t length() const override { return rows_.length; }

  Expectation expectation(std::int64_t result, int /*part*/) override {
    const std::int64_t number = along_.row_of(result);
    if (!shared_[number]) shared_[number] = bound_row(number);
    const Row& row = *shared_[number];
    if (!std::isfinite(row.largest))
      return {.exact = std::nan(""), .undefined = !std::isnan(row.largest)};
    const double x = logit_of(result);
    if (std::isinf(x)) return {.exact = logarithmic_ ? x : 0};

    const Wide logarithm = Wide{x} - row.largest - row.log_sum;
    const auto exact = static_cast<double>(logarithmic_ ? logarithm : std::exp(logarithm));
    // An error in the exponent is a relative error of the share.
    const double own =
        step_error(std::abs(x - row.largest)) + static_cast<double>(uncertainty_.radius(x));
    // A 16-bit kernel may store the exponential as a subnormal before it divides.
    const double underflow =
        underflow_of(working_) * 2 + (stores_narrowly() ? grid().least() / 2 : 0);
    const auto bound = [&](double of_exponent) {
      return logarithmic_ ? of_exponent
                          : exact * std::expm1(std::min(of_exponent, 50.0)) + underflow;
    };
    const double realistic = own + row.realistic;
    Expectation due{
        .exact = exact,
        .realistic = bound(realistic),
        // As for a maths function, wrong means four times the bound and half of the digits lost.
        .rigorous = bound(std::max(4 * realistic + row.rigorous, std::sqrt(working_.unit()))),
        .scale = logarithmic_ ? 1.0 : 0.0,
        .may_overflow = row.leaves_range,
        .non_negative = !logarithmic_};
    if (!logarithmic_) {
      // A factor takes less from a share than it can add.
      due.above = due.realistic;
      due.realistic = bound(0) - exact * std::expm1(-realistic);
      due.above -= due.realistic;
    }
    due.simulated = adds_narrowly() ? due.realistic * row.adding / realistic
                                    : std::max(due.realistic - bound(0), 0.0) *
                                          (store_error(row.largest - x) + row.storing) / realistic;
    // The share itself may underflow before its logarithm is taken, or before it is divided.
    const bool vanishes = std::min<Wide>(logarithm, x) < std::log(grid().least_normal());
    due.may_overflow = due.may_overflow || (logarithmic_ && vanishes);
    due.may_vanish = !logarithmic_ && (row.leaves_range || vanishes);
    return due;
  }

  [[nodiscard]] bool has_simulations() const override {
    return (adds_narrowly() || stores_narrowly()) && !trial().narrows_operands();
  }

  std::vector<double> simulate(std::int64_t result) override {
    const double exact = expectation(result, 0).exact;
    const Row& row = *shared_[along_.row_of(result)];
    if (!adds_narrowly()) return with_steps_stored(logit_of(result), row);
    std::vector<double> values;
    for (const double sum : row.simulated_sums) {
      const auto shift = static_cast<double>(row.log_sum - std::log(sum));
      values.push_back(logarithmic_ ? exact + shift : exact * std::exp(shift));
    }
    return values;
  }

  [[nodiscard]] std::int64_t source_of_error(std::int64_t result) const override {
    return along_.row_of(result);
  }

 private:
  struct Row {
    /// It is NaN if the row holds a NaN.
    double largest = -kInfinite;
    Wide log_sum = 0;
    /// These two bound the error of the logarithm of the sum.
    double realistic = 0;
    double rigorous = 0;
    /// The additions' part of the realistic bound, and what they give in some orders.
    double adding = 0;
    std::vector<double> simulated_sums = {};
    /// The part that comes of storing each step in 16 bits, and the sum that this gives.
    double storing = 0;
    double stored_sum = 0;
    /// Whether the sum leaves the range if the largest is not subtracted first.
    bool leaves_range = false;
  };

  [[nodiscard]] bool adds_narrowly() const { return accumulator_.digits < working_.digits; }
  [[nodiscard]] bool stores_narrowly() const { return grid().digits < working_.digits; }

  [[nodiscard]] double logit_of(std::int64_t result) const {
    return value_at(trial().x(), offset_at(rows_.kept, along_.row_of(result)) +
                                     offset_at(rows_.reduced, along_.position_of(result)));
  }

  [[nodiscard]] double stored(double x) const { return grid().unbounded().round(x); }

  /// What two kernels give that store each step in 16 bits.
  [[nodiscard]] std::vector<double> with_steps_stored(double x, const Row& row) const {
    const double shifted = stored(x - row.largest);
    const double sum = stored(row.stored_sum);
    if (logarithmic_)
      return {shifted - stored(std::log(sum)), shifted - static_cast<double>(row.log_sum)};
    const double power = stored(std::exp(shifted));
    return {power / sum, power * stored(1 / sum)};
  }

  [[nodiscard]] double store_error(double distance) const {
    return stores_narrowly() ? grid().unit() * (distance + 1) : 0;
  }

  /// The relative error of one share whose logit lies `distance` below the largest. Each rounding
  /// of the exponent costs u times the distance, and the 3 covers the subtraction, a rounded
  /// log2(e) and the product with it. The exponential and the quotient cost 2 u for each ulp that
  /// they may be off, which makes 13 u. A 16-bit kernel may also store the exponent and the
  /// exponential.
  [[nodiscard]] double step_error(double distance) const {
    return working_.unit() * (3 * distance + 2 * (kLibraryUlps + kQuotientUlps)) +
           store_error(distance);
  }

  [[nodiscard]] Row bound_row(std::int64_t number) const {
    const Series x =
        Series::of(trial().x(), offset_at(rows_.kept, number), rows_.reduced, rows_.length, 0);
    Row row;
    x.for_each_scaled([&](double value) {
      if (!std::isnan(row.largest) && !(value <= row.largest)) row.largest = value;
    });
    if (!std::isfinite(row.largest)) return row;

    std::vector<double> powers;
    powers.reserve(rows_.length);
    Wide sum = 0;
    Wide weighted_error = 0;
    x.for_each_scaled([&](double value) {
      const double distance = row.largest - value;
      powers.push_back(std::exp(-distance));
      if (powers.back() == 0) return;
      sum += powers.back();
      weighted_error += powers.back() * (step_error(distance) + uncertainty_.radius(value));
      if (!stores_narrowly()) return;
      row.storing += powers.back() * store_error(distance);
      row.stored_sum += stored(std::exp(stored(-distance)));
    });
    const Extents loop = {{rows_.length, 1}};
    const View all(powers);
    const Series terms = Series::of(all, 0, loop, rows_.length, 0);
    const Totals totals = totals_of(terms);
    // Their terms are not quite ours, so they need not add exactly where ours do.
    const Wide adding = std::max(bounds_of_adding(terms, totals, accumulator_).realistic,
                                 noise_of(totals, accumulator_)) +
                        drift_of_repeats(terms, totals, accumulator_);
    row.log_sum = std::log(sum);
    row.adding = static_cast<double>(adding / sum);
    if (adds_narrowly()) row.simulated_sums = add_in_usual_orders(terms, accumulator_);
    // The largest and the logarithm may be subtracted as one rounded number, which at worst is the
    // largest alone.
    const auto log_sum = static_cast<double>(row.log_sum);
    const double joined =
        std::min(2 * working_.unit() * std::abs(row.largest), log_sum + 1.0 / 16) +
        step_error(log_sum);
    row.realistic = static_cast<double>((adding + weighted_error) / sum) + joined;
    row.storing = row.storing / static_cast<double>(sum) + store_error(log_sum);
    row.rigorous = static_cast<double>(totals.nonzero * accumulator_.unit());
    row.leaves_range = row.largest + row.log_sum > std::log(grid().largest()) ||
                       row.log_sum > std::log(grid().largest()) ||
                       row.largest < std::log(grid().least_normal());
    return row;
  }

  bool logarithmic_;
  Uncertainty uncertainty_;
  Rows rows_;
  ResultAxis along_;
  Grid working_ = {};
  Grid accumulator_ = {};
  std::vector<std::optional<Row>> shared_;
};

}  // namespace

std::unique_ptr<Examiner> examine_softmax(const Trial& trial) {
  return std::make_unique<SoftmaxExaminer>(trial);
}

}  // namespace samebits::judging
