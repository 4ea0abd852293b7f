#pragma once

// im2col and col2im for a tile. A row is a channel and a tap of the kernel, and a column is a
// sample and a place of the coarse grid.

#include <array>

#include "nn/kernels/convolution.hpp"
#include "nn/kernels/toolkit.hpp"

namespace samebits::kernels {

/// An axis along which windows slide.
struct SlidingAxis {
  /// Of the array.
  Extent elements = {1, 0};
  std::int64_t windows = 1;
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  std::int64_t dilation = 1;

  [[nodiscard]] bool is_pointwise() const {
    return kernel == 1 && stride == 1 && padding == 0 && windows == elements.size;
  }

  [[nodiscard]] std::int64_t element_at(std::int64_t window, std::int64_t tap) const {
    return window * stride + tap * dilation - padding;
  }

  /// Of `count` elements that are `stride` apart, how many lie before the array, and before its
  /// end.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> inside(std::int64_t first,
                                                             std::int64_t count) const {
    const auto before = [&](std::int64_t limit) {
      const std::int64_t room = std::max<std::int64_t>(limit - first, 0);
      return std::min(count, stride == 1 ? room : ceil_div(room, stride));
    };
    return {before(0), before(elements.size)};
  }
};

/// Always three, with the missing ones in front.
inline std::array<SlidingAxis, 3> sliding_axes(const View& x, const View& coarse,
                                               const layers::Sliding* sliding) {
  std::array<SlidingAxis, 3> axes;
  for (int axis = 0; axis < x.rank() - 2; ++axis) {
    SlidingAxis& own = axes.at(5 - x.rank() + axis);
    own = {{x.shape()[2 + axis], x.strides()[2 + axis]}, coarse.shape()[2 + axis]};
    if (sliding == nullptr) continue;
    own.kernel = sliding->kernel[axis];
    own.stride = sliding->stride[axis];
    own.padding = sliding->padding[axis];
    own.dilation = sliding->dilation[axis];
  }
  return axes;
}

inline std::int64_t taps_of(const std::array<SlidingAxis, 3>& axes) {
  return axes[0].kernel * axes[1].kernel * axes[2].kernel;
}

template <class Real>
class Columns {
 public:
  /// Without `sliding`, each window is one element, and the rows are the channels.
  Columns(const View& x, const View& coarse, const layers::Sliding* sliding,
          const Toolkit<Real>& kit)
      : x_(x), kit_(kit), axes_(sliding_axes(x, coarse, sliding)) {
    for (int turn = 0; turn < 2; ++turn) {
      auto& [outer, middle, inner] = axes_;
      if (!middle.is_pointwise() || !inner.is_pointwise() ||
          (middle.windows > 1 && middle.elements.stride != inner.windows * inner.elements.stride))
        break;
      inner.elements.size = inner.windows *= middle.windows;
      middle = std::exchange(outer, {});
    }
  }

  [[nodiscard]] std::int64_t taps() const { return taps_of(axes_); }

  void choose_columns(std::int64_t first, std::int64_t count) {
    runs_.clear();
    for (std::int64_t column = 0; column < count; column += runs_.back().count) {
      Run& run = runs_.emplace_back();
      run.sample = first + column;
      for (int axis = 2; axis >= 0; --axis) {
        run.window.at(axis) = run.sample % axes_.at(axis).windows;
        run.sample /= axes_.at(axis).windows;
      }
      run.column = column;
      run.count = std::min(count - column, axes_[2].windows - run.window[2]);
    }
  }

  void read(std::int64_t first_row, std::int64_t rows, Real* tile, std::int64_t pitch) {
    for (std::int64_t tap = 0; tap < taps(); ++tap) {
      // Runs that lie alike in the array and the tile are copied as one, with the margins between.
      RowTransfer<Real> joined{};
      margins_.clear();
      for_each_piece(
          tap, first_row, rows, tile, pitch,
          [&](const RowTransfer<Real>& piece) {
            if (joined.array != nullptr && piece.columns.stride == 1 &&
                piece.array - joined.array == (piece.packed - joined.packed) * size_) {
              joined.columns.size = piece.packed - joined.packed + piece.columns.size;
            } else if (const auto whole = std::exchange(joined, piece); whole.array != nullptr) {
              kit_.load(whole);
            }
          },
          [&](const RowTransfer<Real>& margin) { margins_.push_back(margin); });
      if (joined.array != nullptr) kit_.load(joined);
      for (const RowTransfer<Real>& margin : margins_) {
        // A margin is mostly one element wide, which is not worth a call to memset.
        for (std::int64_t column = 0; column < margin.columns.size; ++column) {
          for (std::int64_t row = 0; row < margin.rows.size; ++row)
            margin.packed[row * margin.pitch + column] = 0;
        }
      }
    }
  }

