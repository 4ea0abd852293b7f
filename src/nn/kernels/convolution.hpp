#pragma once

// Convolution on the CPU, a tile of its columns at a time. Its definition is in nn/convolution.cpp.

#include "nn/windows.hpp"

namespace samebits::kernels {

/// Both arrays are [sample, channel, ...], and no array of a call is empty. The filters are
/// [group, coarse channel, fine channel and kernel].
struct ConvolutionTask {
  View fine;
  View coarse;
  View filters;
  const layers::Sliding& sliding;
  Device device;

  [[nodiscard]] std::int64_t groups() const { return filters.shape()[0]; }
  [[nodiscard]] std::int64_t coarse_per_group() const { return filters.shape()[1]; }
  [[nodiscard]] std::int64_t fine_per_group() const { return fine.shape()[1] / groups(); }
  [[nodiscard]] std::int64_t depth() const { return filters.shape()[2]; }
  /// The places of the coarse grid, in all the samples.
  [[nodiscard]] std::int64_t places() const { return coarse.size() / coarse.shape()[1]; }
  [[nodiscard]] double terms() const {
    return static_cast<double>(coarse.size()) * static_cast<double>(depth());
  }
};

/// Writes `coarse`. The filters and the bias have the working type.
void convolve(const ConvolutionTask& task, const std::optional<View>& bias);

/// As `convolve`, with no columns. Each returns false, having done nothing, where it is not faster.
bool convolve_depthwise(const ConvolutionTask& task, const std::optional<View>& bias);
bool convolve_directly(const ConvolutionTask& task, const std::optional<View>& bias);

/// Adds to `fine`, which has the working type as the filters do.
void convolve_transposed(const ConvolutionTask& task);

/// Writes `filters`.
void filter_gradient(const ConvolutionTask& task);

}  // namespace samebits::kernels
