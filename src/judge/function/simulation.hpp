#pragma once

#include "judge/function/model.hpp"

namespace samebits::judging {

/// Runs of a function in doubles, each with the errors of another honest kernel.
class Simulation {
 public:
  /// With `is_steady`, there is one run, in which each error is one standard deviation. It also
  /// gives the exact results, after the noisy ones.
  explicit Simulation(const Model& model, bool is_steady = false);

  /// The results from before their last roundings.
  [[nodiscard]] Tensors run(int number) const;

  /// The formats of those roundings.
  [[nodiscard]] const std::vector<Grid>& last_roundings(std::size_t result) const {
    return last_roundings_[result];
  }

  /// Whether a near tie can make a result jump.
  [[nodiscard]] bool has_jumps() const { return has_jumps_; }

 private:
  const Function& function_;
  std::vector<std::vector<Grid>> last_roundings_;
  bool has_jumps_ = false;
  std::optional<graph::Program> program_;
};

}  // namespace samebits::judging
