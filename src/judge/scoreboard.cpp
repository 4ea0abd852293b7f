#include "judge/scoreboard.hpp"

namespace samebits::judging {

Scoreboard::Scoreboard(Report report, bool rounds)
    : report_(std::move(report)), box_(report_.shape) {
  report_.map = empty_map(report_.shape);
  if (!rounds) return;
  // The histogram covers errors from 2^-8 to 2^8 times the bound.
  constexpr int kReach = 8;
  std::vector<double>& edges = report_.histogram.edges;
  edges = {0};
  for (int power = -kReach; power <= kReach; ++power) edges.push_back(std::ldexp(1, power));
  report_.histogram.counts.resize(edges.size() + 1);
}

void Scoreboard::add(std::int64_t result, const Assessment& assessment) {
  const Verdict verdict = report_.rules == Rules::samebits ? Verdict::wrong : assessment.verdict;
  ++others_;
  ++report_.counts[static_cast<int>(verdict)];
  report_.verdict = std::max(report_.verdict, verdict);
  if (verdict >= Verdict::suspect) {
    ++cell_of(report_.map, result);
    box_.add(result);
  }
  if (verdict < Verdict::suspect && assessment.inconclusive) ++report_.inconclusive;
  worst_.offer({verdict, assessment.ratio}, result);
  auto& [edges, counts] = report_.histogram;
  if (!edges.empty()) ++counts[std::ranges::lower_bound(edges, assessment.ratio) - edges.begin()];
}

Report Scoreboard::finish(const std::function<std::string(std::int64_t)>& describe) {
  report_.counts[0] = element_count(report_.shape) - others_;
  if (!report_.histogram.counts.empty()) report_.histogram.counts[0] += report_.counts[0];
  if (const std::optional<std::string> where = box_.describe()) report_.notes.push_back(*where);
  for (const auto& [rank, result] : worst_.places()) {
    std::string detail = describe(result);
    report_.findings.push_back({unravel(result, report_.shape), rank.first, std::move(detail)});
  }
  return std::move(report_);
}

std::string note_on_inconclusive(std::int64_t count) {
  return concat(count, count == 1 ? " result is" : " results are",
                " inconclusive: honest rounding could exceed a tenth of the value, so a pass "
                "means little.");
}

}  // namespace samebits::judging
