// Reduces any layout to runs or blocks of columns for the kernels, and shares them among threads.

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "core/gather.hpp"
#include "cpu/tiling.hpp"
#include "ops/select/extreme_kernels.hpp"

namespace samebits {
namespace {

constexpr std::int64_t kGatherBytes = 16 << 10;
constexpr std::int64_t kTileBytes = 4 << 10;
constexpr std::int64_t kShortestRun = 32;

/// A row's elements in the order that memory holds them, each still knowing its index in C order.
struct MemoryOrder {
  explicit MemoryOrder(const Rows& original) {
    struct Loop {
      Extent memory;
      std::int64_t index_step;
    };
    PerAxis<Loop> loops;
    std::int64_t step = original.length;
    for (const auto& [size, stride] : original.reduced) {
      step /= size;
      if (stride == 0) {
        repeats_span += (size - 1) * step;
        continue;
      }
      if (stride < 0) {
        offset += (size - 1) * stride;
        index += (size - 1) * step;
      }
      loops.push_back({{size, std::abs(stride)}, stride < 0 ? -step : step});
    }
    if (loops.empty()) loops.push_back({{1, 1}, 1});
    std::sort(loops.begin(), loops.end(),
              [](const Loop& a, const Loop& b) { return a.memory.stride > b.memory.stride; });
    rows.kept = original.kept;
    rows.count = original.count;
    for (const Loop& loop : loops) {
      rows.reduced.push_back(loop.memory);
      indices.push_back({loop.memory.size, loop.index_step});
      rows.length *= loop.memory.size;
    }
  }

  /// Turns positions in the run whose first element has `run_index` into indices.
  [[nodiscard]] Extreme indexed(const Extreme& in_run, std::int64_t run_index) const {
    const std::int64_t step = indices.back().stride;
    const std::int64_t a = run_index + in_run.first * step;
    const std::int64_t b = run_index + in_run.last * step;
    return {in_run.key, step > 0 ? a : b, (step > 0 ? b : a) + repeats_span};
  }

  [[nodiscard]] std::int64_t index_at(std::int64_t step) const {
    return index + offset_at(indices, step);
  }

  /// Reduced strides are positive and falling, and broadcast loops are gone.
  Rows rows;
  Extents indices;
  /// The offset and the index of the element that comes first in memory.
  std::int64_t offset = 0;
  std::int64_t index = 0;
  /// How much later the last copy of a broadcast element is than its first.
  std::int64_t repeats_span = 0;
};

class Search {
 public:
  Search(const ExtremeTask& task, Isa isa)
      : task_(task),
        order_(task.rows),
        size_(task.codec.bytes),
        kernels_(extreme_kernels(isa, task.codec)),
        origin_(task.x.bytes() + order_.offset * size_),
        by_columns_(prefers_columns(order_.rows, kShortestRun)),
        threads_(threads_for(static_cast<double>(order_.rows.count) *
                             (static_cast<double>(order_.rows.length) * size_ + 64))),
        tiling_(order_.rows, tile_width(), threads_),
        scratch_(threads_,
                 kGatherBytes + 3 * kTileBytes + tiling_.width() * std::int64_t{sizeof(Extreme)}),
        partials_(tiling_.slices() > 1 ? tiling_.slices() * task.rows.count : 0) {}

  void run() {
    parallel_for(tiling_.pieces(), threads_, [&](std::int64_t index, int worker) {
      const Piece piece = tiling_.piece(index);
      by_columns_ ? sweep_columns(piece, worker) : scan_rows(piece, worker);
    });
    if (partials_.empty()) return;
    for (std::int64_t row = 0; row < task_.rows.count; ++row) {
      Extreme best = Extreme::none();
      for (std::int64_t slice = 0; slice < tiling_.slices(); ++slice)
        best.merge(partials_[slice * task_.rows.count + row]);
      store_result(task_, row, best);
    }
  }

 private:
  [[nodiscard]] std::int64_t tile_width() const {
    const std::int64_t row_bytes = size_ * order_.rows.length;
    if (!by_columns_) return (64 << 10) / row_bytes;
    // Short rows are gathered whole.
    const std::int64_t widest = kTileBytes / size_;
    return order_.rows.length < kShortestRun ? std::min(widest, kGatherBytes / row_bytes) : widest;
  }

  void report(const Piece& piece, std::int64_t tile_row, const Extreme& best) {
    if (partials_.empty()) return store_result(task_, piece.tile.row_at(tile_row), best);
    partials_[piece.slice * task_.rows.count + piece.tile.row_at(tile_row)] = best;
  }

  /// A key that only one bit pattern has tells the value, which spares the search for its place.
  bool store_value_of(std::int64_t key, std::int64_t row) const {
    if (std::ranges::count(task_.codec.shared_keys(), key) > 0) return false;
    visit_width(size_, [&]<class Key>() {
      store_as(task_.values, row,
               KeyReader<Key, true>::element_of(static_cast<Key>(key), task_.codec));
    });
    return true;
  }

