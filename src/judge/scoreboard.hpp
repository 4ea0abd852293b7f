#pragma once

#include <cstdint>
#include <string>

#include "core/layout.hpp"
#include "samebits/judge.hpp"

namespace samebits {

/// Counts verdicts into a report and keeps the worst few places.
class Scoreboard {
 public:
  Scoreboard(Report& report, const Shape& shape) : report_(report), shape_(shape) {}

  /// `describe()` gives the finding's text, and is called only if it is kept.
  template <class Describe>
  void record(std::int64_t result, Verdict verdict, const Describe& describe) {
    ++report_.counts[static_cast<int>(verdict)];
    if (verdict == Verdict::identical) return;
    report_.verdict = std::max(report_.verdict, verdict);
    std::vector<Finding>& findings = report_.findings;
    if (findings.size() == kKept && findings.back().verdict >= verdict) return;
    const auto milder = std::find_if(findings.begin(), findings.end(), [&](const Finding& finding) {
      return finding.verdict < verdict;
    });
    findings.insert(milder, {unravel(result, shape_), verdict, describe()});
    if (findings.size() > kKept) findings.pop_back();
  }

 private:
  static constexpr std::size_t kKept = 5;

  Report& report_;
  Shape shape_;
};

/// An element of a real type, with as many digits as tell it from its neighbours.
std::string format_element(DType dtype, std::uint64_t bits);

}  // namespace samebits
