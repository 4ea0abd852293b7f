// Rows that fit a core's cache go to one thread each; longer ones get all threads in turn.

#include <cstdlib>
#include <vector>

#include "cpu/tiling.hpp"
#include "ops/select/mode_finder.hpp"

namespace samebits {
namespace {

template <class Key>
void mode_of_short_rows(const ModeTask& task, const ModeFinder<Key>& finder, int threads) {
  const int size = task.codec.bytes;
  const Extent along = task.rows.reduced.back();
  const bool packed = along.stride == 1;
  // Rows along a leading axis share cache lines, so a line's worth is gathered together.
  const bool interleaved = !packed && prefers_columns(task.rows, 0);
  const Tiling tiling(task.rows,
                      std::max<std::int64_t>(interleaved ? 64 / size : 1, 4096 / along.size),
                      threads, false);
  WorkerScratch gathered(threads, tiling.width() * along.size * size);
  std::vector<KeyBuffers<Key>> buffers(threads);
  const std::byte* origin = task.x.bytes();

  parallel_for(tiling.pieces(), threads, [&](std::int64_t piece, int worker) {
    const Tile tile = tiling.piece(piece).tile;
    const std::byte* first_row = origin + tile.offset * size;
    if (!packed) {
      gather(gathered.of(worker), first_row, size, tile.across, along);
      first_row = gathered.of(worker);
    }
    KeyBuffers<Key>& buffer = buffers[worker];
    buffer.reserve(along.size);
    for (std::int64_t seat = 0; seat < tile.across.size; ++seat) {
      const std::byte* row = first_row + seat * (packed ? tile.across.stride : along.size) * size;
      const KeyRange range = finder.load_keys(row, along.size, task.codec, buffer.keys());
      const Tally mode = finder.mode_of(buffer.keys(), buffer.spare(), along.size, range);
      store_result(task, tile.row_at(seat),
                   finder.find(row, along.size, task.codec, mode.key, task.index), mode.count);
    }
  });
}

template <class Key>
void find_modes(const ModeTask& task, Isa isa) {
  constexpr std::int64_t kLongRow = 1 << 17;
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
