#pragma once

#include <optional>

#include "judge/trial.hpp"

namespace samebits::judging {

/// How far the true value of an input's element may lie from the one that we were given.
class Uncertainty {
 public:
  /// `cast` is a format that the input may be rounded to before anything else.
  Uncertainty(const Trial& trial, const Input& input, std::optional<Grid> cast = {});

  [[nodiscard]] bool is_none() const { return !printing_ && !operands_ && !cast_ && !may_flush_; }
  /// Whether it comes from `operands` alone, so that the errors can be worked out.
  [[nodiscard]] bool is_narrowing() const {
    return operands_ && !printing_ && !may_flush_ && (!cast_ || cast_->holds_all_of(*operands_));
  }
  [[nodiscard]] Wide radius(Wide x) const;

 private:
  [[nodiscard]] bool is_subnormal(double x) const {
    return x != 0 && std::abs(x) < stored_.least_normal();
  }

  std::optional<Printing> printing_;
  Grid stored_;
  bool is_integer_;
  bool may_flush_;
  std::optional<Grid> operands_;
  std::optional<Grid> cast_;
};

}  // namespace samebits::judging
