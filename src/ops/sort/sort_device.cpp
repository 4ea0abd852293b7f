#include "ops/sort/sort_device.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/host_memory.hpp"
#include "device/packets.hpp"
#include "device/placement.hpp"
#include "ops/sort/radix_pass.h"
#include "samebits/sum.hpp"

namespace samebits {

static_assert(SB_TILE == SB_KEYS_PER_THREAD * kGroupSize && int{SB_RADIX} == kGroupSize);

namespace {

/// A radix pass for each byte reads the entries twice and writes them once, and a merge for each
/// doubling reads and writes them once.
bool radix_moves_less(std::int64_t length, int key_bytes) {
  return length > SB_TILE &&
         (3 * key_bytes < 2 * ceil_log2(ceil_div(length, SB_TILE)) || AsIfLarge::is_active());
}

void sort_by_radix(Accelerator& accelerator, const Sortable& sortable, const SbRows& rows,
                   std::shared_ptr<const void>& entries, std::shared_ptr<const void>& spare) {
  // Two tiles a slice keep the counts few beside the entries.
  const std::int64_t to_fill = ceil_div(accelerator.resident_threads() / kGroupSize, rows.count);
  const std::int64_t slice_length =
      SB_TILE * std::clamp<std::int64_t>(ceil_div(rows.length, to_fill * SB_TILE), 2, 1 << 19);
  const std::int64_t slices = ceil_div(rows.length, slice_length);
  const Tensor counts(DType::uint32, {rows.count, SB_RADIX * slices}, accelerator.device());
  for (int byte = 0; byte < sortable.key_bytes; ++byte) {
    const SbRadixParams params{rows.length, slices, slice_length, sortable.key_shift + 8 * byte,
                               byte + 1 == sortable.key_bytes ? 128 : 0};
    accelerator.launch({"ops/sort/radix_count.cl", sortable.constants}, rows.count * slices, params,
                       {entries.get(), memory_of(counts)});
    const Tensor ends = cumsum(counts, {.axis = 1});
    accelerator.launch({"ops/sort/radix_scatter.cl", sortable.constants}, rows.count * slices,
                       params, {entries.get(), memory_of(counts), memory_of(ends), spare.get()});
    std::swap(entries, spare);
  }
}

}  // namespace

Kernel keyed_kernel(std::string_view file, const KeyCodec& codec) {
  return {file, {{"SB_KEY_BYTES", codec.bytes}, {"SB_KEY_FLOATING", codec.floating}}};
}

Kernel wide_key_kernel(std::string_view file, const KeyCodec& codec) {
  return keyed_kernel(file, codec_of(codec.bytes == 8 ? DType::int64 : DType::int32));
}

TilePlan plan_tiles(const View& x, const Rows& rows, const KeyCodec& codec, bool in_order) {
  const int segment_bits =
      ceil_log2(std::clamp<std::int64_t>(rows.length, SB_KEYS_PER_THREAD, SB_TILE));
  const std::int64_t tiles_per_row = ceil_div(rows.length, SB_TILE);
  return {.tiling = {device_rows(rows, x), device_codec(codec), segment_bits, tiles_per_row,
                     in_order && radix_moves_less(rows.length, codec.bytes) ? 1 : 0},
          .groups = ceil_div(rows.count, SB_TILE >> segment_bits) * tiles_per_row};
}

void finish_long_rows(Accelerator& accelerator, const Sortable& sortable, const TilePlan& plan,
                      std::shared_ptr<const void>& runs, std::shared_ptr<const void> spare) {
  if (plan.tiling.by_radix != 0)
    return sort_by_radix(accelerator, sortable, plan.tiling.rows, runs, spare);
  const Kernel kernel{"ops/sort/merge_runs.cl", sortable.constants};
  const std::int64_t length = plan.tiling.rows.length;
  for (std::int64_t run = SB_TILE; run < length; run *= 2) {
    accelerator.launch(kernel, plan.groups, SbMergeParams{length, run, plan.tiling.tiles_per_row},
                       {runs.get(), spare.get()});
    std::swap(runs, spare);
  }
}

Tensor sorted_keys(Accelerator& accelerator, const View& x, const Rows& rows,
                   const KeyCodec& codec) {
  const DType key_type = codec.bytes == 8 ? DType::int64 : DType::int32;
  const std::int64_t bytes = byte_count(x.size(), size_of(key_type));
  std::shared_ptr<const void> keys = accelerator.allocate(bytes);
  const TilePlan plan = plan_tiles(x, rows, codec);
  accelerator.launch(keyed_kernel("ops/sort/sort_tiles.cl", codec), plan.groups, plan.tiling,
                     {x.location().base, keys.get()});
  finish_long_rows(accelerator, {wide_key_kernel({}, codec).constants, codec.bytes}, plan, keys,
                   accelerator.allocate(bytes));
  const Shape shape{rows.count, rows.length};
  return {View({keys.get(), 0, accelerator.device()}, key_type, shape, contiguous_strides(shape)),
          keys};
}

}  // namespace samebits
