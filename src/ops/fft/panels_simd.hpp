#pragma once

// Moves between lines and tiles.

#include <cstring>

#include "ops/fft/slots_simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {

template <class Real>
class Mover {
 public:
  static void load(const fft::Panel<Real>& from, const std::int32_t* slots, Real* tile) {
    const Mover mover(from);
    const V zero = hn::Zero(typename S::D());
    const auto slot = [&](std::int64_t point) { return tile + slots[point] * S::kSize; };
    const std::int64_t lead = mover.leading_part_;
    const std::int64_t other = S::kWidth - lead;
    if (mover.across_ && mover.parts_ == 2) {
      for (std::int64_t p = 0; p < mover.whole_; ++p) {
        mover.prefetch(p);
        const Slot z = S::read_interleaved(mover.at(0, p));
        S::put(z.re, slot(p) + lead);
        S::put(z.im, slot(p) + other);
      }
    } else if (mover.across_) {
      for (std::int64_t p = 0; p < mover.whole_; ++p)
        S::put(S::get(mover.at(0, p)), slot(p) + lead);
    } else if (!mover.along_) {
      for (std::int64_t p = 0; p < mover.whole_; ++p) {
        Real* to = slot(p);
        for (int lane = 0; lane < S::kWidth; ++lane) to[lead + lane] = *mover.at(lane, p);
        for (int lane = 0; mover.parts_ == 2 && lane < S::kWidth; ++lane)
          to[other + lane] = mover.at(lane, p)[1];
      }
    } else {
      for (std::int64_t next = 0; next < mover.whole_; next += S::kWidth >> (mover.parts_ - 1)) {
        const std::int64_t p = mover.square_at(next);
        V square[S::kWidth];
        SB_UNROLLED
        for (int i = 0; i < S::kWidth; ++i) square[i] = S::get(mover.at(i, p));
        S::transpose(square);
        SB_UNROLLED
        for (int i = 0; i < S::kWidth; ++i)
          S::put(square[i], mover.parts_ == 2 ? slot(p + i / 2) + (i % 2 == 0 ? lead : other)
                                              : slot(p + i) + lead);
      }
    }
    for (std::int64_t p = 0; mover.parts_ == 1 && p < mover.whole_; ++p)
      S::put(zero, slot(p) + other);
    for (std::int64_t p = mover.whole_; p < mover.touched_; ++p) {
      for (int lane = 0; lane < S::kWidth; ++lane) {
        const auto z = sb_read_point(mover.line(lane), from.lines, mover.index(lane, p));
        slot(p)[lane] = z.re;
        slot(p)[lane + S::kWidth] = z.im;
      }
    }
    for (std::int64_t p = mover.touched_; p < from.points; ++p) S::write({zero, zero}, slot(p));
  }

  static void store(const Real* tile, Real scale, const fft::Panel<Real>& to) {
    const Mover mover(to);
    const V scales = hn::Set(typename S::D(), scale);
    const Real* lead = tile + mover.leading_part_;
    const Real* other = tile + S::kWidth - mover.leading_part_;
    if (mover.across_ && mover.parts_ == 2) {
      for (std::int64_t p = 0; p < mover.whole_; ++p) {
        mover.prefetch(p);
        S::write_interleaved({S::finished(S::get(lead + p * S::kSize), scales),
                              S::finished(S::get(other + p * S::kSize), scales)},
                             mover.at(0, p));
      }
    } else if (mover.across_) {
      for (std::int64_t p = 0; p < mover.whole_; ++p)
        S::put(S::finished(S::get(lead + p * S::kSize), scales), mover.at(0, p));
    } else if (!mover.along_) {
      for (std::int64_t p = 0; p < mover.whole_; ++p) {
        Real parts[S::kSize];
        S::write_interleaved({S::finished(S::get(lead + p * S::kSize), scales),
                              S::finished(S::get(other + p * S::kSize), scales)},
                             parts);
        for (int lane = 0; lane < S::kWidth; ++lane) {
          mover.parts_ == 2 ? std::memcpy(mover.at(lane, p), parts + 2 * lane, 2 * sizeof(Real))
                            : std::memcpy(mover.at(lane, p), parts + 2 * lane, sizeof(Real));
        }
      }
    } else {
      for (std::int64_t next = 0; next < mover.whole_; next += S::kWidth >> (mover.parts_ - 1)) {
        const std::int64_t p = mover.square_at(next);
        V square[S::kWidth];
        SB_UNROLLED
        for (int i = 0; i < S::kWidth; ++i) {
          const Real* part = mover.parts_ == 2
                                 ? (i % 2 == 0 ? lead : other) + (p + i / 2) * S::kSize
                                 : lead + (p + i) * S::kSize;
          square[i] = S::finished(S::get(part), scales);
        }
        S::transpose(square);
        SB_UNROLLED
        for (int i = 0; i < S::kWidth; ++i) S::put(square[i], mover.at(i, p));
      }
    }
    for (std::int64_t p = mover.whole_; p < mover.touched_; ++p) {
      const Real* slot = tile + p * S::kSize;
      for (int lane = 0; lane < S::kWidth; ++lane) {
        sb_write_point(mover.line(lane), to.lines, mover.index(lane, p),
                       sb_parts(slot[lane], slot[lane + S::kWidth]), scale);
      }
    }
  }

