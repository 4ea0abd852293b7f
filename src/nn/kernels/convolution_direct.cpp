// A convolution as a matrix product that reads the rows of its second factor from a padded tile,
// where they overlap, so that no columns are built.

#include "nn/kernels/cut.hpp"
#include "nn/kernels/padded_tile.hpp"

namespace samebits::kernels {
namespace {

/// A chain may begin and end in the middle of a channel.
std::int64_t channels_of_chain(const ConvolutionTask& task, const PaddedTiling& tiling) {
  return std::min(task.fine_per_group(), SB_CHAIN / tiling.taps() + 2);
}

template <class Real>
class DirectWorker {
 public:
  DirectWorker(const ConvolutionTask& task, const Toolkit<Real>& kit, const PaddedTiling& tiling,
               std::int64_t filters, const std::optional<View>& bias)
      : task_(task),
        kit_(kit),
        bias_(bias),
        taps_(tiling.taps()),
        tile_(task, kit, tiling, channels_of_chain(task, tiling)),
        totals_(filters, tiling.height * tiling.pitch) {}

  void run(std::int64_t sample, std::int64_t group, std::int64_t tile, Stretch filters) {
    tile_.choose(tile);
    const Strides& steps = task_.filters.strides();
    const Real* weights = task_.filters.data<Real>() + group * steps[0] + filters.first * steps[1];
    for (std::int64_t k = 0; k < task_.depth(); k += SB_CHAIN) {
      const std::int64_t length = std::min<std::int64_t>(SB_CHAIN, task_.depth() - k);
      for (std::int64_t slot = 0; slot * taps_ < k % taps_ + length; ++slot)
        tile_.load(sample, group * task_.fine_per_group() + k / taps_ + slot, slot);
      kit_.product.multiply_block({weights + k, steps[1], tile_.data(), 0, kit_.product.columns,
                                   filters.count, tile_.results(), length, totals_.row(0),
                                   totals_.pitch(), k == 0, tile_.offsets() + k % taps_});
    }
    for (std::int64_t row = 0; row < filters.count; ++row) {
      const std::int64_t channel = group * task_.coarse_per_group() + filters.first + row;
      tile_.store(sample, channel, totals_.row(row), bias_of<Real>(bias_, channel));
    }
  }

 private:
  const ConvolutionTask& task_;
  const Toolkit<Real>& kit_;
  const std::optional<View>& bias_;
  std::int64_t taps_;
  PaddedTile<Real> tile_;
  Sheet<Real> totals_;
};

template <class Real>
void convolve_directly_in(const ConvolutionTask& task, const PaddedTiling& tiling,
                          const std::optional<View>& bias) {
  // The weights of a chain and the totals of so many filters stay in the second cache.
  constexpr std::int64_t kMostFilters = 132;
  const Toolkit<Real> kit(isa_of(task.device));
  const int threads = threads_for_terms(task.terms());
  const std::int64_t tiles = task.fine.shape()[0] * task.groups() * tiling.tiles();
  Cut filters(task.coarse_per_group(), kMostFilters, kit.product.rows);
  filters.share(threads, tiles, kit.product.rows);
  run_workers<DirectWorker<Real>>(
      tiles * filters.pieces(), threads,
      [&](DirectWorker<Real>& worker, std::int64_t i) {
        const std::int64_t tile = i / filters.pieces();
        const std::int64_t image = tile / tiling.tiles();
        worker.run(image / task.groups(), image % task.groups(), tile % tiling.tiles(),
                   filters[i % filters.pieces()]);
      },
      task, kit, tiling, filters.piece, bias);
}

/// The costs are those of one channel of a tile, in multiply-adds.
bool beats_columns(const ConvolutionTask& task, const PaddedTiling& tiling) {
  constexpr double kCopy = 12;
  const auto taps = static_cast<double>(tiling.taps());
  const auto filters = static_cast<double>(task.coarse_per_group());
  const auto useful = static_cast<double>(tiling.height * tiling.width);
  const auto worked = static_cast<double>(round_up(tiling.height * tiling.pitch, 16));
  return taps * filters * worked + 2 * kCopy * tiling.padded() < taps * (filters + kCopy) * useful;
}

}  // namespace

bool convolve_directly(const ConvolutionTask& task, const std::optional<View>& bias) {
  constexpr std::int64_t kElements = 512;
  // Small groups are better bundled.
  constexpr std::int64_t kFewestFilters = 8;
  if (task.filters.strides()[2] != 1 || task.coarse_per_group() < kFewestFilters) return false;
  const PaddedTiling tiling(task, kElements);
  const auto channels = static_cast<double>(channels_of_chain(task, tiling));
  if (channels * tiling.padded() > kMostPadded || !beats_columns(task, tiling)) return false;
  task.fine.dtype() == DType::float64 ? convolve_directly_in<double>(task, tiling, bias)
                                      : convolve_directly_in<float>(task, tiling, bias);
  return true;
}

}  // namespace samebits::kernels
