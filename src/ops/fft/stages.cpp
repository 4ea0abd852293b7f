#include "ops/fft/stages.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace samebits::fft {

std::vector<int> stages_of(std::int64_t length) {
  std::vector<int> stages;
  for (int radix = 2; radix <= kLargestRadix && length > 1; ++radix) {
    for (; length % radix == 0; length /= radix) stages.push_back(radix);
  }
  return stages;
}

std::int64_t product_of(std::span<const int> radices) {
  return std::accumulate(radices.begin(), radices.end(), std::int64_t{1}, std::multiplies());
}

std::vector<Sweep> sweeps_of(std::span<const int> stages, std::int64_t span) {
  std::vector<Sweep> sweeps;
  while (!stages.empty()) {
    // A lone stage of radix 2 has the most loads for its work, so four are taken as two and two.
    const auto twos = std::count(stages.begin(), stages.end(), 2);
    const auto taken = twos == 4 ? 2 : std::clamp<std::ptrdiff_t>(twos, 1, 3);
    const auto radix = static_cast<int>(product_of(stages.first(taken)));
    sweeps.push_back({radix, span});
    span *= radix;
    stages = stages.subspan(taken);
  }
  return sweeps;
}

}  // namespace samebits::fft
