// A convolution and its two gradients as matrix products, one factor of which is made a tile at a
// time.

#include "core/gather.hpp"
#include "nn/kernels/columns.hpp"
#include "nn/kernels/cut.hpp"

namespace samebits::kernels {
namespace {

/// A chain of so many columns stays in the second cache.
constexpr std::int64_t kTileColumns = 336;

/// A chain of so many rows stays in the second cache while the panels pass.
constexpr std::int64_t kRowsOfFilters = 96;
constexpr std::int64_t kTileRows = 576;

/// Small groups are bundled, so that each walk over the windows serves many channels. A tile of
/// several groups has all their rows.
struct ConvolutionTile {
  Stretch groups;
  Stretch rows;
  Stretch columns;
};

template <class Real>
class ConvolutionWorker {
 public:
  /// The totals have so many rows for each group of a bundle, and so many columns.
  ConvolutionWorker(const ConvolutionTask& task, const Toolkit<Real>& kit, std::int64_t bundle,
                    std::int64_t rows, std::int64_t columns)
      : task_(task),
        kit_(kit),
        fine_(task.fine, task.coarse, &task.sliding, kit),
        coarse_(task.coarse, task.coarse, nullptr, kit),
        totals_(bundle * rows, columns),
        bundle_(bundle),
        rows_(rows),
        columns_(columns) {}

  void to_coarse(const ConvolutionTile& tile, const std::optional<View>& bias) {
    choose_columns(tile.columns);
    multiply(tile, 1, fine_);
    for (std::int64_t row = 0; row < tile.groups.count * tile.rows.count; ++row) {
      const std::int64_t channel =
          tile.groups.first * task_.coarse_per_group() + tile.rows.first + row;
      coarse_.write(channel, totals_.row(row), bias_of<Real>(bias, channel));
    }
  }

  /// A later tap reaches an element from an earlier place, so the last columns come first.
  void to_fine(const ConvolutionTile& whole) {
    const auto [groups, rows, columns] = whole;
    for (std::int64_t left = (columns.count - 1) / columns_ * columns_; left >= 0;
         left -= columns_) {
      const Stretch some{columns.first + left, std::min(columns_, columns.count - left)};
      choose_columns(some);
      for (std::int64_t top = 0; top < rows.count; top += rows_) {
        const std::int64_t height = std::min(rows_, rows.count - top);
        multiply({groups, {rows.first + top, height}, some}, 2, coarse_);
        fine_.add(groups.first * task_.depth() + rows.first + top, groups.count * height,
                  totals_.row(0), totals_.pitch());
      }
    }
  }

  /// The totals hold the transpose of the filters' gradient.
  void to_filters(const ConvolutionTile& tile) {
    const auto [groups, rows, columns] = tile;
    if (!y_) {
      y_.emplace(bundle_ * columns_, SB_CHAIN);
      y_->clear(bundle_ * columns_);
      x_.emplace(bundle_ * std::min(rows_, kRowsOfFilters), SB_CHAIN);
      panels_ = allocate_host<Real>(round_up(columns_, kit_.product.columns) * SB_CHAIN);
    }
    for (std::int64_t first = 0; first < task_.places(); first += SB_CHAIN)
      add_to_filters(tile, {first, std::min<std::int64_t>(SB_CHAIN, task_.places() - first)});
    const View& out = task_.filters;
    const Strides& steps = out.strides();
    for (std::int64_t group = 0; group < groups.count; ++group) {
      const std::int64_t offset =
          (groups.first + group) * steps[0] + columns.first * steps[1] + rows.first * steps[2];
      kit_.store({MutableView(out).mutable_bytes() + offset * size_of(out.dtype()),
                  out.dtype(),
                  {rows.count, steps[2]},
                  {columns.count, steps[1]},
                  totals_.row(group * rows.count),
                  totals_.pitch()},
                 0);
    }
  }

 private:
  void choose_columns(Stretch places) {
    fine_.choose_columns(places.first, places.count);
    coarse_.choose_columns(places.first, places.count);
  }

