#include "judge/rounding/product_examiner.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "samebits/sum.hpp"

namespace samebits::judging {
namespace {

/// The format in which a factor reaches the multiplier.
Grid format_of_factor(const Trial& trial, const Input& input) {
  const Grid own = Grid::of(input.widened_from.value_or(input.array.dtype()));
  const std::optional<Precision> declared = trial.options.operands;
  return declared && !Grid::of(*declared).holds_all_of(own) ? Grid::of(*declared) : own;
}

}  // namespace

ProductExaminer::ProductExaminer(const Trial& trial) : SumExaminer(trial) {
  if (accumulator().digits > 24) return;
  cores_ = tensor_cores_for(format_of_factor(trial, trial.inputs[0]),
                            format_of_factor(trial, trial.inputs[1]));
}

ProductExaminer::Factors ProductExaminer::factors(std::int64_t result) const {
  Factors both;
  for (int i = 0; i < 2; ++i) {
    both.at(i).resize(length());
    elements(result, 0, i).fill(0, both.at(i));
  }
  return both;
}

std::vector<ProductExaminer::Narrowing> ProductExaminer::narrowings() const {
  if (!trial().narrows_operands()) return {Narrowing::nearest};
  return {Narrowing::nearest, Narrowing::toward_zero, Narrowing::nearest_away};
}

ProductExaminer::Factors ProductExaminer::narrowed_factors(Factors given, Narrowing how) const {
  if (!trial().narrows_operands()) return given;
  const Grid format = Grid::of(*trial().options.operands);
  for (std::vector<double>& side : given) {
    for (double& x : side) {
      x = how == Narrowing::nearest ? format.round(x)
          : how == Narrowing::toward_zero
              ? format.truncate(x)
              : format.truncate(x + std::copysign(format.ulp(x) / 2, x));
    }
  }
  return given;
}

double ProductExaminer::exact(std::int64_t result, int /*part*/) {
  Factors both = factors(result);
  both[0].push_back(bias_of(result));
  both[1].push_back(1);
  return *vecdot(both[0], both[1]).data<double>();
}

Expectation ProductExaminer::expectation(std::int64_t result, int part) {
  Expectation due = SumExaminer::expectation(result, part);
  if (cores_.empty() || !std::isfinite(due.exact)) return due;
  const Factors given = factors(result);
  double rigorous = 0;
  for (const Narrowing how : narrowings()) {
    if (how == Narrowing::nearest_away) continue;
    const auto [x, y] = narrowed_factors(given, how);
    const Truncation lost = bounds_of_truncating(cores_, x, y, bias_of(result));
    due.below = std::max(due.below, static_cast<double>(lost.below));
    due.above = std::max(due.above, static_cast<double>(lost.above));
    rigorous = std::max(rigorous, static_cast<double>(lost.rigorous));
  }
  due.rigorous += rigorous;
  return due;
}

bool ProductExaminer::has_simulations() const {
  return !cores_.empty() || SumExaminer::has_simulations();
}

std::vector<double> ProductExaminer::simulate(std::int64_t result) {
  std::vector<double> values = SumExaminer::simulate(result);
  if (cores_.empty()) return values;
  const Factors given = factors(result);
  for (const Narrowing how : narrowings()) {
    if (how == Narrowing::nearest_away) continue;
    const auto [x, y] = narrowed_factors(given, how);
    int block = 0;
    for (const TensorCore& core : cores_) {
      // Generations with one block size are alike.
      if (std::exchange(block, core.block) == core.block) continue;
      values.push_back(core.dot(x, y, 0) + bias_of(result));
      if (trial().inputs.size() > 2) values.push_back(core.dot(x, y, bias_of(result)));
    }
  }
  return values;
}

std::optional<std::string> ProductExaminer::recognise() {
  struct Kernel {
    const TensorCore* core;
    Narrowing how;
    bool starts_from_bias;
  };
  std::vector<Kernel> kernels;
  for (const TensorCore& core : cores_) {
    for (const Narrowing how : narrowings()) {
      kernels.push_back({&core, how, false});
      if (trial().inputs.size() > 2) kernels.push_back({&core, how, true});
    }
  }
  constexpr std::int64_t kMostTerms = 1 << 23;
  const std::int64_t count = std::min(
      results(), std::max<std::int64_t>(kMostTerms / std::max<std::int64_t>(length(), 1), 64));
  const Grid single = Grid::of(DType::float32);
  const Grid stored = Grid::of(trial().output_type.value_or(type()));
  bool tells = false;
  for (std::int64_t i = 0; i < count && !kernels.empty(); ++i) {
    const std::int64_t result = sampled_place(i, results() / count);
    const double value = value_at(*got().values, result);
    const double bias = bias_of(result);
    const Factors given = factors(result);
    tells = tells || value != stored.round(value_at(*ours().values, result));
    std::erase_if(kernels, [&](const Kernel& kernel) {
      const auto [x, y] = narrowed_factors(given, kernel.how);
      const double total = kernel.starts_from_bias ? kernel.core->dot(x, y, bias)
                                                   : single.round(kernel.core->dot(x, y, 0) + bias);
      return stored.round(total) != value;
    });
  }
  std::vector<std::string_view> gpus;
  for (const Kernel& kernel : kernels) {
    if (gpus.empty() || gpus.back() != kernel.core->gpu) gpus.push_back(kernel.core->gpu);
  }
  if (gpus.empty() || !tells) return std::nullopt;
  return concat(count == results() ? "The result is" : concat("A sample of ", count, " results is"),
                " bit for bit what the tensor cores of ", join(gpus, " or "), " give.");
}

}  // namespace samebits::judging
