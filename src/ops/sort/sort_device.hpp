#pragma once

#include <cstdint>
#include <string_view>

#include "device/rows.hpp"
#include "ops/sort/keys.hpp"
#include "ops/sort/tile_sort.h"

namespace samebits {

inline SbCodec device_codec(const KeyCodec& codec) { return {codec.flip, codec.limit, codec.nan}; }

/// A kernel that includes keys.h, built to read elements with `codec`.
Kernel keyed_kernel(std::string_view file, const KeyCodec& codec);

/// A kernel that includes keys.h, built to read only the widened keys of such elements.
Kernel wide_key_kernel(std::string_view file, const KeyCodec& codec);

struct TilePlan {
  SbTiling tiling;
  std::int64_t groups;
};

/// A radix sort looks at the keys alone, so it needs entries that come `in_order` of their indices.
TilePlan plan_tiles(const View& x, const Rows& rows, const KeyCodec& codec, bool in_order = true);

/// What long rows are made of: keys, or entries that have a key of `key_bytes` from `key_shift` up.
struct Sortable {
  /// Those of a kernel that includes tile_sort.h.
  decltype(Kernel::constants) constants;
  int key_bytes;
  int key_shift = 0;
};

/// Sorts whole rows from the tiles in `runs`, by merging or by radix as the plan says.
void finish_long_rows(Accelerator& accelerator, const Sortable& sortable, const TilePlan& plan,
                      std::shared_ptr<const void>& runs, std::shared_ptr<const void> spare);

/// The widened keys of every row, sorted, with shape [rows.count, rows.length].
Tensor sorted_keys(Accelerator& accelerator, const View& x, const Rows& rows,
                   const KeyCodec& codec);

}  // namespace samebits
