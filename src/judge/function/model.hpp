#pragma once

// Which formats an honest kernel may use at each step of a function; see docs/judge/functions.md.

#include "judge/function/function.hpp"

namespace samebits::judging {

/// What the other side declared, and what else is granted to it.
struct Allowance {
  std::optional<Precision> operands = {};
  std::optional<Precision> accumulate = {};
  std::optional<Precision> partials = {};
  bool fast_maths = false;
  /// If it is not negative, `accumulate` holds for this sum alone.
  int only_sum = -1;
  /// Sums really run from the first term to the last, which shows what repeated terms lose.
  bool adds_in_order = false;
  /// The same for long reductions alone, where it costs little.
  bool reduces_in_order = false;
  bool skips_quantisers = false;
  /// A variance is the mean of the squares less the squared mean.
  bool has_one_pass_variance = false;
  /// The formula is ours and not the other side's, whose 16-bit steps may thus be other ones.
  bool has_own_formula = false;
  /// For each input that was read from text.
  std::vector<std::optional<Printing>> printed = {};
};

class Model {
 public:
  /// `outputs` are the types that the results came in.
  Model(const Function& function, const Allowance& allowance, const std::vector<DType>& outputs);

  [[nodiscard]] const Function& function() const { return function_; }
  [[nodiscard]] const Allowance& allowance() const { return allowance_; }

  /// The narrowest format that a floating node's value may be kept in.
  [[nodiscard]] Grid stored(int node) const;
  /// The format that a node's own arithmetic is done in.
  [[nodiscard]] Grid working(int node) const;
  [[nodiscard]] Grid accumulator(int node) const;
  /// The format that a product may take its factors in, if that is narrower than they are.
  [[nodiscard]] std::optional<Grid> factors(int node) const;
  /// Whether both factors of a product come from float8.
  [[nodiscard]] bool multiplies_float8(int node) const;
  /// The 16-bit type that a node's data came in, if any.
  [[nodiscard]] std::optional<DType> short_type(int node) const { return short_types_[node]; }

  /// Whether several steps round, so that a kernel may have fused or rearranged them.
  [[nodiscard]] bool is_fused() const { return is_fused_; }
  /// Whether a node goes into a product, a quotient or an exponential, which a kernel may
  /// distribute over the node's operands.
  [[nodiscard]] bool is_scaled(int node) const;

 private:
  void follow_types(const std::vector<DType>& outputs);

  const Function& function_;
  Allowance allowance_;
  std::vector<std::optional<DType>> short_types_;
  std::vector<bool> is_from_float8_;
  /// Whether a later step, or the output, is narrower than 32 bits.
  std::vector<bool> is_narrowed_later_;
  bool is_fused_;
};

}  // namespace samebits::judging