  void add_to_filters(const ConvolutionTile& tile, Stretch places) {
    const auto [groups, rows, columns] = tile;
    const std::int64_t across = kit_.product.columns;
    choose_columns(places);
    coarse_.read(groups.first * task_.coarse_per_group() + columns.first,
                 groups.count * columns.count, y_->row(0), y_->pitch());
    for (std::int64_t top = 0; top < rows.count; top += kRowsOfFilters) {
      const std::int64_t height = std::min(kRowsOfFilters, rows.count - top);
      fine_.read(groups.first * task_.depth() + rows.first + top, groups.count * height, x_->row(0),
                 x_->pitch());
      for (std::int64_t group = 0; group < groups.count; ++group) {
        // One channel is a panel as it lies, in which the other lanes hold its later elements.
        Chain<Real> chain{x_->row(group * height),
                          x_->pitch(),
                          y_->row(group * columns.count),
                          1,
                          across * places.count,
                          height,
                          columns.count,
                          places.count,
                          totals_.row(group * height + top),
                          totals_.pitch(),
                          places.first == 0};
        if (columns.count > 1) {
          if (top == 0)
            kit_.product.pack_y(chain.y, {columns.count, y_->pitch()}, {places.count, 1},
                                panels_.get());
          chain.y = panels_.get();
          chain.y_row = across;
        }
        kit_.product.multiply_block(chain);
      }
    }
  }

  /// The filters, with the tile's rows along this axis of theirs, times the columns of `source`.
  void multiply(const ConvolutionTile& tile, int axis, Columns<Real>& source) {
    const auto [groups, rows, columns] = tile;
    const Strides& steps = task_.filters.strides();
    const Extent depth{task_.filters.shape()[3 - axis], steps[3 - axis]};
    const std::int64_t longest = std::min<std::int64_t>(SB_CHAIN, depth.size);
    if (!y_) {
      y_.emplace(bundle_ * longest, columns_);
      y_->clear(bundle_ * longest);
      if (depth.stride != 1 && depth.size > 1) x_.emplace(kRowsOfFilters, longest);
    }
    for (std::int64_t k = 0; k < depth.size; k += SB_CHAIN) {
      const std::int64_t length = std::min(longest, depth.size - k);
      source.read(groups.first * depth.size + k, groups.count * length, y_->row(0), y_->pitch());
      for (std::int64_t group = 0; group < groups.count; ++group) {
        const Real* filters = task_.filters.template data<Real>() +
                              (groups.first + group) * steps[0] + k * depth.stride;
        for (std::int64_t top = 0; top < rows.count; top += kRowsOfFilters) {
          add_chain({filters + (rows.first + top) * steps[axis], steps[axis],
                     y_->row(group * length), y_->pitch(), kit_.product.columns,
                     std::min(kRowsOfFilters, rows.count - top), columns.count, length,
                     totals_.row(group * rows.count + top), totals_.pitch(), k == 0},
                    depth.stride);
        }
      }
    }
  }

  /// The elements of a row of x are `step` apart.
  void add_chain(Chain<Real> chain, std::int64_t step) const {
    if (x_) {
      gather(reinterpret_cast<std::byte*>(x_->row(0)), reinterpret_cast<const std::byte*>(chain.x),
             sizeof(Real), {chain.rows, chain.x_row}, {chain.depth, step});
      chain.x = x_->row(0);
      chain.x_row = chain.depth;
    }
    kit_.product.multiply_block(chain);
  }

