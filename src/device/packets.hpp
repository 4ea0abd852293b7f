#pragma once

// Builds an elementwise kernel for the layout of large arrays.

#include <cstdint>
#include <span>
#include <string>

#include "device/packets.h"
#include "samebits/tensor.hpp"

namespace samebits {

/// While one lives, this thread's small arrays get the kernels that are meant for large ones, so
/// that a race detector can afford to run them.
class AsIfLarge {
 public:
  explicit AsIfLarge(bool active = true);
  ~AsIfLarge();
  AsIfLarge(const AsIfLarge&) = delete;
  AsIfLarge& operator=(const AsIfLarge&) = delete;

  static bool is_active();

 private:
  bool before_;
};

/// Whether so many elements repay compiling a kernel for their layout.
bool deserves_packets(std::int64_t elements);

/// What sb_quotient multiplies by: 2^(63 + n) / size rounded up, where 2^n is the first power of
/// two that is not below `size`. That is exact for any index below 2^63.
std::uint64_t inverse_of(std::int64_t size);

struct PacketArray {
  /// Its `type_code`, and the size of an element.
  int type;
  int bytes;
  bool is_stored = false;
  /// Along the innermost loop.
  std::int64_t stride = 0;
  /// The addresses at which that loop starts are multiples of each power of two that this is.
  std::uint64_t starts = 0;

  void starts_at(const View& array);
  void repeats_every(std::int64_t outer_stride) {
    starts |= static_cast<std::uint64_t>(outer_stride) * bytes;
  }
};

struct PacketPlan {
  /// How many a thread takes.
  int elements = 1;
  /// The macros that packets.h expects.
  std::string text = {};
};

/// For `rank` loops, of which the innermost has `length` steps. A packet has at most `most`
/// elements, a power of two.
PacketPlan plan_packets(std::span<const PacketArray> arrays, int rank, std::int64_t length,
                        int most);

}  // namespace samebits
