#pragma once

#include "judge/rounding/sum_examiner.hpp"
#include "judge/rounding/tensor_cores.hpp"

namespace samebits::judging {

/// Each result of a matrix product is a sum of products, which tensor cores may have added.
class ProductExaminer : public SumExaminer {
 public:
  explicit ProductExaminer(const Trial& trial);

  Expectation expectation(std::int64_t result, int part) override;
  [[nodiscard]] bool has_simulations() const override;
  std::vector<double> simulate(std::int64_t result) override;
  std::optional<std::string> recognise() override;

 protected:
  double exact(std::int64_t result, int part) override;

 private:
  using Factors = std::array<std::vector<double>, 2>;
  /// How an operand gets into a narrower format that was declared.
  enum class Narrowing : std::uint8_t { nearest, toward_zero, nearest_away };

  [[nodiscard]] Factors factors(std::int64_t result) const;
  [[nodiscard]] Factors narrowed_factors(Factors given, Narrowing how) const;
  [[nodiscard]] std::vector<Narrowing> narrowings() const;

  std::vector<TensorCore> cores_;
};

}  // namespace samebits::judging
