#pragma once

// What the checked entry points ask of the reference, the CPU kernels and the devices. The input is
// already where it will be read, rows are not empty, and outputs hold one element per row.

#include <cstdint>

#include "core/layout.hpp"
#include "cpu/isa.hpp"
#include "ops/sort/keys.hpp"
#include "samebits/select.hpp"

namespace samebits {

/// Find the largest key of each row. Outputs that are not wanted are null.
struct ExtremeTask {
  const View& x;
  const Rows& rows;
  KeyCodec codec;
  void* first;
  void* last;
  /// The element at `first`.
  void* values;
};

struct ModeTask {
  const View& x;
  /// The rows must have one reduced loop.
  const Rows& rows;
  KeyCodec codec;
  ModeTies ties;
  Occurrence index;
  void* values;
  void* indices;
  void* counts;
};

void run_reference(const ExtremeTask& task);
void run_on_cpu(const ExtremeTask& task, Isa isa);
void run_on_device(const ExtremeTask& task);

void run_reference(const ModeTask& task);
void run_on_cpu(const ModeTask& task, Isa isa);
void run_on_device(const ModeTask& task);

/// The largest key of part of a row, and the first and last index that have it.
struct Extreme {
  std::int64_t key;
  std::int64_t first;
  std::int64_t last;

  /// Loses to, or gives way to, any real one.
  static constexpr Extreme none() { return {INT64_MIN, INT64_MAX, -1}; }

  /// Parts may be merged in any order.
  void merge(const Extreme& other) {
    if (other.key > key) {
      *this = other;
    } else if (other.key == key) {
      first = std::min(first, other.first);
      last = std::max(last, other.last);
    }
  }
};

/// A key and how often it occurs.
struct Tally {
  std::int64_t key = 0;
  std::int64_t count = 0;

  void merge(const Tally& other, ModeTies ties) {
    if (other.count > count ||
        (other.count == count && (other.key < key) == (ties == ModeTies::smallest))) {
      *this = other;
    }
  }
};

inline std::int64_t element_offset(const Rows& rows, std::int64_t row, std::int64_t index) {
  return offset_at(rows.kept, row) + offset_at(rows.reduced, index);
}

/// Write one row's results on the host.
void store_result(const ExtremeTask& task, std::int64_t row, const Extreme& extreme);
void store_result(const ModeTask& task, std::int64_t row, std::int64_t index, std::int64_t count);

}  // namespace samebits
