#pragma once

// The steps that attention and its gradient share.

#include <algorithm>

#include "core/gather.hpp"
#include "graph/row_reducer.hpp"
#include "nn/kernels/attention.hpp"
#include "nn/kernels/toolkit.hpp"
#include "ops/random/backends.hpp"

namespace samebits::kernels {

/// An array as a list of matrices.
class Matrices {
 public:
  explicit Matrices(const View& x)
      : first_(MutableView(x).mutable_bytes()),
        dtype_(x.dtype()),
        rows_{x.shape()[x.rank() - 2], x.strides()[x.rank() - 2]},
        columns_{x.shape().back(), x.strides().back()} {
    for (int axis = 0; axis < x.rank() - 2; ++axis)
      append_extent(batch_, {x.shape()[axis], x.strides()[axis]});
  }

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] Extent rows() const { return rows_; }
  [[nodiscard]] Extent columns() const { return columns_; }

  [[nodiscard]] std::byte* row(std::int64_t matrix, std::int64_t number) const {
    return first_ + (offset_at(batch_, matrix) + number * rows_.stride) * size_of(dtype_);
  }

  template <class Real>
  RowTransfer<Real> beside(std::int64_t matrix, std::int64_t first, std::int64_t count,
                           Real* packed, std::int64_t pitch) const {
    return {row(matrix, first), dtype_, {count, rows_.stride}, columns_, packed, pitch};
  }

 private:
  std::byte* first_;
  DType dtype_;
  Extent rows_;
  Extent columns_;
  Extents batch_;
};

/// One matrix of keys or values in the forms that products take. A tile of keys is copied when it
/// is first needed, so a cache's closed slots are never read.
template <class Real>
class KeyMatrix {
 public:
  KeyMatrix(const View& x, const Toolkit<Real>& kit) : of_(x), kit_(kit) {}

  [[nodiscard]] std::int64_t width() const { return of_.columns().size; }

  void choose(std::int64_t matrix) {
    if (std::exchange(first_, of_.row(matrix, 0)) == of_.row(matrix, 0)) return;
    has_panels_.assign(ceil_div(of_.rows().size, kTile), false);
    has_rows_ = has_panels_;
  }

  /// x times the transpose of some keys, the first of which begins a panel.
  void multiply_transposed(const Sheet<Real>& x, std::int64_t rows, KeyRange keys, Real* totals,
                           std::int64_t pitch) {
    const std::int64_t across = kit_.product.columns;
    if (!panels_) panels_ = allocate_host<Real>(round_up(of_.rows().size, kTile) * width());
    prepare(has_panels_, keys, [&](RowTransfer<Real> tile, std::int64_t key) {
      if (tile.dtype != dtype_of<Real>) {
        if (!wide_) wide_.emplace(kTile, width());
        tile.packed = wide_->row(0);
        tile.pitch = wide_->pitch();
        kit_.load(tile);
        tile.array = reinterpret_cast<std::byte*>(tile.packed);
        tile.rows.stride = tile.pitch;
        tile.columns.stride = 1;
      }
      kit_.product.pack_y(reinterpret_cast<const Real*>(tile.array), tile.rows, tile.columns,
                          &panels_[key * width()]);
    });
    kit_.multiply_in_chains({x.row(0), x.pitch(), &panels_[keys.first * width()], across,
                             across * width(), rows, keys.size(), width(), totals + keys.first,
                             pitch, true});
  }

  struct Rows {
    const Real* first;
    std::int64_t pitch;
  };

  /// Valid for those keys. A copy repays only several uses.
  Rows rows(KeyRange keys, bool is_used_once) {
    if (is_used_once && of_.dtype() == dtype_of<Real> && of_.columns().stride == 1 &&
        width() % kit_.product.columns == 0)
      return {reinterpret_cast<const Real*>(first_), of_.rows().stride};
    if (!rows_) rows_.emplace(of_.rows().size, width());
    prepare(has_rows_, keys, [&](RowTransfer<Real> tile, std::int64_t key) {
      tile.packed = rows_->row(key);
      tile.pitch = rows_->pitch();
      if (width() % kit_.product.columns != 0)
        std::fill_n(tile.packed, tile.rows.size * tile.pitch, 0);
      kit_.load(tile);
    });
    return {rows_->row(0), rows_->pitch()};
  }

 private:
  static constexpr std::int64_t kTile = 2 * kWidestPanel;