  void write(std::int64_t row, Real* results, Real bias) const {
    for_each_piece(
        0, row, 1, results, 0, [&](const RowTransfer<Real>& piece) { kit_.store(piece, bias); },
        [](const RowTransfer<Real>& /*margin*/) {});
  }

  /// An element gets its terms in the order of the taps.
  void add(std::int64_t first_row, std::int64_t rows, Real* tile, std::int64_t pitch) const {
    for (std::int64_t tap = 0; tap < taps(); ++tap)
      for_each_piece(tap, first_row, rows, tile, pitch, kit_.add,
                     [](const RowTransfer<Real>& /*margin*/) {});
  }

 private:
  /// Columns that are neighbours along the last axis.
  struct Run {
    std::int64_t sample;
    std::array<std::int64_t, 3> window;
    std::int64_t column;
    std::int64_t count;
  };

  /// A piece is one run of one tap, for all the channels.
  template <class Inside, class Outside>
  void for_each_piece(std::int64_t tap, std::int64_t first_row, std::int64_t rows, Real* tile,
                      std::int64_t pitch, const Inside& inside, const Outside& outside) const {
    const auto& [outer, middle, inner] = axes_;
    const std::int64_t all = taps();

    const auto channels_before = [&](std::int64_t row) { return (row + all - 1 - tap) / all; };
    const std::int64_t channel = channels_before(first_row);
    const Extent channels{channels_before(first_row + rows) - channel, x_.strides()[1]};
    if (channels.size == 0) return;
    const std::array<std::int64_t, 3> taps_along = {
        tap / inner.kernel / middle.kernel, tap / inner.kernel % middle.kernel, tap % inner.kernel};
    Real* packed = tile + (channel * all + tap - first_row) * pitch;
    for (const Run& run : runs_) {
      const std::int64_t plane = outer.element_at(run.window[0], taps_along[0]);
      const std::int64_t line = middle.element_at(run.window[1], taps_along[1]);
      const std::int64_t first = inner.element_at(run.window[2], taps_along[2]);
      auto [begin, end] = inner.inside(first, run.count);
      if (plane < 0 || plane >= outer.elements.size || line < 0 || line >= middle.elements.size)
        begin = end = 0;
      const auto piece = [&](std::byte* array, std::int64_t from, std::int64_t to) {
        return RowTransfer<Real>{array,
                                 x_.dtype(),
                                 channels,
                                 {to - from, axes_[2].stride * axes_[2].elements.stride},
                                 packed + run.column + from,
                                 all * pitch};
      };
      if (begin > 0) outside(piece(nullptr, 0, begin));
      if (end < run.count) outside(piece(nullptr, end, run.count));
      if (begin == end) continue;
      const std::int64_t offset = run.sample * x_.strides()[0] + channel * channels.stride +
                                  plane * outer.elements.stride + line * middle.elements.stride +
                                  (first + begin * inner.stride) * inner.elements.stride;
      inside(piece(first_ + offset * size_, begin, end));
    }
  }

  const View& x_;
  const Toolkit<Real>& kit_;
  std::byte* first_ = MutableView(x_).mutable_bytes();
  int size_ = size_of(x_.dtype());
  std::array<SlidingAxis, 3> axes_;
  std::vector<Run> runs_;
  std::vector<RowTransfer<Real>> margins_;
};

template <class Real>
Real bias_of(const std::optional<View>& bias, std::int64_t channel) {
  // A total is never -0, so adding +0 changes none.
  return bias ? bias->data<Real>()[channel * bias->strides()[0]] : 0;
}

}  // namespace samebits::kernels
