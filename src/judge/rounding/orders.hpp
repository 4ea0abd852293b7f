#pragma once

// Adds the terms of a sum as a kernel would.

#include <utility>
#include <vector>

#include "judge/rounding/series.hpp"

namespace samebits::judging {

struct AddingOrder {
  /// `lanes` running sums take the terms in turn, and start afresh after every `block` terms.
  std::int64_t lanes;
  std::int64_t block;
};

/// `rounded` is applied after a term is added to a lane, and `stored` after a lane is added to the
/// total.
template <class Round, class Store>
double add_in_order(const Series& terms, AddingOrder order, const Round& rounded,
                    const Store& stored) {
  std::vector<double> lanes(order.lanes);
  double total = 0;
  const auto close_block = [&] {
    for (double& lane : lanes) total = stored(total + std::exchange(lane, 0));
  };
  std::int64_t count = 0;
  terms.for_each([&](Wide term) {
    double& lane = lanes[count & (order.lanes - 1)];
    lane = rounded(lane + rounded(static_cast<double>(term)));
    if (++count % order.block == 0) close_block();
  });
  close_block();
  return total;
}

/// The totals of the orders that lose the most in this format, and of some that lose otherwise.
inline std::vector<double> add_in_usual_orders(const Series& terms, const Grid& accumulator) {
  const auto rounded = [&](double x) { return accumulator.round(x); };
  std::vector<double> totals;
  for (const AddingOrder order : {AddingOrder{1, INT64_MAX}, {8, INT64_MAX}, {1, 16}, {1, 256}})
    totals.push_back(add_in_order(terms, order, rounded, rounded));
  return totals;
}

}  // namespace samebits::judging
