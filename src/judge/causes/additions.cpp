// Adds the terms of a sum as a faulty kernel would, in the usual orders.

#include "judge/causes/causes.hpp"
#include "judge/rounding/orders.hpp"

namespace samebits::judging {

double replay_additions(const Casebook& casebook, const Grid& accumulator,
                        double (Grid::*rounded)(double) const) {
  SumExaminer& examiner = *casebook.summing();
  if (!casebook.can_replay()) return 0;
  std::vector<AddingOrder> orders = {{1, INT64_MAX}};
  for (std::int64_t size = 2;
       size <= 1024 && size < examiner.length() && examiner.length() <= 1 << 20; size *= 2)
    orders.insert(orders.end(), {{size, INT64_MAX}, {1, size}});
  const Grid stored = is_floating(examiner.type()) ? examiner.grid() : Grid::of(DType::float64);
  const auto step = [&](double x) { return (accumulator.*rounded)(x); };
  for (const AddingOrder order : orders) {
    const double share = casebook.share_of_failures([&](std::int64_t result) {
      const double total = add_in_order(examiner.terms(result, 0), order, step, step);
      const double due = stored.round(static_cast<double>(examiner.finish(total)));
      const double value = value_at(*examiner.got().values, result);
      // A last step may differ, as long as that is little beside the error.
      const double error = std::abs(value - value_at(*examiner.ours().values, result));
      return value == due || (std::isnan(value) && std::isnan(due)) ||
             (std::isfinite(error) && (casebook.failures() > 1 || stored.digits >= 24) &&
              std::abs(value - due) <=
                  std::min(error / 8, 2 * std::max(accumulator.ulp(value), stored.ulp(value))));
    });
    if (share > 0) return share;
  }
  return 0;
}

}  // namespace samebits::judging
