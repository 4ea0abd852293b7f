#pragma once

#include <cstdint>
#include <string_view>

#include "device/rows.hpp"
#include "ops/sort/keys.hpp"
#include "ops/sort/tile_sort.h"

namespace samebits {

/// A kernel that includes keys.h, built to read elements with `codec`.
Kernel keyed_kernel(std::string_view file, const KeyCodec& codec);

/// The same for a kernel that reads only the widened keys of such elements.
Kernel wide_key_kernel(std::string_view file, const KeyCodec& codec);

struct TilePlan {
  SbTiling tiling;
  std::int64_t groups;
};

TilePlan plan_tiles(const View& x, const Rows& rows, const KeyCodec& codec);

/// The widened keys of every row, sorted, with shape [rows.count, rows.length].
Tensor sorted_keys(Accelerator& accelerator, const View& x, const Rows& rows,
                   const KeyCodec& codec);

}  // namespace samebits
