#pragma once

// What the judge and diff gather as they go through the results.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/arithmetic.hpp"
#include "samebits/findings.hpp"
#include "samebits/shape.hpp"

namespace samebits::judging {

using detail::FailureMap;
using detail::Histogram;

inline FailureMap empty_map(const Shape& shape) {
  const std::int64_t size = element_count(shape);
  if (size == 0) return {};
  FailureMap map{.rows = 1, .columns = shape.empty() ? 1 : shape.back()};
  map.rows = size / map.columns;
  map.row_step = ceil_div(map.rows, 32);
  map.column_step = ceil_div(map.columns, map.rows == 1 ? 256 : 64);
  map.failed.assign(ceil_div(map.rows, map.row_step),
                    std::vector<std::int64_t>(ceil_div(map.columns, map.column_step)));
  return map;
}

inline std::int64_t& cell_of(FailureMap& map, std::int64_t result) {
  return map.failed[result / map.columns / map.row_step][result % map.columns / map.column_step];
}

/// Keeps the few places of highest `Rank`. Of equal ones, it keeps those offered first.
template <class Rank>
class Worst {
 public:
  struct Place {
    Rank rank;
    std::int64_t result;
  };

  [[nodiscard]] const std::vector<Place>& places() const { return places_; }
  [[nodiscard]] bool would_keep(const Rank& rank) const {
    return places_.size() < kKept || places_.back().rank < rank;
  }

  void offer(const Rank& rank, std::int64_t result) {
    if (!would_keep(rank)) return;
    const auto milder = std::find_if(places_.begin(), places_.end(),
                                     [&](const Place& place) { return place.rank < rank; });
    places_.insert(milder, {rank, result});
    if (places_.size() > kKept) places_.pop_back();
  }

 private:
  static constexpr std::size_t kKept = 10;

  std::vector<Place> places_;
};

/// How many of the worst places the text of a report shows.
inline constexpr std::size_t kPlacesInText = 5;

}  // namespace samebits::judging
