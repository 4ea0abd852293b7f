#pragma once

#include <functional>

#include "judge/examiner.hpp"
#include "judge/failure_box.hpp"
#include "judge/tallies.hpp"

namespace samebits::judging {

/// Gathers the results that are not identical to ours into a report that has no causes yet.
class Scoreboard {
 public:
  /// `report` has its operation, rules and shape. Results that round get a histogram.
  Scoreboard(Report report, bool rounds);

  void add(std::int64_t result, const Assessment& assessment);

  /// `describe(result)` gives the detail of a finding.
  Report finish(const std::function<std::string(std::int64_t)>& describe);

 private:
  Report report_;
  Worst<std::pair<Verdict, double>> worst_;
  FailureBox box_;
  std::int64_t others_ = 0;
};

std::string note_on_inconclusive(std::int64_t count);

}  // namespace samebits::judging
