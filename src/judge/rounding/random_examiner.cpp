// Words and uniform numbers must be ours. Normal numbers may use another library's log and cos.

#include <numbers>

#include "judge/rounding/rounding_examiner.hpp"
#include "samebits/random.hpp"

namespace samebits::judging {
namespace {

class RandomExaminer : public RoundingExaminer {
 public:
  explicit RandomExaminer(const Trial& trial) : RoundingExaminer(trial) {
    const std::optional<Tensor>& values = trial.got.values;
    const Shape size = trial.options.size.value_or(values ? values->shape() : Shape());
    const RandomOptions options{trial.options.dtype.value_or(DType::float32)};
    if (trial.operation.name == "random_bits") {
      expect({.values = random_bits(trial.x(), size)});
    } else if (trial.operation.name == "random_uniform") {
      expect({.values = random_uniform(trial.x(), size, options)});
    } else {
      expect({.values = random_normal(trial.x(), size, options)});
      pairs_ = random_uniform(trial.x(), {results(), 2}, {working_dtype(type())});
    }
  }

  Expectation expectation(std::int64_t result, int /*part*/) override {
    if (!pairs_) return {.exact = value_at(*ours().values, result)};
    const Wide radius = std::sqrt(-2 * std::log1p(-Wide{value_at(*pairs_, 2 * result)}));
    const Wide angle = 2 * std::numbers::pi_v<Wide> * value_at(*pairs_, 2 * result + 1);
    const double unit = Grid::of(pairs_->dtype()).unit();
    // The 32 covers these multiples of u: 4 pi for two roundings of an angle below 2 pi, 8 for the
    // cosine, 4 for the logarithm under its root, 6 for the root and 1 for the product.
    return {.exact = static_cast<double>(radius * std::cos(angle)),
            .realistic = static_cast<double>(radius * 32 * unit),
            .rigorous = static_cast<double>(radius * std::sqrt(unit)),
            .scale = 1};
  }

 private:
  std::optional<Tensor> pairs_;
};

}  // namespace

std::unique_ptr<Examiner> examine_random(const Trial& trial) {
  return std::make_unique<RandomExaminer>(trial);
}

}  // namespace samebits::judging
