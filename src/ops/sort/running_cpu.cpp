// Running extremes, in the order in which the results lie in memory.

#include <vector>

#include "core/arithmetic.hpp"
#include "core/gather.hpp"
#include "cpu/tiling.hpp"
#include "numeric/element.hpp"
#include "ops/sort/running_loops.hpp"

namespace samebits {
namespace {

constexpr std::int64_t kRunningBlock = 2048;

/// Each row has a lane, and a task takes a stretch of rows whose results are neighbours.
void run_across_rows(const RunningTask& task, const RunningKernels& kernels, int threads) {
  const int bytes = task.codec.bytes;
  const Rows& rows = task.rows;
  const std::int64_t side = task.out.stride;
  const std::int64_t planes = rows.count / side;
  const std::int64_t width =
      std::min(kRunningBlock, round_up(ceil_div(side, ceil_div(threads, planes)), 64));
  const std::int64_t stretches = ceil_div(side, width);
  WorkerScratch gathered(threads, width * bytes);
  parallel_for(planes * stretches, threads, [&](std::int64_t number, int worker) {
    const std::int64_t start = number % stretches * width;
    const std::int64_t row = number / stretches * side + start;
    const std::int64_t count = std::min(width, side - start);
    const Extent inner = rows.kept.back();
    const bool packed = inner.stride == 1 && row % inner.size + count <= inner.size;
    const std::int64_t offset = offset_at(rows.kept, row);
    const Sink sink = task.out.sink(row, bytes);
    for (std::int64_t i = 0; i < rows.length; ++i) {
      const std::byte* step = task.x.bytes() + i * rows.reduced.back().stride * bytes;
      if (!packed) gather(gathered.of(worker), step, bytes, rows.kept, row, row + count);
      kernels.across(packed ? step + offset * bytes : gathered.of(worker), count, task.codec, i,
                     sink.values + i * side * bytes, sink.indices + i * side, side);
    }
  });
}

/// Rows that are too few for the threads are sliced: a first pass finds the leader of each slice.
void run_along_rows(const RunningTask& task, const RunningKernels& kernels, int threads) {
  const int bytes = task.codec.bytes;
  const Extent along = task.rows.reduced.back();
  const Tiling tiling(task.rows, ceil_div(4096, along.size), threads);
  WorkerScratch scratch(threads, kRunningBlock * 24);

  const auto element = [&](const std::byte* row, std::int64_t index) {
    return Leader{static_cast<std::int64_t>(load_bits(row, index * along.stride, bytes)), index};
  };
  const auto carry = [&](const std::byte* row, const Piece& piece, Leader leader, Sink sink,
                         int worker) {
    const bool direct = sink.stride == 1;
    for (std::int64_t i = piece.begin; i < piece.end; i += kRunningBlock) {
      const std::int64_t count = std::min(kRunningBlock, piece.end - i);
      const std::byte* elements = row + i * along.stride * bytes;
      if (along.stride != 1) {
        gather(scratch.of(worker), elements, bytes, {1, 0}, {count, along.stride});
        elements = scratch.of(worker);
      }
      if (sink.values == nullptr) {
        leader = kernels.along(elements, count, task.codec, i, leader, nullptr, nullptr);
        continue;
      }
      std::byte* values = sink.values + i * sink.stride * bytes;
      auto* indices = reinterpret_cast<std::byte*>(sink.indices + i * sink.stride);
      std::byte* some_values = direct ? values : scratch.of(worker) + kRunningBlock * 8;
      std::byte* some_indices = direct ? indices : scratch.of(worker) + kRunningBlock * 16;
      leader = kernels.along(elements, count, task.codec, i, leader, some_values,
                             reinterpret_cast<std::int64_t*>(some_indices));
      if (direct) continue;
      scatter(values, {count, sink.stride}, some_values, bytes);
      scatter(indices, {count, sink.stride}, some_indices, 8);
    }
    return leader;
  };
  const auto for_each_slice = [&](const auto& visit) {
    parallel_for(tiling.pieces(), threads, [&](std::int64_t number, int worker) {
      const Piece piece = tiling.piece(number);
      const Tile& tile = piece.tile;
      for (std::int64_t tile_row = 0; tile_row < tile.across.size; ++tile_row) {
        visit(task.x.bytes() + (tile.offset + tile_row * tile.across.stride) * bytes,
              tile.row_at(tile_row), piece, worker);
      }
    });
  };

  const std::int64_t earlier = tiling.slices() - 1;
  std::vector<Leader> leaders(task.rows.count * earlier);
  if (earlier > 0) {
    for_each_slice([&](const std::byte* start, std::int64_t row, const Piece& piece, int worker) {
      if (piece.slice == earlier) return;
      leaders[row * earlier + piece.slice] =
          carry(start, piece, element(start, piece.begin), {}, worker);
    });
  }
  for_each_slice([&](const std::byte* start, std::int64_t row, const Piece& piece, int worker) {
    Leader leader = element(start, 0);
    for (std::int64_t slice = 0; slice < piece.slice; ++slice) {
      const Leader& later = leaders[row * earlier + slice];
      if (key_at(&later.bits, 0, task.codec) >= key_at(&leader.bits, 0, task.codec)) leader = later;
    }
    carry(start, piece, leader, task.out.sink(row, bytes), worker);
  });
}

}  // namespace

void run_on_cpu(const RunningTask& task, Isa isa) {
  constexpr std::int64_t kFewestLanes = 8;
  const RunningKernels kernels =
      visit_isa(isa, [&]<Isa kIsa>() { return running_kernels<kIsa>(task.codec); });
  const int threads = threads_for(static_cast<double>(task.x.size()) * (2 * task.codec.bytes + 8));
  if (task.out.stride >= kFewestLanes) return run_across_rows(task, kernels, threads);
  run_along_rows(task, kernels, threads);
}

}  // namespace samebits