  const ConvolutionTask& task_;
  const Toolkit<Real>& kit_;
  Columns<Real> fine_;
  Columns<Real> coarse_;
  Sheet<Real> totals_;
  std::int64_t bundle_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::optional<Sheet<Real>> x_;
  std::optional<Sheet<Real>> y_;
  HostArray<Real> panels_;
};

/// The rows are cut finer, in such multiples, if the threads need it. A worker holds up to `held`
/// rows and columns at once.
template <class Real, class Visit>
void for_each_tile(const ConvolutionTask& task, const Toolkit<Real>& kit, Cut rows,
                   std::int64_t multiple, Cut columns, std::array<std::int64_t, 2> held,
                   const Visit& visit) {
  const int threads = threads_for_terms(task.terms() * (task.coarse_per_group() < 8 ? 8 : 1));
  Cut groups(
      task.groups(),
      std::max<std::int64_t>(kRowsOfFilters / std::max(task.depth(), task.coarse_per_group()), 1));
  groups.share(threads, rows.pieces() * columns.pieces());
  if (groups.piece == 1) rows.share(threads, groups.pieces() * columns.pieces(), multiple);
  const std::int64_t down = rows.pieces();
  const std::int64_t across = columns.pieces();
  const std::int64_t tiles = groups.pieces() * across * down;
  // Neighbouring tiles go to one thread, which then has the output's pages to itself.
  const std::int64_t per_task = std::max<std::int64_t>(tiles / (std::int64_t{16} * threads), 1);
  run_workers<ConvolutionWorker<Real>>(
      ceil_div(tiles, per_task), threads,
      [&](ConvolutionWorker<Real>& worker, std::int64_t number) {
        for (std::int64_t i = number * per_task; i < std::min((number + 1) * per_task, tiles); ++i)
          visit(worker, {groups[i / down / across], rows[i % down], columns[i / down % across]});
      },
      task, kit, groups.piece, std::min(rows.piece, held[0]), held[1]);
}

/// A shallow product has more room for columns, and more need of long runs.
std::int64_t columns_for(const ConvolutionTask& task) {
  const std::int64_t rows = (task.depth() + task.coarse_per_group()) * task.groups();
  return kTileColumns * std::clamp<std::int64_t>(SB_CHAIN / rows, 1, 4);
}

template <class Real>
void convolve_in(const ConvolutionTask& task, const std::optional<View>& bias) {
  const Toolkit<Real> kit(isa_of(task.device));
  const Cut rows(task.coarse_per_group(), kTileRows, kit.product.rows);
  const Cut columns(task.places(), columns_for(task), kit.product.columns);
  for_each_tile(task, kit, rows, kit.product.rows, columns, {kTileRows, columns.piece},
                [&](ConvolutionWorker<Real>& worker, const ConvolutionTile& tile) {
                  worker.to_coarse(tile, bias);
                });
}

/// Two tasks never reach one element, since each takes whole channels of whole samples.
template <class Real>
void convolve_transposed_in(const ConvolutionTask& task) {
  const Toolkit<Real> kit(isa_of(task.device));
  const std::int64_t taps = task.depth() / task.fine_per_group();
  const std::int64_t grid = task.places() / task.coarse.shape()[0];
  const Cut rows(task.depth(), std::max(kTileRows, taps), taps);
  const Cut samples(task.places(), std::max(4 * kTileColumns, grid), grid);
  const Cut columns(samples.piece, columns_for(task), kit.product.columns);
  for_each_tile(
      task, kit, rows, taps, samples, {2 * kTileRows, columns.piece},
      [](ConvolutionWorker<Real>& worker, const ConvolutionTile& tile) { worker.to_fine(tile); });
}

template <class Real>
void filter_gradient_in(const ConvolutionTask& task) {
  const Toolkit<Real> kit(isa_of(task.device));
  const Cut rows(task.depth(), kTileRows, kit.product.rows);
  const Cut columns(task.coarse_per_group(), SB_CHAIN);
  for_each_tile(task, kit, rows, kit.product.rows, columns, {kTileRows, columns.piece},
                [](ConvolutionWorker<Real>& worker, const ConvolutionTile& tile) {
                  worker.to_filters(tile);
                });
}

}  // namespace

void convolve(const ConvolutionTask& task, const std::optional<View>& bias) {
  task.fine.dtype() == DType::float64 ? convolve_in<double>(task, bias)
                                      : convolve_in<float>(task, bias);
}

void convolve_transposed(const ConvolutionTask& task) {
  task.fine.dtype() == DType::float64 ? convolve_transposed_in<double>(task)
                                      : convolve_transposed_in<float>(task);
}

void filter_gradient(const ConvolutionTask& task) {
  task.fine.dtype() == DType::float64 ? filter_gradient_in<double>(task)
                                      : filter_gradient_in<float>(task);
}

}  // namespace samebits::kernels