  static void transpose(const Real* from, const std::int32_t* slots, Real* to) {
    for (std::int64_t part = 0; part < S::kSize; part += S::kWidth) {
      V square[S::kWidth];
      SB_UNROLLED
      for (int i = 0; i < S::kWidth; ++i) square[i] = S::get(from + i * S::kSize + part);
      S::transpose(square);
      SB_UNROLLED
      for (int i = 0; i < S::kWidth; ++i) S::put(square[i], to + slots[i] * S::kSize + part);
    }
  }

 private:
  using S = Slots<Real>;
  using V = typename S::V;
  using Slot = typename S::Slot;

  HWY_INLINE explicit Mover(const fft::Panel<Real>& panel)
      : panel_(panel), stride_(panel.per_point * panel.lines->step) {
    const SbLines& lines = *panel.lines;
    parts_ = lines.re_length > 0 && lines.im_length > 0 ? 2 : 1;
    const bool imaginary_leads = parts_ == 2 ? lines.im < lines.re : lines.im_length > 0;
    leading_part_ = imaginary_leads ? S::kWidth : 0;
    offset_ = imaginary_leads ? lines.im : lines.re;
    first_ = panel.starts[0] + offset_;
    across_ = true;
    for (int lane = 1; lane < S::kWidth; ++lane)
      across_ = across_ && panel.starts[lane] - panel.starts[0] == lane * parts_;

    const std::int64_t longest = std::max(lines.re_length, lines.im_length);
    const std::int64_t shortest =
        parts_ == 2 ? std::min(lines.re_length, lines.im_length) : longest;
    touched_ = points_before(longest);
    whole_ = points_before(shortest - (S::kWidth - 1) * panel.per_lane);
    along_ = stride_ == parts_ && whole_ * parts_ >= S::kWidth;
    if (parts_ == 2 && std::abs(lines.re - lines.im) != 1) whole_ = 0;
  }

  [[nodiscard]] HWY_INLINE std::int64_t points_before(std::int64_t end) const {
    if (end > index(0, panel_.points - 1)) return panel_.points;
    return end <= panel_.first ? 0 : (end - panel_.first - 1) / panel_.per_point + 1;
  }

  [[nodiscard]] HWY_INLINE std::int64_t index(int lane, std::int64_t point) const {
    return panel_.first + point * panel_.per_point + lane * panel_.per_lane;
  }

  [[nodiscard]] HWY_INLINE Real* line(int lane) const {
    return panel_.starts[lane] - index(lane, 0) * panel_.lines->step;
  }

  [[nodiscard]] HWY_INLINE Real* at(int lane, std::int64_t point) const {
    return (lane == 0 ? first_ : panel_.starts[lane] + offset_) + point * stride_;
  }

  /// The last square overlaps the one before.
  [[nodiscard]] HWY_INLINE std::int64_t square_at(std::int64_t point) const {
    return std::min(point, whole_ - (S::kWidth >> (parts_ - 1)));
  }

  /// Prefetches the next line where this one is short, and otherwise the next tile. The extra bytes
  /// reach the end of a slot that straddles cache lines.
  HWY_INLINE void prefetch(std::int64_t point) const {
    const std::int64_t ahead = std::abs(stride_) <= 128 ? panel_.points * stride_ : S::kSize;
    S::prefetch(at(0, point), ahead * std::int64_t{sizeof(Real)} + 48);
  }

  const fft::Panel<Real>& panel_;
  std::int64_t stride_;
  /// How many parts a point has in memory; where in a slot the first goes; and where in a line it
  /// is.
  std::int64_t parts_, leading_part_, offset_;
  Real* first_;
  /// Whether the lanes lie side by side, and whether a vector's worth of each line's points do.
  bool across_, along_;
  /// Points before `whole_` have all their parts, and those from `touched_` on lie past the lines'
  /// ends.
  std::int64_t whole_, touched_;
};

}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
