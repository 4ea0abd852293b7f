#include "judge/causes/causes.hpp"

namespace samebits::judging {
namespace {

/// A cast to an integer rounded where it should have cut.
Explanation rounded_to_whole(const Casebook& casebook) {
  auto* examiner = dynamic_cast<RoundingExaminer*>(&casebook.examiner());
  if (examiner == nullptr || casebook.trial().form() != Form::astype ||
      !is_floating(casebook.trial().x().dtype()))
    return {};
  using Whole = double (*)(double);
  for (const Whole whole :
       std::array<Whole, 4>{std::nearbyint, std::round, std::floor, std::ceil}) {
    const double share = casebook.share_fitting([&](std::int64_t result) {
      const Expectation due = examiner->expectation(result, 0);
      return due.undefined || whole(due.exact) == value_at(*examiner->got().values, result);
    });
    if (share > 0) return {share, "a cast to an integer must cut toward zero"};
  }
  return {};
}

/// Every result is the neighbour of the exact value on the side that `side_of(exact)` gives, or the
/// nearest one where that is 0.
template <class Side>
double rounded_to_side(const Casebook& casebook, const Side& side_of) {
  RoundingExaminer& examiner = *casebook.floating();
  const Grid grid = examiner.grid();
  bool tells = false;
  const double share = casebook.share_fitting([&](std::int64_t result) {
    for (int part = 0; part < parts_of(examiner.type()); ++part) {
      const double ours = value_at(*examiner.ours().values, result, part);
      const double value = value_at(*examiner.got().values, result, part);
      const Expectation due = examiner.expectation(result, part);
      if (!std::isfinite(due.exact) || std::abs(due.exact) > grid.largest()) continue;
      const double side = side_of(due.exact, ours);
      if (side == 0 && value != ours) return false;
      // What was rounded may itself be a little off.
      const double step = grid.ulp(due.exact);
      const double doubt = (casebook.summing() != nullptr ? due.realistic : 0) +
                           (grid.digits < 24 ? 0x1p-23 * std::abs(due.exact) : 0);
      const double moved = (value - due.exact) * side;
      if (!(moved >= -doubt && moved <= step + doubt)) return false;
      // The exact value of a float64 result is ours, which leaves the side open.
      tells = tells || (value != ours && doubt < step / 2 && (moved < step || grid.digits == 53));
    }
    return true;
  });
  return tells ? share : 0;
}

}  // namespace

Explanation rounding_mode(const Casebook& casebook) {
  if (casebook.floating() == nullptr) return rounded_to_whole(casebook);
  const Grid grid = casebook.floating()->grid();
  const std::vector<std::pair<std::string, std::function<double(double, double)>>> modes = {
      {"toward zero", [](double exact, double /*ours*/) { return -std::copysign(1, exact); }},
      {"down", [](double /*exact*/, double /*ours*/) { return -1; }},
      {"up", [](double /*exact*/, double /*ours*/) { return 1; }},
      {"with ties away from zero", [&](double exact, double ours) {
         return std::abs(exact - ours) == grid.ulp(exact) / 2 ? std::copysign(1, exact) : 0;
       }}};
  for (const auto& [name, side_of] : modes) {
    if (const double share = rounded_to_side(casebook, side_of); share > 0)
      return {share, "they were rounded " + name,
              grid.digits == 53 && casebook.failures() < 3 ? Support::signature : Support::replay};
  }
  if (casebook.summing() == nullptr) return {};
  const Grid accumulator = casebook.summing()->accumulator();
  return {accumulator.digits < 53 ? replay_additions(casebook, accumulator, &Grid::truncate) : 0,
          "each addition was cut toward zero", casebook.support_of_replay()};
}

}  // namespace samebits::judging
