#pragma once

// How a reduction on the CPU is cut into pieces, whatever it computes.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/gather.hpp"
#include "core/host_memory.hpp"
#include "core/layout.hpp"
#include "core/thread_pool.hpp"

namespace samebits {

/// Rows that are neighbours along one kept loop.
struct Tile {
  /// The offset of the first row in memory, and how many rows follow at which stride.
  std::int64_t offset;
  Extent across;
  /// The number of the first row, and the step to the next.
  std::int64_t row;
  std::int64_t row_step;

  [[nodiscard]] std::int64_t row_at(std::int64_t tile_row) const {
    return row + tile_row * row_step;
  }
};

/// A tile, and the part of its rows that one task reads.
struct Piece {
  Tile tile;
  std::int64_t slice;
  std::int64_t begin;
  std::int64_t end;
};

/// The kept loop whose rows lie closest in memory.
int closest_kept_loop(const Rows& rows);

/// Whether it is faster to give each row a lane and sweep many rows at once than to read each row
/// alone: when neighbouring rows lie closer than a row's own elements, or rows are very short.
bool prefers_columns(const Rows& rows, std::int64_t shortest_run, std::int64_t fewest_columns = 8);

class Tiling {
 public:
  /// Tiles of at most `width` rows. Where they are too few for the threads, they are sliced too.
  Tiling(const Rows& rows, std::int64_t width, int threads, bool may_slice = true);

  [[nodiscard]] std::int64_t pieces() const { return tiles_ * slices_; }
  [[nodiscard]] std::int64_t slices() const { return slices_; }
  [[nodiscard]] std::int64_t width() const { return width_; }
  [[nodiscard]] Piece piece(std::int64_t index) const;

 private:
  Extent across_ = {};
  std::int64_t row_step_ = 1;
  /// The other kept loops, as steps in memory and in row numbers.
  Extents outer_offsets_;
  Extents outer_rows_;
  std::int64_t width_;
  std::int64_t length_;
  std::int64_t tiles_across_;
  std::int64_t tiles_;
  std::int64_t slice_length_;
  std::int64_t slices_;
};

/// Uninitialised space for each worker, allocated when that worker first asks.
class WorkerScratch {
 public:
  WorkerScratch(int threads, std::int64_t bytes) : bytes_(bytes), threads_(threads) {}

  std::byte* of(int worker) {
    HostArray<std::byte>& space = worker == 0 ? first_ : others_[worker - 1];
    if (!space) space = allocate_host<std::byte>(bytes_);
    return space.get();
  }

 private:
  std::int64_t bytes_;
  int threads_;
  /// Kept apart so that a call on one thread that needs no scratch allocates nothing.
  HostArray<std::byte> first_;
  std::vector<HostArray<std::byte>> others_{static_cast<std::size_t>(threads_ - 1)};
};

/// Tiles of whole rows with one reduced loop, each row's elements made consecutive.
class PackedTiles {
 public:
  PackedTiles(const View& x, const Rows& rows, int threads);

  [[nodiscard]] std::int64_t width() const { return tiling_.width(); }

  /// Calls `visit(tile, first_row, bytes_to_next_row, worker)`.
  template <class Visit>
  void for_each(const Visit& visit) {
    parallel_for(tiling_.pieces(), threads_, [&](std::int64_t piece, int worker) {
      const Tile tile = tiling_.piece(piece).tile;
      const std::byte* first_row = origin_ + tile.offset * size_;
      if (along_.stride == 1) return visit(tile, first_row, tile.across.stride * size_, worker);
      gather(gathered_.of(worker), first_row, size_, tile.across, along_);
      visit(tile, gathered_.of(worker), along_.size * size_, worker);
    });
  }

 private:
  const std::byte* origin_;
  int size_;
  int threads_;
  Extent along_;
  Tiling tiling_;
  WorkerScratch gathered_;
};

}  // namespace samebits
