#include "ops/sum/groups.hpp"

#include <algorithm>
#include <numeric>

#include "numeric/element.hpp"

namespace samebits {

Groups::Groups(const View& index, std::int64_t destinations) : positions(index.size()) {
  // A counting sort, on as many top bits of the destination as leave no more buckets than indices.
  int shift = 0;
  while ((destinations - 1) >> shift >= index.size()) ++shift;
  ends.reserve(std::min(destinations, index.size()));
  ends.resize(((destinations - 1) >> shift) + 1);
  for_each_integer(index, [&](std::int64_t /*i*/, std::int64_t to) { ++ends[to >> shift]; });
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::int64_t{0});
  for_each_integer(index,
                   [&](std::int64_t i, std::int64_t to) { positions[ends[to >> shift]++] = i; });
  if (shift == 0) {
    ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
    std::erase(ends, 0);
    return;
  }
  const auto earlier = [&](std::int64_t a, std::int64_t b) {
    return integer_at(index, a) < integer_at(index, b);
  };
  for (std::int64_t bucket = 0; bucket < count(); ++bucket) {
    std::sort(positions.begin() + begin(bucket), positions.begin() + ends[bucket], earlier);
  }
  ends.clear();
  for (std::int64_t end = 1; end <= index.size(); ++end) {
    if (end == index.size() || earlier(positions[end - 1], positions[end])) ends.push_back(end);
  }
}

}  // namespace samebits
