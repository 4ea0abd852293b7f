#include "cpu/tiling.hpp"

#include <cstdlib>

#include "core/arithmetic.hpp"

namespace samebits {
namespace {

/// A broadcast loop says nothing of where the data lies, so it counts as far.
std::int64_t distance(const Extent& loop) {
  return loop.stride == 0 ? INT64_MAX : std::abs(loop.stride);
}

const Extent* closest(const Extents& loops) {
  return std::min_element(loops.begin(), loops.end(), [](const Extent& a, const Extent& b) {
    return distance(a) < distance(b);
  });
}

}  // namespace

int closest_kept_loop(const Rows& rows) {
  return static_cast<int>(closest(rows.kept) - rows.kept.begin());
}

bool prefers_columns(const Rows& rows, std::int64_t shortest_run, std::int64_t fewest_columns) {
  const Extent across = *closest(rows.kept);
  return across.size >= fewest_columns &&
         (distance(across) < distance(*closest(rows.reduced)) || rows.length < shortest_run);
}

Tiling::Tiling(const Rows& rows, std::int64_t width, int threads, bool may_slice)
    : length_(rows.length) {
  const int across = closest_kept_loop(rows);
  std::int64_t step = rows.count;
  for (int loop = 0; loop < rows.kept.size(); ++loop) {
    step /= rows.kept[loop].size;
    if (loop == across) {
      across_ = rows.kept[loop];
      row_step_ = step;
    } else {
      outer_offsets_.push_back(rows.kept[loop]);
      outer_rows_.push_back({rows.kept[loop].size, step});
    }
  }
  width_ = std::clamp<std::int64_t>(width, 1, across_.size);
  tiles_across_ = ceil_div(across_.size, width_);
  tiles_ = rows.count / across_.size * tiles_across_;

  // Several pieces a thread even out a worker that starts late.
  constexpr std::int64_t kPiecesPerThread = 8;
  const std::int64_t wanted =
      may_slice && threads > 1 && length_ > 0 ? ceil_div(threads * kPiecesPerThread, tiles_) : 1;
  slice_length_ =
      wanted == 1 ? std::max<std::int64_t>(length_, 1) : round_up(ceil_div(length_, wanted), 64);
  slices_ = wanted == 1 ? 1 : ceil_div(length_, slice_length_);
}

Piece Tiling::piece(std::int64_t index) const {
  const std::int64_t slice = index % slices_;
  const std::int64_t outer = index / slices_ / tiles_across_;
  const std::int64_t first = index / slices_ % tiles_across_ * width_;
  const std::int64_t begin = slice * slice_length_;
  return {.tile = {.offset = offset_at(outer_offsets_, outer) + first * across_.stride,
                   .across = {std::min(width_, across_.size - first), across_.stride},
                   .row = offset_at(outer_rows_, outer) + first * row_step_,
                   .row_step = row_step_},
          .slice = slice,
          .begin = begin,
          .end = begin + std::min(slice_length_, length_ - begin)};
}

// Rows along a leading axis share cache lines, so a line's worth is gathered together.
PackedTiles::PackedTiles(const View& x, const Rows& rows, int threads)
    : origin_(x.bytes()),
      size_(size_of(x.dtype())),
      threads_(threads),
      along_(rows.reduced.back()),
      tiling_(
          rows,
          std::max<std::int64_t>(along_.stride != 1 && prefers_columns(rows, 0) ? 64 / size_ : 1,
                                 4096 / along_.size),
          threads, false),
      gathered_(threads, tiling_.width() * along_.size * size_) {}

}  // namespace samebits