  void scan_rows(const Piece& piece, int worker) {
    const bool values_alone = task_.first == nullptr && task_.last == nullptr &&
                              task_.codec.floating && partials_.empty();
    WantedEnds wanted{task_.first != nullptr || task_.values != nullptr, task_.last != nullptr};
    if (order_.indices.back().stride < 0) std::swap(wanted.first, wanted.last);
    for (std::int64_t tile_row = 0; tile_row < piece.tile.across.size; ++tile_row) {
      const std::byte* row =
          origin_ + (piece.tile.offset + tile_row * piece.tile.across.stride) * size_;
      if (values_alone &&
          store_value_of(scan_row(row, piece, {}, worker).key, piece.tile.row_at(tile_row))) {
        continue;
      }
      report(piece, tile_row, scan_row(row, piece, wanted, worker));
    }
  }

  Extreme scan_row(const std::byte* row, const Piece& piece, WantedEnds wanted, int worker) {
    const std::int64_t stride = order_.rows.reduced.back().stride;
    Extreme best = Extreme::none();
    for_each_run(order_.rows.reduced, piece.begin, piece.end,
                 stride == 1 ? INT64_MAX : kGatherBytes / size_,
                 [&](std::int64_t step, std::int64_t offset, std::int64_t count) {
                   const std::byte* run = row + offset * size_;
                   if (stride != 1) {
                     gather(scratch_.of(worker), run, size_, {1, 0}, {count, stride});
                     run = scratch_.of(worker);
                   }
                   const Extreme found = kernels_.of_run(run, count, task_.codec, wanted);
                   require_unchanged(found.first >= 0 && found.last >= 0);
                   best.merge(order_.indexed(found, order_.index_at(step)));
                 });
    return best;
  }

  /// The block must hold its rows whole and in their own order.
  template <class Key>
  void store_columns(const Tile tile, const std::byte* elements, const ColumnExtremes block) const {
    const std::int64_t stride = order_.rows.reduced.back().stride;
    const auto store_each = [&](void* out, const auto& result_at) {
      for (std::int64_t tile_row = 0; out != nullptr && tile_row < tile.across.size; ++tile_row)
        store_as(out, tile.row_at(tile_row), result_at(tile_row));
    };
    const auto first = [&](std::int64_t i) -> std::int64_t { return load_as<Key>(block.first, i); };
    const auto last = [&](std::int64_t i) -> std::int64_t { return load_as<Key>(block.last, i); };
    store_each(task_.first, first);
    store_each(task_.last, last);
    store_each(task_.values, [&](std::int64_t tile_row) {
      return load_as<Key>(elements, tile_row * tile.across.stride + first(tile_row) * stride);
    });
  }

  void sweep_columns(const Piece& piece, int worker) {
    const Extent across = piece.tile.across;
    const std::int64_t stride = order_.rows.reduced.back().stride;
    std::byte* gathered = scratch_.of(worker);
    std::byte* state = gathered + kGatherBytes;
    const ColumnExtremes block{state, state + kTileBytes, state + 2 * kTileBytes};
    auto* best = reinterpret_cast<Extreme*>(state + 3 * kTileBytes);

    const std::int64_t numberable = std::int64_t{1} << std::min(8 * size_ - 1, 31);
    const std::int64_t longest =
        across.stride == 1 ? numberable : std::min(numberable, kGatherBytes / size_ / across.size);
    const bool at_once = partials_.empty() && order_.indices.size() == 1 && order_.index == 0 &&
                         order_.repeats_span == 0 && order_.rows.length <= longest;
    if (!at_once) std::uninitialized_fill_n(best, across.size, Extreme::none());
    for_each_run(
        order_.rows.reduced, piece.begin, piece.end, longest,
        [&](std::int64_t step, std::int64_t offset, std::int64_t count) {
          const std::byte* elements = origin_ + (piece.tile.offset + offset) * size_;
          if (across.stride == 1) {
            kernels_.of_columns(elements, {count, stride}, across.size, task_.codec, block);
          } else {
            gather(gathered, elements, size_, {count, stride}, across);
            kernels_.of_columns(gathered, {count, across.size}, across.size, task_.codec, block);
          }
          const std::int64_t run_index = order_.index_at(step);
          visit_width(size_, [&]<class Key>() {
            if (at_once) return store_columns<Key>(piece.tile, elements, block);
            for (std::int64_t tile_row = 0; tile_row < across.size; ++tile_row) {
              best[tile_row].merge(order_.indexed(
                  {load_as<Key>(block.keys, tile_row), load_as<Key>(block.first, tile_row),
                   load_as<Key>(block.last, tile_row)},
                  run_index));
            }
          });
        });
    if (at_once) return;
    for (std::int64_t tile_row = 0; tile_row < across.size; ++tile_row)
      report(piece, tile_row, best[tile_row]);
  }

  const ExtremeTask& task_;
  const MemoryOrder order_;
  const int size_;
  const ExtremeKernels kernels_;
  const std::byte* const origin_;
  const bool by_columns_;
  const int threads_;
  const Tiling tiling_;
  WorkerScratch scratch_;
  std::vector<Extreme> partials_;
};

}  // namespace

ExtremeKernels extreme_kernels(Isa isa, const KeyCodec& codec) {
  return visit_isa(isa, [&]<Isa kIsa>() { return extreme_kernels<kIsa>(codec); });
}

void run_on_cpu(const ExtremeTask& task, Isa isa) { Search(task, isa).run(); }

}  // namespace samebits
