#include <algorithm>

#include "ops/select/extreme_kernels.hpp"
#include "ops/sort/keys_simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

// No kernel reads outside its input. A last, partial vector overlaps the one before it, and an
// input shorter than one vector goes to the same kernel at half the width, down to 128 bits.
template <class D>
constexpr bool kCanHalve = kLanes<D> * sizeof(hn::TFromD<D>) > 16;

template <class Reader>
using Full = hn::ScalableTag<typename Reader::Key>;

template <class Reader, class D>
HWY_INLINE std::int64_t find_first(const VectorKeys<Reader, D>& keys_at, const void* elements,
                                   std::int64_t begin, std::int64_t count, hn::Vec<D> wanted) {
  for (std::int64_t next = begin; next < count; next += kLanes<D>) {
    const std::int64_t i = std::min(next, count - kLanes<D>);
    if (const std::uint64_t hits = bits_of(D(), hn::Eq(keys_at(elements, i), wanted)))
      return i + __builtin_ctzll(hits);
  }
  return -1;
}

template <class Reader, class D>
HWY_INLINE std::int64_t find_last(const VectorKeys<Reader, D>& keys_at, const void* elements,
                                  std::int64_t end, hn::Vec<D> wanted) {
  for (; end > 0; end -= kLanes<D>) {
    const std::int64_t i = std::max<std::int64_t>(end - kLanes<D>, 0);
    if (const std::uint64_t hits = bits_of(D(), hn::Eq(keys_at(elements, i), wanted)))
      return i + 63 - __builtin_clzll(hits);
  }
  return -1;
}

template <class Reader, class D = Full<Reader>>
std::int64_t find_key(const void* elements, std::int64_t count, const KeyCodec& codec,
                      std::int64_t key, Occurrence which) {
  if (count < kLanes<D>) {
    if constexpr (kCanHalve<D>)
      return find_key<Reader, hn::Half<D>>(elements, count, codec, key, which);
    return portable::find_key<Reader>(elements, count, codec, key, which);
  }
  const VectorKeys<Reader, D> keys_at(codec);
  const auto wanted = hn::Set(D(), static_cast<typename Reader::Key>(key));
  return which == Occurrence::first ? find_first(keys_at, elements, 0, count, wanted)
                                    : find_last(keys_at, elements, count, wanted);
}

/// The largest key in each lane, without forming every key. Whichever way the order runs, the best
/// floating element has the largest bits as a signed integer, or the largest or smallest as an
/// unsigned one.
template <class Reader, class D>
class LaneMaxima {
 public:
  using V = hn::Vec<D>;

  HWY_INLINE LaneMaxima(const VectorKeys<Reader, D>& keys, V bits)
      : keys_(keys),
        top_(Reader::kFloating ? bits : keys.of(bits)),
        high_(hn::BitCast(Unsigned(), bits)),
        low_(high_) {}

  HWY_INLINE void add(V bits) {
    if constexpr (Reader::kFloating) {
      top_ = hn::Max(top_, bits);
      high_ = hn::Max(high_, hn::BitCast(Unsigned(), bits));
      low_ = hn::Min(low_, hn::BitCast(Unsigned(), bits));
    } else {
      top_ = hn::Max(top_, keys_.of(bits));
    }
  }

  [[nodiscard]] HWY_INLINE V keys() const {
    if constexpr (!Reader::kFloating) return top_;
    return hn::Max(keys_.of(top_),
                   hn::Max(keys_.of(hn::BitCast(D(), high_)), keys_.of(hn::BitCast(D(), low_))));
  }

 private:
  using Unsigned = hn::RebindToUnsigned<D>;

  const VectorKeys<Reader, D>& keys_;
  V top_;
  hn::Vec<Unsigned> high_;
  hn::Vec<Unsigned> low_;
};

