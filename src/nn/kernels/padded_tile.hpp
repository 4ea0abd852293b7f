#pragma once

// A padded copy of a tile of the input, from which a convolution reads its taps in place. With a
// stride, the copy has a plane for each phase, in which every tap reads consecutive elements. The
// results lie as a plane does, with waste at the end of each line.

#include "nn/kernels/columns.hpp"
#include "nn/kernels/cut.hpp"

namespace samebits::kernels {

/// The most elements that a thread holds in padded copies.
inline constexpr double kMostPadded = 1 << 18;

struct PaddedTiling {
  std::array<SlidingAxis, 3> axes;
  /// Of a tile's results, and of a plane.
  std::int64_t width, height, pitch, lines;

  /// A tile has about so many results.
  PaddedTiling(const ConvolutionTask& task, std::int64_t elements)
      : axes(sliding_axes(task.fine, task.coarse, &task.sliding)) {
    const auto halo = [](const SlidingAxis& axis) {
      return (axis.kernel - 1) * axis.dilation / axis.stride;
    };
    width = Cut(axes[2].windows, axes[1].kernel == 1 ? elements : 256).piece;
    pitch = width + halo(axes[2]);
    height = Cut(axes[1].windows, std::max<std::int64_t>(elements / pitch, 1)).piece;
    lines = height + halo(axes[1]);
  }

  [[nodiscard]] double planes() const {
    return static_cast<double>(axes[0].kernel) * static_cast<double>(axes[1].stride) *
           static_cast<double>(axes[2].stride);
  }

  /// The elements of one channel's copy.
  [[nodiscard]] double padded() const {
    return planes() * static_cast<double>(lines) * static_cast<double>(pitch);
  }

  [[nodiscard]] std::int64_t taps() const { return taps_of(axes); }
  [[nodiscard]] std::int64_t down() const { return ceil_div(axes[1].windows, height); }
  [[nodiscard]] std::int64_t across() const { return ceil_div(axes[2].windows, width); }
  [[nodiscard]] std::int64_t tiles() const { return axes[0].windows * down() * across(); }
};

template <class Real>
class PaddedTile {
 public:
  /// It has slots for so many channels.
  PaddedTile(const ConvolutionTask& task, const Toolkit<Real>& kit, const PaddedTiling& tiling,
             std::int64_t slots)
      : task_(task),
        kit_(kit),
        tiling_(tiling),
        plane_(tiling.lines * tiling.pitch),
        slot_(static_cast<std::int64_t>(tiling.padded())),
        padded_(slots * slot_ + tiling.pitch + kTapSlack) {
    const auto& [outer, middle, inner] = tiling.axes;
    for (std::int64_t term = 0; term < slots * tiling.taps(); ++term) {
      const std::int64_t tap = term % tiling.taps();
      const std::int64_t down = tap / inner.kernel % middle.kernel * middle.dilation;
      const std::int64_t across = tap % inner.kernel * inner.dilation;
      const std::int64_t plane =
          (tap / inner.kernel / middle.kernel * middle.stride + down % middle.stride) *
              inner.stride +
          across % inner.stride;
      offsets_.push_back(term / tiling.taps() * slot_ + plane * plane_ +
                         down / middle.stride * tiling.pitch + across / inner.stride);
    }
  }

  [[nodiscard]] const Real* data() const { return padded_.data(); }
  /// Where each tap of each slot has its element for the first result.
  [[nodiscard]] const std::int64_t* offsets() const { return offsets_.data(); }
  /// From the first result to the last, with the waste between.
  [[nodiscard]] std::int64_t results() const {
    return (rows_.size - 1) * tiling_.pitch + columns_.size;
  }

  void choose(std::int64_t tile) {
    if (std::exchange(tile_, tile) == tile) return;
    const std::int64_t left = tile % tiling_.across() * tiling_.width;
    const std::int64_t top = tile / tiling_.across() % tiling_.down() * tiling_.height;
    const std::int64_t slab = tile / tiling_.across() / tiling_.down();
    const auto out = sliding_axes(task_.coarse, task_.coarse, nullptr);
    rows_ = {std::min(tiling_.height, out[1].windows - top), out[1].elements.stride};
    columns_ = {std::min(tiling_.width, out[2].windows - left), out[2].elements.stride};
    corner_ = slab * out[0].elements.stride + top * rows_.stride + left * columns_.stride;
    plan_copies(slab, top, left);
  }

  void load(std::int64_t sample, std::int64_t channel, std::int64_t slot) {
    for (auto [offset, copy] : copies_) {
      copy.array = place(task_.fine, sample, channel, offset);
      copy.packed += slot * slot_;
      kit_.load(copy);
    }
  }

  void store(std::int64_t sample, std::int64_t channel, Real* results, Real bias) const {
    kit_.store({place(task_.coarse, sample, channel, corner_), task_.coarse.dtype(), rows_,
                columns_, results, tiling_.pitch},
               bias);
  }

 private:
  static std::byte* place(const View& x, std::int64_t sample, std::int64_t channel,
                          std::int64_t offset) {
    offset += sample * x.strides()[0] + channel * x.strides()[1];
    return const_cast<std::byte*>(x.bytes()) + offset * size_of(x.dtype());
  }

  void plan_copies(std::int64_t slab, std::int64_t top, std::int64_t left) {
    const auto& [outer, middle, inner] = tiling_.axes;
    std::ranges::fill(padded_, 0);
    copies_.clear();
    for (std::int64_t plane = 0; plane < static_cast<std::int64_t>(tiling_.planes()); ++plane) {
      const std::int64_t layer = outer.element_at(slab, plane / inner.stride / middle.stride);
      const std::int64_t line = middle.element_at(top, 0) + plane / inner.stride % middle.stride;
      const std::int64_t first = inner.element_at(left, 0) + plane % inner.stride;
      const auto [above, below] = middle.inside(line, tiling_.lines);
      const auto [begin, end] = inner.inside(first, tiling_.pitch);
      if (layer < 0 || layer >= outer.elements.size || above == below || begin == end) continue;
      copies_.push_back({layer * outer.elements.stride +
                             (line + above * middle.stride) * middle.elements.stride +
                             (first + begin * inner.stride) * inner.elements.stride,
                         {nullptr,
                          task_.fine.dtype(),
                          {below - above, middle.stride * middle.elements.stride},
                          {end - begin, inner.stride * inner.elements.stride},
                          &padded_[plane * plane_ + above * tiling_.pitch + begin],
                          tiling_.pitch}});
    }
  }

  const ConvolutionTask& task_;
  const Toolkit<Real>& kit_;
  const PaddedTiling& tiling_;
  std::int64_t plane_;
  std::int64_t slot_;
  std::vector<Real> padded_;
  std::vector<std::int64_t> offsets_;
  std::int64_t tile_ = -1;
  /// Of the tile's results in a channel.
  Extent rows_ = {};
  Extent columns_ = {};
  std::int64_t corner_ = 0;
  /// Into each plane of the first slot, from an offset in a channel.
  std::vector<std::pair<std::int64_t, RowTransfer<Real>>> copies_;
};

}  // namespace samebits::kernels
