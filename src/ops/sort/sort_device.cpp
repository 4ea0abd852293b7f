#include "ops/sort/sort_device.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"

namespace samebits {

static_assert(SB_TILE == SB_KEYS_PER_THREAD * kGroupSize);

Kernel keyed_kernel(std::string_view file, const KeyCodec& codec) {
  return {file, {{"SB_KEY_BYTES", codec.bytes}, {"SB_KEY_FLOATING", codec.floating}}};
}

Kernel wide_key_kernel(std::string_view file, const KeyCodec& codec) {
  return keyed_kernel(file, codec_of(codec.bytes == 8 ? DType::int64 : DType::int32));
}

TilePlan plan_tiles(const View& x, const Rows& rows, const KeyCodec& codec) {
  const int segment_bits =
      ceil_log2(std::clamp<std::int64_t>(rows.length, SB_KEYS_PER_THREAD, SB_TILE));
  const std::int64_t tiles_per_row = ceil_div(rows.length, SB_TILE);
  return {.tiling = {device_rows(rows, x), {codec.flip, codec.limit}, segment_bits, tiles_per_row},
          .groups = ceil_div(rows.count, SB_TILE >> segment_bits) * tiles_per_row};
}

Tensor sorted_keys(Accelerator& accelerator, const View& x, const Rows& rows,
                   const KeyCodec& codec) {
  const DType key_type = codec.bytes == 8 ? DType::int64 : DType::int32;
  Tensor keys(key_type, {rows.count, rows.length}, accelerator.device());
  Tensor spare(key_type, keys.shape(), accelerator.device());
  const TilePlan plan = plan_tiles(x, rows, codec);
  accelerator.launch(keyed_kernel("ops/sort/sort_tiles.cl", codec), plan.groups, plan.tiling,
                     {x.location().base, keys.location().base});
  for (std::int64_t run = SB_TILE; run < rows.length; run *= 2) {
    accelerator.launch(wide_key_kernel("ops/sort/merge_runs.cl", codec), plan.groups,
                       SbMergeParams{rows.length, run, plan.tiling.tiles_per_row},
                       {keys.location().base, spare.location().base});
    std::swap(keys, spare);
  }
  return keys;
}

}  // namespace samebits
