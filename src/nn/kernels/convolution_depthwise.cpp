// Where a group has one channel, its columns would be used once, so the taps are added straight
// from a padded tile.

#include "nn/kernels/padded_tile.hpp"

namespace samebits::kernels {
namespace {

template <class Real>
class DepthwiseWorker {
 public:
  DepthwiseWorker(const ConvolutionTask& task, const Toolkit<Real>& kit, const PaddedTiling& tiling,
                  const std::optional<View>& bias)
      : task_(task),
        kit_(kit),
        bias_(bias),
        tile_(task, kit, tiling, 1),
        results_(tiling.height * tiling.pitch + kTapSlack),
        weights_(task.depth()) {}

  /// One tile of some channels, whose padding is the same.
  void run(std::int64_t sample, std::int64_t tile, std::int64_t first_channel, std::int64_t end) {
    tile_.choose(tile);
    const View& filters = task_.filters;
    for (std::int64_t group = first_channel; group < end; ++group) {
      tile_.load(sample, group, 0);
      for (std::int64_t filter = 0; filter < task_.coarse_per_group(); ++filter) {
        const Real* given =
            filters.data<Real>() + group * filters.strides()[0] + filter * filters.strides()[1];
        for (std::int64_t tap = 0; tap < task_.depth(); ++tap)
          weights_[tap] = given[tap * filters.strides()[2]];
        kit_.add_taps({tile_.data(), weights_.data(), tile_.offsets(), task_.depth(),
                       results_.data(), tile_.results()});
        const std::int64_t channel = group * task_.coarse_per_group() + filter;
        tile_.store(sample, channel, results_.data(), bias_of<Real>(bias_, channel));
      }
    }
  }

 private:
  const ConvolutionTask& task_;
  const Toolkit<Real>& kit_;
  const std::optional<View>& bias_;
  PaddedTile<Real> tile_;
  std::vector<Real> results_;
  std::vector<Real> weights_;
};

template <class Real>
void convolve_depthwise_in(const ConvolutionTask& task, const PaddedTiling& tiling,
                           const std::optional<View>& bias) {
  // With channels last, so many fill a cache line.
  constexpr std::int64_t kChannels = 16;
  const std::int64_t bundles = ceil_div(task.groups(), kChannels);
  run_workers<DepthwiseWorker<Real>>(
      task.fine.shape()[0] * bundles * tiling.tiles(), threads_for_terms(4 * task.terms()),
      [&](DepthwiseWorker<Real>& worker, std::int64_t i) {
        const std::int64_t first = i / tiling.tiles() % bundles * kChannels;
        worker.run(i / tiling.tiles() / bundles, i % tiling.tiles(), first,
                   std::min(first + kChannels, task.groups()));
      },
      task, Toolkit<Real>(isa_of(task.device)), tiling, bias);
}

}  // namespace

bool convolve_depthwise(const ConvolutionTask& task, const std::optional<View>& bias) {
  // More filters than these repay their columns.
  constexpr std::int64_t kMostFilters = 4;
  // A few planes of so many elements fit the first cache.
  constexpr std::int64_t kElements = 2048;
  if (task.fine_per_group() > 1 || task.coarse_per_group() > kMostFilters) return false;
  const PaddedTiling tiling(task, kElements);
  const auto columns = static_cast<double>(task.depth() * tiling.height * tiling.width);
  if (tiling.padded() > std::min(kMostPadded, 2 * columns)) return false;
  task.fine.dtype() == DType::float64 ? convolve_depthwise_in<double>(task, tiling, bias)
                                      : convolve_depthwise_in<float>(task, tiling, bias);
  return true;
}

}  // namespace samebits::kernels
