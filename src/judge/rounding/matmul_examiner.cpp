// Bounding one result of a matrix product takes hundreds of times as long as computing it, so a
// large product is screened with bounds that are scaled from those of a sample.

#include <map>

#include "core/arithmetic.hpp"
#include "judge/rounding/product_examiner.hpp"
#include "samebits/matmul.hpp"

namespace samebits::judging {
namespace {

class MatmulExaminer : public ProductExaminer {
 public:
  using ProductExaminer::ProductExaminer;

  Assessment assess(std::int64_t result) override {
    if (results() * length() <= kTermsInDetail || trial().printing)
      return ProductExaminer::assess(result);
    if (const auto known = failures_.find(result); known != failures_.end()) return known->second;
    if (const std::optional<Assessment> equal = assess_as_equal(result, 0)) return *equal;
    if (!screen_) screen_ = make_screen();

    const double value = value_at(*got().values, result);
    const bool has_enough_failures =
        std::ssize(failures_) >= kTermsInDetail / std::max<std::int64_t>(length(), 1) + 256;
    const double scale = scale_of(result);
    const double wide = value_at(screen_->wide, result);
    Side& side = screen_->sides.at(value > wide ? 1 : 0);
    const auto within = [&](double ratio) {
      const double bound = ratio * scale;
      return assess_number({.exact = wide, .realistic = bound, .rigorous = kInfinite}, value);
    };
    if (std::isfinite(wide) && std::isfinite(scale)) {
      if (const Assessment surely = within(side.least); !surely.fails()) return surely;
      const Assessment likely = within(side.most);
      if (!likely.fails() && terms_left_ <= 0) return likely;
      // The verdict is settled, and the first failures stand for the rest.
      if (likely.fails() && has_enough_failures) {
        const Flaw flaw = std::isfinite(value) ? Flaw::too_far : failures_.rbegin()->second.flaw;
        return {Verdict::suspect, flaw, std::nextafter(1.0, 2.0)};
      }
    }

    terms_left_ -= length();
    const Assessment assessment = ProductExaminer::assess(result);
    if (assessment.fails()) {
      if (!has_enough_failures) failures_.emplace(result, assessment);
    } else if (const double ratio = std::abs(value - wide) / scale; std::isfinite(ratio)) {
      if (within(side.most).fails()) side.most = ratio;
    }
    return assessment;
  }

 private:
  static constexpr std::int64_t kTermsInDetail = 1 << 22;
  static constexpr std::int64_t kSample = 64;

  /// The range of the realistic bound divided by `scale_of`, on one side of the exact value.
  struct Side {
    double least = kInfinite;
    double most = 0;
  };

  struct Screen {
    /// The product, and that of the factors' squares, in float64.
    Tensor wide;
    Tensor squares;
    std::array<Side, 2> sides = {};
  };

  /// Estimates the size of the partial sums, which every bound grows with. They are modelled as a
  /// random walk about a ramp, whose mean square is a third of the total's square.
  [[nodiscard]] double scale_of(std::int64_t result) const {
    const double total = value_at(screen_->wide, result);
    const double bias = bias_of(result);
    return std::sqrt(value_at(screen_->squares, result) + bias * bias + total * total / 3);
  }

  Screen make_screen() {
    const std::vector<Input>& inputs = trial().inputs;
    const Tensor x = widened(inputs[0].array);
    const Tensor y = widened(inputs[1].array);
    MatmulOptions options;
    if (inputs.size() > 2) options.bias = inputs[2].array;
    screen_ = {matmul(x, y, options), matmul(multiply(x, x), multiply(y, y))};
    const std::int64_t count = std::min(kSample, results());
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t result = sampled_place(i, results() / count);
      if (!std::isnormal(scale_of(result))) continue;
      const Expectation due = expectation(result, 0);
      for (const bool is_above : {false, true}) {
        const double ratio = realistic_bound(due, is_above) / scale_of(result);
        Side& side = screen_->sides.at(is_above ? 1 : 0);
        side = {std::min(side.least, ratio), std::max(side.most, ratio)};
      }
    }
    for (Side& side : screen_->sides) side.least = std::min(side.least, side.most);
    return *screen_;
  }

  std::optional<Screen> screen_;
  std::map<std::int64_t, Assessment> failures_;
  std::int64_t terms_left_ = 2 * kTermsInDetail;
};

}  // namespace

std::unique_ptr<Examiner> examine_matmul(const Trial& trial) {
  return std::make_unique<MatmulExaminer>(trial);
}

}  // namespace samebits::judging
