// Rows that fit a core's cache go to one thread each; longer ones get all threads in turn.

#include <vector>

#include "cpu/tiling.hpp"
#include "ops/select/mode_finder.hpp"
#include "ops/sort/long_row.hpp"

namespace samebits {
namespace {

template <class Key>
void mode_of_short_rows(const ModeTask& task, const ModeFinder<Key>& finder, int threads) {
  const std::int64_t length = task.rows.length;
  std::vector<KeyBuffers<Key>> buffers(threads);
  PackedTiles tiles(task.x, task.rows, threads);
  tiles.for_each([&](const Tile& tile, const std::byte* first_row, std::int64_t step, int worker) {
    KeyBuffers<Key>& buffer = buffers[worker];
    buffer.reserve(length);
    for (std::int64_t tile_row = 0; tile_row < tile.across.size; ++tile_row) {
      const std::byte* row = first_row + tile_row * step;
      const KeyRange range = finder.reading.load_keys(row, length, task.codec, buffer.keys());
      const Tally mode = finder.mode_of(buffer.keys(), buffer.spare(), length, range);
      store_result(task, tile.row_at(tile_row),
                   finder.find(row, length, task.codec, mode.key, task.index), mode.count);
    }
  });
}

template <class Key>
void find_modes(const ModeTask& task, Isa isa) {
  constexpr double kCostInReads = 32;
  const Rows& rows = task.rows;
  const ModeFinder<Key> finder(task, isa);
  const int threads = threads_for(static_cast<double>(task.x.size()) * kCostInReads);
  if (rows.length <= kLongRow) return mode_of_short_rows(task, finder, threads);
  for (std::int64_t row = 0; row < rows.count; ++row) mode_of_long_row(task, finder, row, threads);
}

}  // namespace

void run_on_cpu(const ModeTask& task, Isa isa) {
  task.codec.bytes == 8 ? find_modes<std::int64_t>(task, isa) : find_modes<std::int32_t>(task, isa);
}

}  // namespace samebits
