// The sums over the values of two arrays: in vectors of doubles where those are good enough.

#include "judge/diff/comparison.hpp"

namespace samebits::judging {
namespace {

/// Whether a block of `type` was finite, fitted doubles, and kept its squares in their range.
bool is_sound(DType type, double first, double squares, const void* doubles) {
  if (!std::isfinite(squares)) return false;
  if (size_of(part_dtype(type)) < 8) return true;
  if (!is_floating(type)) return std::abs(first) + std::sqrt(squares) < 0x1p52;
  if (squares > 0x1p1000) return false;
  // No other double is so near a first one of this size that their distance's square underflows.
  if (squares > 0x1p-900 || std::abs(first) > 0x1p-400) return true;
  std::uint64_t magnitudes = 0;
  for (int i = 0; i < kScreenBlock; ++i) magnitudes |= load_as<std::uint64_t>(doubles, i) << 1;
  return magnitudes == 0;
}

/// One part of a stretch of a packed array, as packed doubles.
Tensor part_in_doubles(const Tensor& x, std::int64_t first, std::int64_t count, int part) {
  static constexpr double kZero = 0;
  const int parts = parts_of(x.dtype());
  if (part >= parts) return packed(View({.base = &kZero}, DType::float64, {count}, {0}));
  const DType type = part_dtype(x.dtype());
  const View values({.base = x.bytes() + (first * parts + part) * size_of(type)}, type, {count},
                    {parts});
  return type == DType::float64 ? packed(values) : packed(astype(values, DType::float64));
}

using Block = std::array<double, kScreenBlock>;

/// Copies the pairs in which both are finite, and gives their number. The first pair fills the
/// rest, where it adds nothing to shifted sums.
int keep_finite(const void* a, const void* b, Block& x, Block& y) {
  int count = 0;
  for (int i = 0; i < kScreenBlock; ++i) {
    const auto next_x = load_as<double>(a, i);
    const auto next_y = load_as<double>(b, i);
    x[count] = next_x;
    y[count] = next_y;
    count += std::isfinite(next_x) && std::isfinite(next_y) ? 1 : 0;
  }
  std::fill(x.begin() + count, x.end(), count == 0 ? 0 : double{x[0]});
  std::fill(y.begin() + count, y.end(), count == 0 ? 0 : double{y[0]});
  return count;
}

}  // namespace

void Comparison::sum_closely(std::int64_t begin, std::int64_t end, DiffTally& tally) const {
  for (std::int64_t first = begin; first < end; first += kScreenBlock) {
    std::array<ShiftedSums<Wide>, 2> sums;
    for (std::int64_t i = first; i < std::min(first + kScreenBlock, end); ++i) {
      std::array<std::pair<Wide, Wide>, 2> pairs;
      bool has_finite_gap = true;
      for (int part = 0; part < parts_; ++part) {
        auto& [x, y] = pairs[part] = values(i, part);
        if (are_apart(x, y)) {
          has_finite_gap = has_finite_gap && std::isfinite(x - y);
        } else {
          // Values that agree at a printed precision count as equal here too.
          x = y = options_.printed_a ? y : x;
        }
      }
      for (int part = 0; has_finite_gap && part < parts_; ++part) {
        if (const auto [x, y] = pairs[part]; std::isfinite(x)) sums[part].add(x, y);
      }
    }
    for (int part = 0; part < parts_; ++part)
      tally.moments[part].merge(PairMoments::of(sums[part]));
  }
}

void Comparison::sum_widened(std::int64_t begin, std::int64_t end, DiffTally& tally) const {
  std::vector<std::pair<Tensor, Tensor>> doubles;
  Block finite_x;
  Block finite_y;
  doubles.reserve(parts_);
  for (int part = 0; part < parts_; ++part)
    doubles.emplace_back(part_in_doubles(a_, begin, end - begin, part),
                         part_in_doubles(b_, begin, end - begin, part));
  for (std::int64_t first = begin; first < end; first += kScreenBlock) {
    std::array<ShiftedSums<double>, 2> sums;
    bool sound = true;
    for (int part = 0; part < parts_; ++part) {
      const void* x = doubles[part].first.bytes() + (first - begin) * sizeof(double);
      const void* y = doubles[part].second.bytes() + (first - begin) * sizeof(double);
      kernels_.sum_doubles(x, y, &sums[part]);
      // Masked scores have infinities in every block, and would be slow to sum closely.
      if (parts_ == 1 && !std::isfinite(sums[part].xx + sums[part].yy)) {
        const int count = keep_finite(x, y, finite_x, finite_y);
        x = finite_x.data();
        y = finite_y.data();
        kernels_.sum_doubles(x, y, &sums[part]);
        sums[part].count = count;
      }
      sound = sound && is_sound(a_.dtype(), sums[part].first_x, sums[part].xx, x) &&
              is_sound(b_.dtype(), sums[part].first_y, sums[part].yy, y);
    }
    if (!sound) sum_closely(first, first + kScreenBlock, tally);
    for (int part = 0; sound && part < parts_; ++part)
      tally.moments[part].merge(PairMoments::of(sums[part]));
  }
}

void Comparison::sum(std::int64_t begin, std::int64_t end, DiffTally& tally) const {
  const std::int64_t blocks_end = is_printed() ? begin : end - (end - begin) % kScreenBlock;
  if (screens()) {
    const DType type = a_.dtype();
    for (std::int64_t first = begin; first < blocks_end; first += kScreenBlock) {
      const std::byte* x = a_.bytes() + first * size_of(type);
      const std::byte* y = b_.bytes() + first * size_of(type);
      ShiftedSums<double> sums;
      kernels_.sum(x, y, &sums);
      if (is_sound(type, sums.first_x, sums.xx, x) && is_sound(type, sums.first_y, sums.yy, y)) {
        tally.moments[0].merge(PairMoments::of(sums));
      } else {
        sum_widened(first, first + kScreenBlock, tally);
      }
    }
  } else {
    // The doubles of so many elements stay in the cache.
    constexpr std::int64_t kStretch = std::int64_t{16} * kScreenBlock;
    for (std::int64_t first = begin; first < blocks_end; first += kStretch)
      sum_widened(first, std::min(first + kStretch, blocks_end), tally);
  }
  sum_closely(blocks_end, end, tally);
}

}  // namespace samebits::judging
