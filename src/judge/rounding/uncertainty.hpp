#pragma once

#include <optional>

#include "judge/trial.hpp"

namespace samebits::judging {

/// How far the true value of an input's element may lie from the one that we were given.
class Uncertainty {
 public:
  /// `cast` is a format that the input may be rounded to before anything else.
  Uncertainty(const Trial& trial, const Input& input, std::optional<Grid> cast = {});

  [[nodiscard]] bool is_none() const { return !printing_ && !operands_ && !cast_; }
  [[nodiscard]] Wide radius(Wide x) const;

 private:
  std::optional<Printing> printing_;
  Grid stored_;
  bool is_integer_;
  std::optional<Grid> operands_;
  std::optional<Grid> cast_;
};

}  // namespace samebits::judging
