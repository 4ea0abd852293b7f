#pragma once

// What the checked entry points ask of the reference, the CPU kernels and the devices. The input is
// already where it will be read, its rows have one reduced loop, and there is at least one result.

#include <cstdint>

#include "core/layout.hpp"
#include "cpu/isa.hpp"
#include "ops/sort/keys.hpp"

namespace samebits {

/// Where one row's results go on the host. Either array may be null.
struct Sink {
  std::byte* values;
  std::int64_t* indices;
  std::int64_t stride;
};

/// Outputs in C order, with `length` results for each row, `stride` elements apart.
struct RowOutputs {
  void* values;
  void* indices;
  std::int64_t length;
  std::int64_t stride;

  /// The offset of a row's first result.
  [[nodiscard]] std::int64_t offset(std::int64_t row) const {
    return stride == 1 ? row * length : row / stride * stride * length + row % stride;
  }

  [[nodiscard]] Sink sink(std::int64_t row, int bytes) const {
    const std::int64_t first = offset(row);
    return {values == nullptr ? nullptr : static_cast<std::byte*>(values) + first * bytes,
            indices == nullptr ? nullptr : static_cast<std::int64_t*>(indices) + first, stride};
  }
};

/// The first `out.length` entries of each row's stable sort by key, or else the one at `rank`.
struct SortTask {
  const View& x;
  const Rows& rows;
  KeyCodec codec;
  RowOutputs out;
  std::optional<std::int64_t> rank = {};
  /// Whether a row with NaNs gives its first instead of the entry at `rank`.
  bool nan_wins = false;
};

/// At each position, the last element so far with the largest key.
struct RunningTask {
  const View& x;
  const Rows& rows;
  KeyCodec codec;
  RowOutputs out;
};

void run_reference(const SortTask& task);
void run_on_cpu(const SortTask& task, Isa isa);
void run_on_device(const SortTask& task);

void run_reference(const RunningTask& task);
void run_on_cpu(const RunningTask& task, Isa isa);
void run_on_device(const RunningTask& task);

}  // namespace samebits
