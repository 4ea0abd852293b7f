#pragma once

// The vector forms of ReadKernels.

#include "ops/sort/keys_portable.hpp"
#include "ops/sort/keys_simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {

template <class Reader>
KeyRange load_keys(const void* elements, std::int64_t count, const KeyCodec& codec, void* keys) {
  using Wide = typename Reader::Wide;
  using D = hn::ScalableTag<Wide>;
  if (count < kLanes<D>) return portable::load_keys<Reader>(elements, count, codec, keys);
  const D d;
  const VectorKeys<Reader, hn::Rebind<typename Reader::Key, D>> keys_at(codec);
  auto low = hn::Set(d, hwy::LimitsMax<Wide>());
  auto high = hn::Set(d, hwy::LimitsMin<Wide>());
  for (std::int64_t next = 0; next < count; next += kLanes<D>) {
    const std::int64_t i = std::min(next, count - kLanes<D>);
    prefetch_ahead(static_cast<const typename Reader::Key*>(elements) + i);
    hn::Vec<D> wide;
    if constexpr (sizeof(Wide) == sizeof(typename Reader::Key)) {
      wide = keys_at(elements, i);
    } else {
      wide = hn::PromoteTo(d, keys_at(elements, i));
    }
    hn::StoreU(wide, d, static_cast<Wide*>(keys) + i);
    low = hn::Min(low, wide);
    high = hn::Max(high, wide);
  }
  return {smallest_lane(d, low), largest_lane(d, high)};
}

template <class Reader>
std::int64_t column_minima(const void* elements, std::int64_t stripes, const KeyCodec& codec,
                           void* minima) {
  using Key = typename Reader::Key;
  using D = hn::ScalableTag<Key>;
  constexpr std::int64_t kColumns = kStripeBytes / sizeof(Key);
  constexpr std::int64_t kVectors = kColumns / kLanes<D>;
  const D d;
  const VectorKeys<Reader, D> keys_at(codec);
  auto least_of_all = hn::Set(d, hwy::LimitsMax<Key>());
  hn::Vec<D> least[kVectors];
  for (auto& vector : least) vector = least_of_all;
  for (std::int64_t stripe = 0; stripe < stripes; ++stripe) {
    prefetch_ahead(static_cast<const Key*>(elements) + stripe * kColumns);
    for (std::int64_t i = 0; i < kVectors; ++i)
      least[i] = hn::Min(least[i], keys_at(elements, stripe * kColumns + i * kLanes<D>));
  }
  Key narrow[kColumns];
  for (std::int64_t i = 0; i < kVectors; ++i) {
    hn::StoreU(least[i], d, narrow + i * kLanes<D>);
    least_of_all = hn::Min(least_of_all, least[i]);
  }
  for (std::int64_t i = 0; i < kColumns; ++i) store_as<typename Reader::Wide>(minima, i, narrow[i]);
  return smallest_lane(d, least_of_all);
}

template <class Reader>
std::int64_t collect(const void* elements, std::int64_t count, const KeyCodec& codec,
                     KeyRange wanted, std::int64_t first, std::int64_t* indices) {
  using Key = typename Reader::Key;
  using D = hn::ScalableTag<Key>;
  if (count < kLanes<D>)
    return portable::collect<Reader>(elements, count, codec, wanted, first, indices);
  const D d;
  const VectorKeys<Reader, D> keys_at(codec);
  const auto low = hn::Set(d, static_cast<Key>(wanted.low));
  const auto high = hn::Set(d, static_cast<Key>(wanted.high));
  std::int64_t found = 0;
  // A word of marks at a time, so that a rare find costs one branch for several vectors.
  for (std::int64_t begin = 0; begin < count; begin += 64) {
    std::uint64_t marks = 0;
    for (std::int64_t next = begin; next < std::min(begin + 64, count); next += kLanes<D>) {
      const std::int64_t i = std::min(next, count - kLanes<D>);
      const auto keys = keys_at(elements, i);
      const auto inside = hn::Not(hn::Or(hn::Gt(low, keys), hn::Gt(keys, high)));
      marks |= bits_of(d, inside) >> (next - i) << (next - begin);
    }
    if (indices == nullptr) {
      found += static_cast<std::int64_t>(hwy::PopCount(marks));
      continue;
    }
    for (; marks != 0; marks &= marks - 1)
      indices[found++] = first + begin + __builtin_ctzll(marks);
  }
  return found;
}

}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
