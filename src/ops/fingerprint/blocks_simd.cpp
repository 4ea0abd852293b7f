#include "cpu/simd.hpp"
#include "ops/fingerprint/blocks.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

using fingerprints::Block;
using fingerprints::Sums;

/// Twice as fast as what the compiler makes of `add_block`, to which it leaves rare values.
template <bool kWithStatistics>
void add_floats(Block block, Sums* sums) {
  const hn::ScalableTag<std::uint32_t> words;
  const hn::RebindToSigned<decltype(words)> integers;
  const hn::Repartition<std::uint64_t, decltype(words)> pairs;
  const hn::Repartition<double, decltype(words)> doubles;
  const hn::Rebind<float, decltype(words)> floats;
  const hn::Half<decltype(floats)> half;
  constexpr int kWidth = kLanes<decltype(words)>;
  const int whole = block.count - block.count % kWidth;
  const std::uint32_t stride = block.step * fingerprints::kSpread;

  const auto sign = hn::Set(words, 0x80000000);
  auto seed = hn::Add(hn::Set(words, (block.index + 1) * fingerprints::kSpread),
                      hn::Mul(hn::Iota(words, 0), hn::Set(words, stride)));
  auto hash = hn::Zero(pairs);
  auto largest = hn::Zero(integers);
  auto values = hn::Zero(floats);
  auto low_squares = hn::Zero(doubles);
  auto high_squares = hn::Zero(doubles);
  hn::Vec<decltype(floats)> projections[kProjections] = {values, values, values, values};
  for (int i = 0; i < whole; i += kWidth) {
    const auto bits = load_streaming(words, block.elements, i);
    auto key = hn::Mul(hn::Xor(seed, hn::ShiftRight<fingerprints::kFirstShift>(seed)),
                       hn::Set(words, fingerprints::kStir));
    key = hn::Or(hn::Xor(key, hn::ShiftRight<fingerprints::kSecondShift>(key)), hn::Set(words, 1));
    seed = hn::Add(seed, hn::Set(words, stride * kWidth));
    const auto odd_bits = hn::BitCast(words, hn::ShiftRight<32>(hn::BitCast(pairs, bits)));
    const auto odd_key = hn::BitCast(words, hn::ShiftRight<32>(hn::BitCast(pairs, key)));
    hash = hn::Add(hash, hn::Add(hn::MulEven(bits, key), hn::MulEven(odd_bits, odd_key)));
    largest = hn::Max(largest, hn::BitCast(integers, hn::AndNot(sign, bits)));
    if constexpr (kWithStatistics) {
      values = hn::Add(values, hn::BitCast(floats, bits));
      SB_UNROLLED
      for (auto& projection : projections) {
        projection = hn::Add(projection, hn::BitCast(floats, hn::Xor(bits, hn::And(key, sign))));
        key = hn::Add(key, key);
      }
      const auto low = hn::PromoteTo(doubles, load(half, block.elements, i));
      const auto high = hn::PromoteTo(doubles, load(half, block.elements, i + kWidth / 2));
      low_squares = hn::MulAdd(low, low, low_squares);
      high_squares = hn::MulAdd(high, high, high_squares);
    }
  }

  constexpr auto kPlainLoop = kVectorised<fingerprints::add_block<float, kWithStatistics>>;
  const auto magnitude = std::bit_cast<float>(largest_lane(integers, largest));
  if (!(magnitude < fingerprints::kLargestSafeFloat)) return kPlainLoop(block, sums);
  sums->hash += hn::GetLane(hn::SumOfLanes(pairs, hash));
  if constexpr (kWithStatistics) {
    sums->largest = std::max<double>(sums->largest, magnitude);
    sums->values += hn::GetLane(hn::SumOfLanes(floats, values));
    sums->squares += hn::GetLane(hn::SumOfLanes(doubles, hn::Add(low_squares, high_squares)));
    SB_UNROLLED
    for (int j = 0; j < kProjections; ++j)
      sums->projections[j] += hn::GetLane(hn::SumOfLanes(floats, projections[j]));
  }
  if (whole < block.count) {
    kPlainLoop({static_cast<const std::byte*>(block.elements) + whole * sizeof(float),
                block.count - whole, block.index + whole * block.step, block.step},
               sums);
  }
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits::fingerprints {

template <>
AddBlock adder_for<simd::kIsa>(DType type, bool with_statistics) {
  if (type != DType::float32) return built_adder<simd::Vectorised>(type, with_statistics);
  return with_statistics ? simd::add_floats<true> : simd::add_floats<false>;
}

}  // namespace samebits::fingerprints
