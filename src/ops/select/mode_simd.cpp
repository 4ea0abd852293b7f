#include <algorithm>

#include "cpu/simd.hpp"
#include "ops/select/mode_kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

/// The first index from `begin` whose key is not `key`, or `count`.
template <class Key>
std::int64_t end_of_run(const Key* sorted, std::int64_t begin, std::int64_t count, Key key) {
  const hn::ScalableTag<Key> d;
  for (std::int64_t i = begin; i < count; i += kLanes<decltype(d)>) {
    if (const std::uint64_t others =
            bits_of(d, hn::Not(hn::Eq(hn::LoadU(d, sorted + i), hn::Set(d, key))))) {
      return std::min(i + __builtin_ctzll(others), count);
    }
  }
  return count;
}

/// A run can only win if its first key equals the one a best run further on, so whole vectors of
/// starts are ruled out by one comparison.
template <class Key>
Tally longest_run(const Key* sorted, std::int64_t count, ModeTies ties) {
  const hn::ScalableTag<Key> d;
  const bool later_wins = ties == ModeTies::largest;
  Tally best{sorted[later_wins ? count - 1 : 0], 1};
  std::int64_t reach = 1;
  for (std::int64_t i = 0; i + reach < count;) {
    const std::uint64_t starts =
        bits_of(d, hn::Eq(hn::LoadU(d, sorted + i), hn::LoadU(d, sorted + i + reach)));
    if (starts == 0) {
      i += kLanes<decltype(d)>;
      continue;
    }
    const std::int64_t start = i + __builtin_ctzll(starts);
    if (start + reach >= count) break;
    i = end_of_run(sorted, start + reach + 1, count, sorted[start]);
    best = {sorted[start], i - start};
    reach = later_wins ? best.count - 1 : best.count;
  }
  return best;
}

/// Keys this close differ in their low byte, so a block is narrowed once and compared as bytes.
template <class Key>
void count_few(const Key* keys, std::int64_t count, KeyRange range, std::int64_t* counts) {
  using Wide = hn::ScalableTag<hwy::MakeUnsigned<Key>>;
  using Bytes = hn::ScalableTag<std::uint8_t>;
  constexpr std::int64_t kBlock = 2048;
  const hn::Rebind<std::uint8_t, Wide> narrow;
  HWY_ALIGN std::uint8_t bytes[kBlock + kLanes<Bytes>];
  for (std::int64_t begin = 0; begin < count; begin += kBlock) {
    const std::int64_t size = std::min(kBlock, count - begin);
    for (std::int64_t i = 0; i < size; i += kLanes<Wide>) {
      hn::StoreU(hn::TruncateTo(narrow, load(Wide(), keys, begin + i)), narrow, bytes + i);
    }
    const auto low = static_cast<std::uint8_t>(range.low);
    hn::StoreU(hn::Set(Bytes(), static_cast<std::uint8_t>(low - 1)), Bytes(), bytes + size);
    // The last key takes what the others leave.
    std::int64_t left = size;
    for (std::uint64_t key = 0; key < range.spread(); ++key) {
      const auto wanted = hn::Set(Bytes(), static_cast<std::uint8_t>(low + key));
      std::size_t found = 0;
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < size; i += kLanes<Bytes>) {
        found += hn::CountTrue(Bytes(), hn::Eq(hn::Load(Bytes(), bytes + i), wanted));
      }
      counts[key] += static_cast<std::int64_t>(found);
      left -= static_cast<std::int64_t>(found);
    }
    counts[range.spread()] += left;
  }
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits {

template <>
ModeKernels<std::int32_t> mode_kernels<simd::kIsa>() {
  return {simd::longest_run, simd::count_few, simd::kVectorised<count_copies<std::int32_t>>};
}

template <>
ModeKernels<std::int64_t> mode_kernels<simd::kIsa>() {
  return {simd::longest_run, simd::count_few, simd::kVectorised<count_copies<std::int64_t>>};
}

}  // namespace samebits