/// Keeps only the largest key of each block, then looks through the winning block again.
template <class Reader, class D = Full<Reader>>
Extreme extreme_of_run(const void* elements, std::int64_t count, const KeyCodec& codec,
                       WantedEnds wanted) {
  using Key = typename Reader::Key;
  constexpr std::int64_t kWidth = kLanes<D>;
  const std::int64_t block_size =
      wanted.first || wanted.last
          ? std::clamp(count / (16 * kWidth), std::int64_t{32}, std::int64_t{512}) * kWidth
          : count;
  if (count < kWidth) {
    if constexpr (kCanHalve<D>)
      return extreme_of_run<Reader, hn::Half<D>>(elements, count, codec, wanted);
    return portable::extreme_of_run<Reader>(elements, count, codec, wanted);
  }
  const D d;
  const VectorKeys<Reader, D> keys_at(codec);
  const std::int64_t lead = lead_of_light_loop(4096);
  Key best = hwy::LimitsMin<Key>();
  std::int64_t first_block = 0;
  std::int64_t last_block = 0;
  for (std::int64_t block = 0; block < count; block += block_size) {
    const std::int64_t end = std::min(block + block_size, count);
    LaneMaxima<Reader, D> maxima(keys_at, load(d, elements, std::min(block, end - kWidth)));
#pragma GCC unroll 4
    for (std::int64_t i = block; i + kWidth < end; i += kWidth)
      maxima.add(load_streaming(d, elements, i, lead));
    maxima.add(load(d, elements, end - kWidth));
    const Key largest = largest_lane(d, maxima.keys());
    first_block = largest > best ? block : first_block;
    last_block = largest >= best ? block : last_block;
    best = std::max(best, largest);
  }
  const auto key = hn::Set(d, best);
  return {best, wanted.first ? find_first(keys_at, elements, first_block, count, key) : 0,
          wanted.last ? find_last(keys_at, elements, std::min(last_block + block_size, count), key)
                      : 0};
}

/// Sweeps in memory order with vectors of running winners, which are stored once per few rows.
template <class Reader, class D = Full<Reader>>
void extremes_of_columns(const void* elements, Extent rows, std::int64_t width,
                         const KeyCodec& codec, ColumnExtremes out) {
  using Key = typename Reader::Key;
  constexpr std::int64_t kRowsAtOnce = 8;
  if (width < kLanes<D>) {
    if constexpr (kCanHalve<D>)
      return extremes_of_columns<Reader, hn::Half<D>>(elements, rows, width, codec, out);
    return portable::extremes_of_columns<Reader>(elements, rows, width, codec, out);
  }
  const D d;
  const VectorKeys<Reader, D> keys_at(codec);
  const std::int64_t ahead = kRowsAtOnce * rows.stride * std::int64_t{sizeof(Key)};
  for (std::int64_t top = 0; top < rows.size; top += kRowsAtOnce) {
    const std::int64_t bottom = std::min(top + kRowsAtOnce, rows.size);
    for (std::int64_t next = 0; next < width; next += kLanes<D>) {
      const std::int64_t column = std::min(next, width - kLanes<D>);
      auto best = top == 0 ? hn::Set(d, hwy::LimitsMin<Key>()) : load(d, out.keys, column);
      auto first = top == 0 ? hn::Zero(d) : load(d, out.first, column);
      auto last = top == 0 ? hn::Zero(d) : load(d, out.last, column);
      auto number = hn::Set(d, static_cast<Key>(top));
      // Columns in the overlap see these rows twice, which leaves them as they were.
      for (std::int64_t row = top; row < bottom; ++row) {
        const auto key = keys_at.of(load_streaming(d, elements, row * rows.stride + column, ahead));
        first = hn::IfThenElse(hn::Gt(key, best), number, first);
        last = hn::IfThenElse(hn::Gt(best, key), last, number);
        best = hn::Max(best, key);
        number = hn::Add(number, hn::Set(d, Key{1}));
      }
      hn::StoreU(best, d, static_cast<Key*>(out.keys) + column);
      hn::StoreU(first, d, static_cast<Key*>(out.first) + column);
      hn::StoreU(last, d, static_cast<Key*>(out.last) + column);
    }
  }
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits {

template <>
ExtremeKernels extreme_kernels<simd::kIsa>(const KeyCodec& codec) {
  return visit_reader(codec, []<class Reader>() {
    return ExtremeKernels{simd::extreme_of_run<Reader>, simd::extremes_of_columns<Reader>,
                          simd::find_key<Reader>};
  });
}

}  // namespace samebits