  template <class Copy>
  void prepare(std::vector<bool>& is_ready, KeyRange keys, const Copy& copy) const {
    for (std::int64_t tile = keys.first / kTile; tile * kTile < keys.end; ++tile) {
      if (is_ready[tile]) continue;
      is_ready[tile] = true;
      const std::int64_t key = tile * kTile;
      const Extent all = of_.rows();
      copy({first_ + key * all.stride * size_of(of_.dtype()),
            of_.dtype(),
            {std::min(kTile, all.size - key), all.stride},
            of_.columns(),
            nullptr,
            0},
           key);
    }
  }

  Matrices of_;
  const Toolkit<Real>& kit_;
  std::byte* first_ = nullptr;
  std::vector<bool> has_panels_;
  std::vector<bool> has_rows_;
  HostArray<Real> panels_;
  std::optional<Sheet<Real>> rows_;
  std::optional<Sheet<Real>> wide_;
};

template <class Real>
void fill_around(Real* x, KeyRange kept, KeyRange all, std::type_identity_t<Real> number) {
  if (kept.size() == 0) kept = {all.first, all.first};
  std::fill(x + all.first, x + kept.first, number);
  std::fill(x + kept.end, x + all.end, number);
}

/// A block of queries that have the same keys. A row of scores has a place for every key, of which
/// only those in `range()` are used. Any other would add a zero to each sum.
template <class Real>
class QueryBlock {
 public:
  /// It is a whole number of any kernel's tiles, and its scores for 1,024 keys fit the second
  /// cache.
  static constexpr std::int64_t kMostRows = 48;

  struct Query {
    std::int64_t matrix = 0;
    std::int64_t number = 0;
    KeyRange open = {};
    /// Whether its row of the mask closes the keys at which it is -inf.
    bool is_masked = false;
  };

  QueryBlock(const AttentionTask& task, const Toolkit<Real>& kit, std::int64_t most_rows)
      : task_(task),
        kit_(kit),
        q_(task.q),
        keys_(task.k.shape()[task.k.rank() - 2]),
        queries_(most_rows, q_.columns().size),
        exp_(run_kernel(SB_EXP, dtype_of<Real>, isa_of(task.device)).loop),
        largest_(visit_isa(isa_of(task.device), []<Isa kIsa>() {
          return graph::tape_kernels<kIsa>().largest(dtype_of<Real>);
        })) {
    if (task.mask) {
      given_mask_.emplace(*task.mask);
      masks_.emplace(most_rows, keys_);
    }
  }

