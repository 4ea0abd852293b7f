// Verdicts on a cast to a float8 or float4 type. Libraries agree on rounding to nearest, but not on
// what has no nearest number.

#include "core/text.hpp"
#include "judge/rounding/rounding_examiner.hpp"
#include "judge/rounding/uncertainty.hpp"

namespace samebits::judging {
namespace {

class StorageCastExaminer : public RoundingExaminer {
 public:
  explicit StorageCastExaminer(const Trial& trial)
      : RoundingExaminer(trial), x_(packed(trial.x())), uncertainty_(trial, trial.inputs[0]) {
    expect({.values = astype(x_, *trial.options.dtype)});
  }

  Expectation expectation(std::int64_t result, int /*part*/) override {
    Expectation due{.exact = value_at(x_, result)};
    due.widen(static_cast<double>(uncertainty_.radius(due.exact)));
    return due;
  }

  Assessment assess(std::int64_t result) override {
    const double value = value_at(*got().values, result);
    const double our_value = value_at(*ours().values, result);
    if (std::isnan(value) && std::isnan(our_value)) return {};
    if (bits_at(*got().values, result) == bits_at(*ours().values, result)) return {};
    const double printed = printed_radius(trial().printing, value);
    if (printed > 0 &&
        std::abs(value - our_value) <= printed + std::min(printed, grid().ulp(value) / 2))
      return {};
    if (value == our_value) return {Verdict::valid, Flaw::other_bits};

    const Expectation due = expectation(result, 0);
    if (is_another_convention(due.exact, value)) return {Verdict::valid, Flaw::undefined};
    if (std::isnan(due.exact)) return {Verdict::wrong, Flaw::lost_nan, kInfinite};
    const double ratio = std::abs(value - due.exact) / tolerance(due, value);
    if (is_honest_rounding(due, value))
      return {Verdict::rounding, Flaw::none, ratio < 1 ? ratio : 1};
    return {Verdict::wrong, Flaw::too_far,
            std::isnan(ratio) ? kInfinite : std::max(ratio, std::nextafter(1.0, 2.0))};
  }

  std::string describe(std::int64_t result, const Assessment& assessment) override {
    const std::string text = RoundingExaminer::describe(result, assessment);
    return concat(text, ", for ", format_at(x_, result));
  }

 private:
  [[nodiscard]] double cast(double x) const { return double_of(nearest_bits(x, type()), type()); }

  [[nodiscard]] bool is_another_convention(double x, double value) const {
    if (std::isnan(x)) return type() == DType::float4_e2m1fn;
    // CUDA and ONNX saturate by default, and so does PyTorch 2.13 for float8_e4m3fn.
    if (std::abs(x) > grid().largest() && value == std::copysign(grid().largest(), x)) return true;
    if (type() != DType::float8_e8m0fnu) return false;
    if (x < 0) return true;
    // PyTorch gives the least number for zero, and rounds the subnormals of float32 as if it were.
    const double least = grid().least();
    if (x == 0) return value == least;
    if (x > least && x < 2 * least && value == 2 * least) return true;
    // ONNX lets a model round up or down, and then underflow may give NaN.
    return trial().options.rules == Rules::onnx &&
           ((value > x / 2 && value < 2 * x) ||
            (std::isnan(value) && (x < least || x > grid().largest())));
  }

  /// Whether `value` is the rounding of some number that the input stands for. Libraries may round
  /// to float32 first.
  [[nodiscard]] bool is_honest_rounding(const Expectation& due, double value) const {
    const double single = Grid::of(DType::float32).round(due.exact);
    const double low = std::min(single, due.exact - due.realistic);
    const double high = std::max(single, due.exact + due.realistic);
    if (!std::isfinite(value)) {
      return std::isnan(value) ? std::isnan(cast(low)) || std::isnan(cast(high))
                               : value == cast(low) || value == cast(high);
    }
    const double largest = grid().largest();
    const double lowest = type() == DType::float8_e8m0fnu ? grid().least() : -largest;
    return value >= cast(std::clamp(low, lowest, largest)) &&
           value <= cast(std::clamp(high, lowest, largest));
  }

  Tensor x_;
  Uncertainty uncertainty_;
};

}  // namespace

std::unique_ptr<Examiner> examine_storage_cast(const Trial& trial) {
  return std::make_unique<StorageCastExaminer>(trial);
}

}  // namespace samebits::judging
