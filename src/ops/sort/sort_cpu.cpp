// Rows that fit a core's cache go to one thread each; longer ones get all threads in turn.

#include "ops/sort/long_sorter.hpp"

namespace samebits {
namespace {

void write_one(Line row, std::int64_t index, int bytes, const Sink& sink) {
  *sink.indices = index;
  std::memcpy(sink.values, row.start + index * row.along.stride * bytes, bytes);
}

/// Moves the results of a tile, which lie row after row in `staged`, to their places.
void unstage(const RowOutputs& out, const Tile& tile, void* to, const void* staged, int bytes) {
  if (to == nullptr) return;
  std::array<std::int64_t, 64> starts;
  for (std::int64_t first = 0; first < tile.across.size; first += std::ssize(starts)) {
    const std::int64_t count = std::min<std::int64_t>(starts.size(), tile.across.size - first);
    for (std::int64_t j = 0; j < count; ++j) starts[j] = out.offset(tile.row_at(first + j));
    visit_width(bytes, [&, length = out.length, stride = out.stride]<class Bits>() {
      for (std::int64_t i = 0; i < length; ++i) {
        for (std::int64_t j = 0; j < count; ++j)
          store_as(to, starts[j] + i * stride, load_as<Bits>(staged, (first + j) * length + i));
      }
    });
  }
}

template <class Key>
void sort_short_rows(const SortTask& task, const Sorting& sorting, int threads) {
  const int bytes = task.codec.bytes;
  const RowOutputs& out = task.out;
  PackedTiles tiles(task.x, task.rows, threads);
  // Results along a leading axis share cache lines, so a tile's are written together.
  const bool staged = out.stride > 1 && tiles.width() > 1;
  WorkerScratch values(threads, tiles.width() * out.length * bytes);
  WorkerScratch indices(threads, tiles.width() * out.length * 8);
  std::vector<Sorter<Key>> sorters = Sorter<Key>::for_threads(sorting, threads);

  tiles.for_each([&](const Tile& tile, const std::byte* first_row, std::int64_t step, int worker) {
    const RowOutputs stage{staged && out.values != nullptr ? values.of(worker) : nullptr,
                           staged && out.indices != nullptr ? indices.of(worker) : nullptr,
                           out.length, 1};
    for (std::int64_t tile_row = 0; tile_row < tile.across.size; ++tile_row) {
      const Line row{first_row + tile_row * step, {task.rows.length, 1}};
      const Sink sink =
          staged ? stage.sink(tile_row, bytes) : out.sink(tile.row_at(tile_row), bytes);
      if (task.rank) {
        write_one(row, sorters[worker].index_at_rank(row, *task.rank, task.nan_wins), bytes, sink);
      } else {
        sorters[worker].write_leaders({row}, out.length, sink);
      }
    }
    if (!staged) return;
    unstage(out, tile, out.values, stage.values, bytes);
    unstage(out, tile, out.indices, stage.indices, 8);
  });
}

template <class Key>
void sort_rows(const SortTask& task, Isa isa) {
  const Rows& rows = task.rows;
  const int bytes = task.codec.bytes;
  const Sorting sorting(task.codec, isa);
  const bool few_leaders = !task.rank && task.out.length <= rows.length / 256;
  const double cost_in_reads = few_leaders ? 4 : task.rank ? 12 : 48;
  const int threads = threads_for(static_cast<double>(task.x.size()) * cost_in_reads);
  // A few leaders take one pass over the row, so its length is no matter.
  const bool streams = few_leaders && rows.reduced.back().stride == 1 &&
                       (rows.count % threads == 0 || rows.count / 4 >= threads);
  if (rows.length <= kLongRow || streams) return sort_short_rows<Key>(task, sorting, threads);
  for (std::int64_t row = 0; row < rows.count; ++row) {
    const Line line{task.x.bytes() + offset_at(rows.kept, row) * bytes, rows.reduced.back()};
    const Sink sink = task.out.sink(row, bytes);
    LongSorter<Key> sorter(sorting, {line}, threads);
    if (task.rank) {
      write_one(line, sorter.index_at_rank(*task.rank, task.nan_wins), bytes, sink);
    } else {
      sorter.write_leaders(task.out.length, sink);
    }
  }
}

}  // namespace

void run_on_cpu(const SortTask& task, Isa isa) {
  task.codec.bytes == 8 ? sort_rows<std::int64_t>(task, isa) : sort_rows<std::int32_t>(task, isa);
}

}  // namespace samebits