  [[nodiscard]] std::int64_t keys() const { return keys_; }
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] const Query& query(std::int64_t row) const { return list_[row]; }
  [[nodiscard]] const Sheet<Real>& queries() const { return queries_; }

  /// It begins a panel.
  [[nodiscard]] KeyRange range() const { return range_; }

  void clear() {
    rows_ = 0;
    range_ = {};
  }

  void add(std::int64_t matrix, std::int64_t number) {
    kit_.load(q_.beside(matrix, number, 1, queries_.row(rows_), 0));
    Query& query =
        list_[rows_] = {matrix, number, {0, task_.causal ? std::min(keys_, number + 1) : keys_}};
    if (masks_) read_mask(query, masks_->row(rows_));
    ++rows_;
    const KeyRange open = query.open;
    if (open.size() == 0) return;
    const std::int64_t first = open.first / kWidestPanel * kWidestPanel;
    range_ = {range_.size() > 0 ? std::min(range_.first, first) : first,
              std::max(range_.end, open.end)};
  }

  void take_all_keys() { range_ = {0, keys_}; }

  /// Returns false if a row's are NaN, which they then are at its closed keys too.
  bool write_shares(KeyMatrix<Real>& k, Real* shares, std::int64_t pitch) const {
    k.multiply_transposed(queries_, rows_, range_, shares, pitch);
    const std::int64_t count = round_up(range_.size(), graph::kShortestVectorRow);
    bool are_numbers = true;
    for_each_total(
        shares, pitch, count,
        [&](std::int64_t row) {
          Real* scores = shares + row * pitch;
          const KeyRange open = list_[row].open;
          kit_.score(scores + open.first, masks_ ? masks_->row(row) + open.first : nullptr,
                     open.size(), static_cast<Real>(task_.scale), list_[row].is_masked);
          fill_around(scores, open, {range_.first, range_.first + count}, kClosed<Real>);
          Real* x = scores + range_.first;
          Real largest = 0;
          largest_({{{{reinterpret_cast<std::byte*>(x)}}},
                    {reinterpret_cast<std::byte*>(&largest)},
                    1,
                    count});
          if (largest != kClosed<Real>) kit_.subtract(x, count, largest);
          exp_({x, nullptr, nullptr, x, count});
        },
        [&](std::int64_t row, Real total) {
          if (total != 0) kit_.divide(shares + row * pitch + range_.first, count, total);
          are_numbers = are_numbers && !std::isnan(total);
        });
    return are_numbers;
  }

  /// Has `write(row)` give the terms from the start of the range, and passes on each exact sum. A
  /// few rows go at a time, which stay in the cache.
  template <class Write, class Use>
  void for_each_total(Real* terms, std::int64_t pitch, std::int64_t count, const Write& write,
                      const Use& use) const {
    constexpr std::int64_t kTogether = 8;
    graph::RowReducer reducer(dtype_of<Real>, count, task_.device);
    for (std::int64_t first = 0; first < rows_; first += kTogether) {
      const std::int64_t rows = std::min(kTogether, rows_ - first);
      for (std::int64_t row = first; row < first + rows; ++row) write(row);
      const graph::RowBlock block{
          reinterpret_cast<std::byte*>(terms + first * pitch + range_.first), pitch, rows};
      std::array<Real, kTogether> totals;
      reducer.take(block, false);
      reducer.reduce(graph::Statistic::sum, block, reinterpret_cast<std::byte*>(totals.data()));
      for (std::int64_t row = 0; row < rows; ++row) use(first + row, totals[row]);
    }
  }

  void zero_closed(std::int64_t row, Real* x) const {
    const KeyRange open = list_[row].open;
    if (list_[row].is_masked)
      kit_.zero_closed(x + open.first, masks_->row(row) + open.first, open.size());
    fill_around(x, open, range_, 0);
  }

  void drop(std::int64_t row, Real* x) const {
    const auto [key, p] = *task_.dropout;
    const RandomKernels random =
        visit_isa(isa_of(task_.device), []<Isa kIsa>() { return random_kernels<kIsa>(); });
    const std::int64_t origin = (list_[row].matrix * q_.rows().size + list_[row].number) * keys_;
    alignas(64) SbRandomBlock batch[kRandomBatch];
    alignas(64) float draws[4 * kRandomBatch];
    for (std::int64_t at = range_.first; at < range_.end;) {
      const std::int64_t skipped = (origin + at) % 4;
      const std::int64_t count = std::min(4 * kRandomBatch - skipped, range_.end - at);
      random.blocks(key, (origin + at) / 4, batch);
      random.elements(batch, DType::float32, draws, skipped + count);
      kit_.drop(x + at, draws + skipped, count, static_cast<float>(p),
                static_cast<Real>(p < 1 ? 1 / (1 - p) : 0));
      at += count;
    }
  }

  /// The weights times y, over each row's open keys and in chains counted from the first of them.
  void add_up(const Real* weights, std::int64_t pitch, KeyMatrix<Real>& y, bool is_used_once,
              const Sheet<Real>& totals) {
    totals.clear(rows_);
    std::int64_t base = keys_;
    for (const Query& one : std::span(list_.data(), rows_))
      base = one.open.size() > 0 ? std::min(base, one.open.first) : base;
    const auto lag_of = [&](std::int64_t row) {
      return list_[row].open.size() > 0 ? (list_[row].open.first - base) % SB_CHAIN : 0;
    };
    std::int64_t most_lag = 0;
    for (std::int64_t row = 0; row < rows_; ++row) most_lag = std::max(most_lag, lag_of(row));
    const auto values = y.rows(range_, is_used_once);
    for (std::int64_t first = base; first < range_.end; first += SB_CHAIN) {
      Chain<Real> block{weights + first,
                        pitch,
                        values.first + first * values.pitch,
                        values.pitch,
                        kit_.product.columns,
                        rows_,
                        y.width(),
                        std::min(SB_CHAIN + most_lag, range_.end - first),
                        totals.row(0),
                        totals.pitch(),
                        false};
      if (most_lag > 0) {
        // Zeros around each row's own chain let all the rows share one product.
        if (!chains_) chains_.emplace(kMostRows, 2 * SB_CHAIN);
        for (std::int64_t row = 0; row < rows_; ++row) {
          std::copy_n(block.x + row * pitch, block.depth, chains_->row(row));
          const std::int64_t lag = std::min(lag_of(row), block.depth);
          fill_around(chains_->row(row), {lag, std::min(lag + SB_CHAIN, block.depth)},
                      {0, block.depth}, 0);
        }
        block.x = chains_->row(0);
        block.x_row = chains_->pitch();
      }
      kit_.product.multiply_block(block);
    }
    if (!task_.causal && !masks_) return;
    for (std::int64_t row = 0; row < rows_; ++row) {
      if (!kit_.is_finite(totals.row(row), y.width()))
        add_open_terms(row, weights + row * pitch, values, y.width(), totals.row(row));
    }
  }

 private:
  /// Writes what is added to each score, and narrows the query's keys to its open ones.
  void read_mask(Query& query, Real* mask) {
    const std::int64_t count = query.open.end;
    const std::byte* given = given_mask_->row(query.matrix, query.number);
    bool has_open = true;
    const DType dtype = given_mask_->dtype();
    const Extent along{count, given_mask_->columns().stride};
    if (along.stride != 1) {
      packed_mask_.resize(count * size_of(dtype));
      gather(packed_mask_.data(), given, size_of(dtype), {1, 0}, along);
      given = packed_mask_.data();
    }
    if (dtype == DType::boolean) {
      kit_.mask_of_flags(reinterpret_cast<const std::uint8_t*>(given), mask, count);
    } else {
      if (dtype == dtype_of<Real>) {
        std::memcpy(mask, given, count * sizeof(Real));
      } else {
        visit_isa(isa_of(task_.device), [&]<Isa kIsa>() {
          conversion_loop<kIsa>(dtype, dtype_of<Real>)({given, nullptr, nullptr, mask, count});
        });
      }
      const SbType type = real_type(dtype);
      has_open = kit_.close_lowest(
          mask, count, static_cast<Real>(-sb_to_double(sb_infinity(type.format) - 1, type)));
    }
    query.open = kit_.open_range(mask, count);
    query.is_masked = has_open || query.open.size() == 0;
    if (query.is_masked) return;
    // With the lowest number and no open key, every key takes part.
    std::fill(mask + count, mask + keys_, kClosed<Real>);
    query.open = {0, keys_};
  }

  /// One row again, since the zero weight of a closed key may have met a NaN or an infinity.
  void add_open_terms(std::int64_t row, const Real* weights, typename KeyMatrix<Real>::Rows values,
                      std::int64_t width, Real* totals) {
    if (!open_values_) {
      open_values_.emplace(SB_CHAIN, width);
      open_values_->clear(SB_CHAIN);
    }
    std::fill_n(totals, width, 0);
    const KeyRange open = list_[row].open;
    for (std::int64_t first = open.first; first < open.end; first += SB_CHAIN) {
      std::array<Real, SB_CHAIN> open_weights;
      std::int64_t depth = 0;
      for (std::int64_t key = first; key < std::min(first + SB_CHAIN, open.end); ++key) {
        if (list_[row].is_masked && masks_->row(row)[key] == kClosed<Real>) continue;
        if (std::isnan(weights[key])) return std::fill(totals, totals + width, weights[key]);
        open_weights[depth] = weights[key];
        std::copy_n(values.first + key * values.pitch, width, open_values_->row(depth++));
      }
      kit_.product.multiply_block({open_weights.data(), 0, open_values_->row(0),
                                   open_values_->pitch(), kit_.product.columns, 1, width, depth,
                                   totals, 0, false});
    }
  }

  const AttentionTask& task_;
  const Toolkit<Real>& kit_;
  Matrices q_;
  std::int64_t keys_;
  Sheet<Real> queries_;
  RunLoop exp_;
  graph::TileLoop largest_;
  std::optional<Matrices> given_mask_;
  std::vector<std::byte> packed_mask_;
  std::optional<Sheet<Real>> masks_;
  std::optional<Sheet<Real>> chains_;
  std::optional<Sheet<Real>> open_values_;
  std::array<Query, kMostRows> list_;
  std::int64_t rows_ = 0;
  KeyRange range_;
};

inline std::int64_t count_of_matrices(const View& x) {
  return x.size() / (x.shape()[x.rank() - 2] * x.shape().back());
}

/// The copies of the keys count as several queries.
inline int threads_for_attention(const AttentionTask& task) {
  const auto queries = static_cast<double>(task.q.shape()[task.q.rank() - 2]);
  return threads_for_terms((queries + 8) * static_cast<double>(task.k.size() + task.v.size()));
}

}  // namespace samebits::kernels
