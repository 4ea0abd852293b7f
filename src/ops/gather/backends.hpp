#pragma once

// What the entry points ask of the reference, the CPU and the devices.

#include "core/layout.hpp"
#include "ops/elementwise/backends.hpp"

namespace samebits {

/// Each element of `dense`, which is not empty, has one index and so one partner in `indexed`.
struct GatherTask {
  /// Its strides in the loops leave out the indexed axis.
  const View& indexed;
  const View& index;
  const View& dense;
  /// Over `indexed`, `index` and, as their output, `dense`.
  JointLoops loops;
  /// The indexed axis.
  Extent along;
  /// Whether the elements move to `indexed` rather than from it.
  bool puts;

  [[nodiscard]] std::int64_t offset_of(std::int64_t place) const {
    const bool inside = static_cast<std::uint64_t>(place) < static_cast<std::uint64_t>(along.size);
    return (inside ? place : along.size - 1) * along.stride;
  }
};

void run_reference(const GatherTask& task);
void run_on_cpu(const GatherTask& task, Isa isa);
void run_on_device(const GatherTask& task);

/// `index` is on a CUDA device.
void assert_in_range(const View& index, std::int64_t length);

}  // namespace samebits
