#pragma once

// What the checked entry points ask of the reference, the CPU kernels and the devices. The arrays
// are already where they will be read, and there is at least one row.

#include <atomic>
#include <cstdint>

#include "cpu/isa.hpp"
#include "ops/sum/reduction.hpp"
#include "ops/sum/terms.hpp"

namespace samebits {

/// The result of row r goes to part `first + r * step` of `out`.
struct ReduceTask {
  const SbReduction& reduction;
  const Terms& terms;
  void* out;
  std::int64_t first = 0;
  std::int64_t step = 1;
};

/// Writes every prefix sum of the rows of x to the same place in y. Rows have one loop.
struct ScanTask {
  const SbReduction& reduction;
  const Terms& terms;
};

/// Adds element i of each row of x to element `index[i]` of that row of y. Rows have one loop,
/// whose size in y is `destinations`. The index has one axis. On the host it is in range, and a
/// device skips what is not.
struct ScatterTask {
  const SbReduction& reduction;
  const Terms& terms;
  const View& index;
  std::int64_t destinations;
};

void run_reference(const ReduceTask& task);
void run_on_cpu(const ReduceTask& task, Isa isa);
void run_on_device(const ReduceTask& task);

void run_reference(const ScanTask& task);
void run_on_cpu(const ScanTask& task, Isa isa);
void run_on_device(const ScanTask& task);

void run_reference(const ScatterTask& task);
void run_on_cpu(const ScatterTask& task, Isa isa);
void run_on_device(const ScatterTask& task);

/// While one exists, it counts the results that the exact fall-back gave rather than an estimate,
/// in the whole process. The bits cannot tell, so tests ask here. Devices wait to report.
class FallbackCounter {
 public:
  FallbackCounter() { active_ = this; }
  ~FallbackCounter() { active_ = nullptr; }
  FallbackCounter(const FallbackCounter&) = delete;
  FallbackCounter& operator=(const FallbackCounter&) = delete;

  [[nodiscard]] std::int64_t results() const { return results_; }

  static bool is_active() { return active_ != nullptr; }
  static void note(std::int64_t results) {
    if (FallbackCounter* counter = active_) counter->results_ += results;
  }

 private:
  static inline std::atomic<FallbackCounter*> active_ = nullptr;
  std::atomic<std::int64_t> results_ = 0;
};

}  // namespace samebits
