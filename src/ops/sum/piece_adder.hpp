#pragma once

#include <algorithm>
#include <array>

#include "ops/sum/summer.hpp"

namespace samebits {

/// Adds a piece of a reduction to its rows' balls, by the kernel that suits its layout.
class PieceAdder {
 public:
  using Sums = std::array<Balls, SB_MOST_BALLS>;

  /// With `lossless`, the balls are of use only if they have no error.
  PieceAdder(const SbReduction& reduction, const Terms& terms, const Summer& summer, bool lossless)
      : reduction_(reduction),
        x_(terms.x),
        y_(terms.y),
        summer_(summer),
        lossless_(lossless),
        halves_(reads_halves()),
        main_(adders(is_linear(reduction_)    ? Summand::plain
                     : has_factor(reduction_) ? Summand::product
                                              : Summand::square)),
        plain_(adders(Summand::plain)),
        by_columns_(prefers_columns(x_.rows, shortest_run(), kFewestColumns)),
        y_across_(y_.rows.kept[closest_kept_loop(x_.rows)].stride),
        is_small_(x_.rows.count * x_.rows.length <= kCachedBytes / reduction_.input.bytes) {}

  /// How many balls a row has.
  [[nodiscard]] int sums() const {
    return has_factor(reduction_) ? reduction_.parts : 1 + sb_plain_sums(&reduction_);
  }

  [[nodiscard]] std::int64_t tile_width() const {
    // Balls are settled eight at a time.
    if (!by_columns_)
      return std::min(kMostBalls, std::max<std::int64_t>(round_up((1 << 14) / x_.rows.length, 8),
                                                         interleaved() ? 16 : 0));
    // Lines that must be prepared should be many enough to outweigh merging their balls.
    const std::int64_t across = x_.rows.kept[closest_kept_loop(x_.rows)].stride;
    return summer_.in_place(across) ? 4096 / size_of(summer_.work()) : across == 1 ? 256 : 128;
  }

  void add_piece(const Piece& piece, const Sums& sums, SumScratch& scratch) const {
    if (by_columns_) return add_columns(piece, sums, scratch);
    const std::int64_t length = piece.end - piece.begin;
    const std::int64_t width = piece.tile.across.size;
    const auto packs = [&](const TermArray& array, std::int64_t across) {
      return across == 1 && array.rows.reduced[0].stride == width;
    };
    if (width > 1 && width < kFewestColumns && length >= kFold * kFold && reduction_.parts == 1 &&
        x_.rows.reduced.size() == 1 && summer_.in_place(1) && packs(x_, piece.tile.across.stride) &&
        packs(y_, y_across_)) {
      return add_folded(piece, sums, scratch);
    }
    if (halves_ || (has_unit_steps() && summer_.in_place(1))) return add_in_place(piece, sums);
    add_runs(piece, sums, scratch);
  }

 private:
  static constexpr std::int64_t kFewestColumns = 16;
  static constexpr std::int64_t kFold = 16;
  static constexpr std::int64_t kCachedBytes = 12 << 20;

  [[nodiscard]] bool has_unit_steps() const {
    return reduction_.parts == 1 && x_.rows.reduced.size() == 1 && x_.rows.reduced[0].stride == 1 &&
           y_.rows.reduced[0].stride == 1;
  }

  /// Whether runs of 16-bit floats go to the kernels as they are.
  [[nodiscard]] bool reads_halves() const {
    return summer_.kernels().runs_of_halves != nullptr && summer_.work() == Work::float32 &&
           reduction_.input.bytes == 2 && has_unit_steps();
  }

  [[nodiscard]] Adders adders(Summand summand) const {
    Adders chosen = summer_.kernels().adders(summer_.work(), summand);
    if (halves_) chosen.runs = summer_.kernels().runs_of_halves(reduction_.input, summand);
    return chosen;
  }

  /// Plain float32 rows that lie end to end have a kernel of their own.
  [[nodiscard]] std::int64_t shortest_run() const {
    const bool packed = x_.rows.reduced.size() == 1 &&
                        summer_.in_place(x_.rows.reduced[0].stride) &&
                        x_.rows.kept[closest_kept_loop(x_.rows)].stride == x_.rows.length;
    return packed && is_linear(reduction_) && summer_.work() == Work::float32 ? 8 : 48;
  }

  /// Whether rows share cache lines, though too few of them for columns.
  [[nodiscard]] bool interleaved() const { return prefers_columns(x_.rows, 0, 2); }

  /// Feeds one part of a block to each sum that sb_estimate wants it in.
  void add(decltype(&Adders::runs) shape, Block block, int part, const Sums& sums,
           std::int64_t tile_row, bool fresh) const {
    block.is_small = is_small_;
    if (has_factor(reduction_)) return (main_.*shape)(block, sums[part].from(tile_row), fresh);
    (main_.*shape)(block, sums[0].from(tile_row), fresh && part == 0);
    if (reduction_.statistic >= SB_VAR)
      (plain_.*shape)(block, sums[1 + part].from(tile_row), fresh);
  }

