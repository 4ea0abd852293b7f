// Bounds for softmax and log_softmax. The results of a row share the error of its sum.

#include "judge/rounding/rounding_examiner.hpp"
#include "judge/rounding/sum_bounds.hpp"
#include "judge/rounding/uncertainty.hpp"
#include "samebits/softmax.hpp"

namespace samebits::judging {
namespace {

class SoftmaxExaminer : public RoundingExaminer {
 public:
  explicit SoftmaxExaminer(const Trial& trial)
      : RoundingExaminer(trial), logarithmic_(trial.form() == Form::log_softmax) {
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
    const double x =
        value_at(trial().x(), offset_at(rows_.kept, number) +
                                  offset_at(rows_.reduced, along_.position_of(result)));
    if (std::isinf(x)) return {.exact = logarithmic_ ? x : 0};

    const Wide logarithm = Wide{x} - row.largest - row.log_sum;
    const auto exact = static_cast<double>(logarithmic_ ? logarithm : std::exp(logarithm));
    // An error in the exponent is a relative error of the share.
    const double own = step_error(std::abs(x - row.largest)) +
                       static_cast<double>(Uncertainty(trial(), trial().inputs[0]).radius(x));
    const auto bound = [&](double of_exponent) {
      return logarithmic_
                 ? of_exponent
                 : exact * std::expm1(std::min(of_exponent, 50.0)) + underflow_of(working_) * 2;
    };
    const double realistic = own + row.realistic;
    Expectation due{
        .exact = exact,
        .realistic = bound(realistic),
        .rigorous = bound(std::max(4 * realistic + row.rigorous, std::sqrt(working_.unit()))),
        .scale = logarithmic_ ? 1.0 : 0.0,
        .may_overflow = row.leaves_range,
        .non_negative = !logarithmic_};
    // The share itself may underflow before its logarithm is taken, or before it is divided.
    const bool vanishes = std::min<Wide>(logarithm, x) < std::log(grid().least_normal());
    due.may_overflow = due.may_overflow || (logarithmic_ && vanishes);
    due.may_vanish = !logarithmic_ && (row.leaves_range || vanishes);
    return due;
  }

 private:
  struct Row {
    /// NaN if the row holds one.
    double largest = -kInfinite;
    Wide log_sum = 0;
    /// On the logarithm of the sum.
    double realistic = 0;
    double rigorous = 0;
    /// Whether the sum does, if the largest is not subtracted first.
    bool leaves_range = false;
  };

  /// Of working out an exponent of this size, its exponential and the last step. A 16-bit kernel
  /// may store each of them.
  [[nodiscard]] double step_error(double distance) const {
    const double stores = grid().digits < working_.digits ? grid().unit() : 0;
    return working_.unit() * (3 * distance + 13) + stores * (distance + 1);
  }

  [[nodiscard]] Row bound_row(std::int64_t number) const {
    const Series x =
        Series::of(trial().x(), offset_at(rows_.kept, number), rows_.reduced, rows_.length, 0);
    Row row;
    x.for_each_scaled([&](double value) {
      if (!std::isnan(row.largest) && !(value <= row.largest)) row.largest = value;
    });
    if (!std::isfinite(row.largest)) return row;

    const Uncertainty uncertainty(trial(), trial().inputs[0]);
    std::vector<double> powers;
    powers.reserve(rows_.length);
    Wide sum = 0;
    Wide weighted_error = 0;
    x.for_each_scaled([&](double value) {
      const double distance = row.largest - value;
      powers.push_back(std::exp(-distance));
      if (powers.back() == 0) return;
      sum += powers.back();
      weighted_error += powers.back() * (step_error(distance) + uncertainty.radius(value));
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
    // The largest and the logarithm may be subtracted as one rounded number.
    const double joined =
        2 * working_.unit() * std::abs(row.largest) + step_error(static_cast<double>(row.log_sum));
    row.realistic = static_cast<double>((adding + weighted_error) / sum) + joined;
    row.rigorous = static_cast<double>(totals.nonzero * accumulator_.unit());
    row.leaves_range = row.largest + row.log_sum > std::log(grid().largest()) ||
                       row.log_sum > std::log(grid().largest()) ||
                       row.largest < std::log(grid().least_normal());
    return row;
  }

  bool logarithmic_;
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
