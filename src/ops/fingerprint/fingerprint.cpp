#include "ops/fingerprint/fingerprint.hpp"

#include <numeric>
#include <vector>

#include "core/entry_point.hpp"
#include "core/gather.hpp"
#include "core/text.hpp"
#include "core/thread_pool.hpp"
#include "ops/fingerprint/blocks.hpp"

namespace samebits {
namespace {

using fingerprints::kBlock;
using fingerprints::Sums;

constexpr std::int64_t kElementsPerTask = 1 << 17;
/// Shorter runs cost more to start than to gather.
constexpr std::int64_t kShortestRun = 64;

/// The same loops twice: with their strides in memory, and with those of the index in C order.
struct Walk {
  Extents memory;
  Extents indices;
};

Walk in_memory_order(const View& x) {
  Extents loops = extents_of(x);
  Extents indices = loops;
  std::int64_t step = 1;
  for (int loop = loops.size() - 1; loop >= 0; --loop)
    indices[loop].stride = std::exchange(step, step * loops[loop].size);
  std::vector<int> order(loops.size());
  std::iota(order.begin(), order.end(), 0);
  // A broadcast axis goes outermost.
  std::ranges::stable_sort(order, std::greater(), [&](int loop) {
    return static_cast<std::uint64_t>(std::abs(loops[loop].stride)) - 1;
  });
  Walk walk;
  for (const int loop : order) {
    walk.memory.push_back(loops[loop]);
    walk.indices.push_back(indices[loop]);
  }
  return walk;
}

Sums sums_of(const View& x, int misalignment, fingerprints::AddBlock add) {
  const int size = size_of(x.dtype());
  const std::byte* elements = x.bytes() + misalignment;
  const Extents c_order = extents_of(x);
  const Walk walk = in_memory_order(x);
  const bool has_runs = walk.memory.back().stride == 1 && walk.memory.back().size >= kShortestRun;
  std::vector<Sums> parts(ceil_div(x.size(), kElementsPerTask));
  const auto add_range = [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    Sums sums;
    if (has_runs) {
      const auto add_run = [&](std::int64_t step, std::int64_t offset, std::int64_t count) {
        add({elements + offset * size, static_cast<int>(count),
             static_cast<std::uint32_t>(offset_at(walk.indices, step)),
             static_cast<std::uint32_t>(walk.indices.back().stride)},
            &sums);
      };
      for_each_run(walk.memory, begin, end, kBlock, add_run);
    } else {
      std::array<std::byte, kBlock * sizeof(double)> packed;
      for (std::int64_t first = begin; first < end; first += kBlock) {
        const std::int64_t last = std::min(first + kBlock, end);
        gather(packed.data(), elements, size, c_order, first, last);
        add({packed.data(), static_cast<int>(last - first), static_cast<std::uint32_t>(first), 1},
            &sums);
      }
    }
    parts[begin / kElementsPerTask] = sums;
  };
  parallel_for_ranges(x.size(), kElementsPerTask, threads_for(static_cast<double>(x.size()) * size),
                      add_range);
  Sums total;
  for (const Sums& part : parts) total.merge(part);
  return total;
}

}  // namespace

Fingerprint fingerprint(const View& x, int misalignment, bool with_statistics, Device device) {
  return entry_point("fingerprint", [&]() -> Fingerprint {
    if (is_complex(x.dtype()) || is_storage(x.dtype()))
      throw TypeError(concat("expected a real type that is no storage type, got ", x.dtype()));
    if (x.size() == 0) return {};
    const Sums sums = sums_of(x, misalignment, visit_isa(isa_of(device), [&]<Isa kIsa>() {
                                return fingerprints::adder_for<kIsa>(x.dtype(), with_statistics);
                              }));
    const auto count = static_cast<double>(x.size());
    Statistics statistics{sums.values / count, std::sqrt(sums.squares / count), sums.largest,
                          static_cast<double>(sums.non_finite), sums.projections};
    for (double& projection : statistics.projections) projection /= std::sqrt(count);
    return {sums.hash, statistics};
  });
}

double estimated_distance(const Statistics& a, const Statistics& b) {
  if (a.non_finite != b.non_finite) return 1;
  if (a.projections == b.projections) return 0;
  // The squares of doubles can overflow or vanish, and the largest magnitude then stands in.
  const double rms = std::max(a.rms, b.rms);
  const double scale = std::isnormal(rms) ? rms : std::max(a.largest, b.largest);
  double squares = 0;
  for (int i = 0; i < kProjections; ++i) {
    const double difference = (a.projections[i] - b.projections[i]) / scale;
    squares += difference * difference;
  }
  return squares < kProjections ? std::sqrt(squares / kProjections) : 1;
}

}  // namespace samebits