  /// Where a piece starts in x and, for products, in y.
  [[nodiscard]] Block block_at(const Piece& piece, std::int64_t step) const {
    const auto element = [&](const TermArray& array) {
      return static_cast<const std::byte*>(array.base) +
             array.offset(piece.tile.row, step) * reduction_.input.bytes;
    };
    return {element(x_), 0, has_factor(reduction_) ? element(y_) : nullptr, 0, 0, 0};
  }

  /// A few columns that fill their lines: kFold lines count as one, which is wide enough for
  /// vectors.
  void add_folded(const Piece& piece, const Sums& sums, SumScratch& scratch) const {
    const std::int64_t width = piece.tile.across.size;
    const Sums wide = {scratch.balls(0).from(width), scratch.balls(1).from(width),
                       scratch.balls(2).from(width)};
    for (std::int64_t step = piece.begin; step < piece.end;) {
      const std::int64_t folded = std::min(kFold, piece.end - step);
      Block block = block_at(piece, step);
      block.lines = std::min(kMostLines, (piece.end - step) / folded);
      block.width = block.x_stride = block.y_stride = folded * width;
      add(&Adders::columns, block, 0, wide, 0, step == piece.begin);
      step += block.lines * folded;
    }
    for (int sum = 0; sum < this->sums(); ++sum) {
      for (std::int64_t tile_row = 0; tile_row < width; ++tile_row) {
        sums[sum].set(tile_row, wide[sum].get(tile_row));
        for (std::int64_t line = 1; line < kFold; ++line)
          summer_.merge(sums[sum], wide[sum].from(line * width), tile_row);
      }
    }
  }

  /// One call takes all rows of the tile.
  void add_in_place(const Piece& piece, const Sums& sums) const {
    for_each_long_run(piece.end - piece.begin, [&](std::int64_t done, std::int64_t width) {
      Block block = block_at(piece, piece.begin + done);
      block.x_stride = piece.tile.across.stride;
      block.y_stride = y_across_;
      block.lines = piece.tile.across.size;
      block.width = width;
      add(&Adders::runs, block, 0, sums, 0, done == 0);
    });
  }

  void add_columns(const Piece& piece, const Sums& sums, SumScratch& scratch) const {
    const Extent across = piece.tile.across;
    const bool in_place =
        summer_.in_place(across.stride) && (!has_factor(reduction_) || y_across_ == 1);
    // Shorter blocks are more often provably exact, and totals need every block to be.
    const std::int64_t most = lossless_ ? kMostLines / 4 : kMostLines;
    const std::int64_t longest =
        in_place ? most : std::min(most, SumScratch::kElements / across.size);
    for_each_run(x_.rows.reduced, piece.begin, piece.end, longest,
                 [&](std::int64_t step, std::int64_t offset, std::int64_t count) {
                   for (int part = 0; part < reduction_.parts; ++part) {
                     const Lines x =
                         summer_.read(x_.base, x_.origin + piece.tile.offset + offset + part,
                                      {count, x_.rows.reduced.back().stride}, across, scratch, 0);
                     const Lines y = !has_factor(reduction_)
                                         ? Lines{}
                                         : summer_.read(y_.base,
                                                        y_.offset(piece.tile.row, step) +
                                                            sb_partner(reduction_.statistic, part),
                                                        {count, y_.rows.reduced.back().stride},
                                                        {across.size, y_across_}, scratch, 1);
                     add(&Adders::columns,
                         {x.elements, x.stride, y.elements, y.stride, count, across.size}, part,
                         sums, 0, step == piece.begin);
                   }
                 });
  }

  void add_runs(const Piece& piece, const Sums& sums, SumScratch& scratch) const {
    const Extent across = piece.tile.across;
    const std::int64_t y_offset = y_.row_offset(piece.tile.row);
    for_each_block(x_.rows.reduced, piece.begin, piece.end, kLongestRun,
                   [&](std::int64_t begin, std::int64_t end) {
                     for (std::int64_t tile_row = 0; tile_row < across.size; ++tile_row) {
                       for (int part = 0; part < reduction_.parts; ++part) {
                         const void* x = summer_.read_run(
                             x_, x_.origin + piece.tile.offset + tile_row * across.stride + part,
                             begin, end, scratch, 0, summer_.work());
                         const void* y =
                             !has_factor(reduction_)
                                 ? nullptr
                                 : summer_.read_run(y_,
                                                    y_offset + tile_row * y_across_ +
                                                        sb_partner(reduction_.statistic, part),
                                                    begin, end, scratch, 1, summer_.work());
                         add(&Adders::runs, {x, 0, y, 0, 1, end - begin}, part, sums, tile_row,
                             begin == piece.begin);
                       }
                     }
                   });
  }

  const SbReduction& reduction_;
  const TermArray& x_;
  const TermArray& y_;
  const Summer& summer_;
  const bool lossless_;
  const bool halves_;
  const Adders main_;
  const Adders plain_;
  const bool by_columns_;
  const std::int64_t y_across_;
  const bool is_small_;
};

}  // namespace samebits
