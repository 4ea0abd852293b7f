#include "cpu/simd.hpp"
#include "ops/random/backends.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

/// A block to each 64-bit lane, with its words in the low halves. The high halves do not matter.
void philox_blocks(SbKey key, std::uint64_t first, SbRandomBlock* batch) {
  using D = hn::ScalableTag<std::uint64_t>;
  const D d;
  const hn::Repartition<std::uint32_t, D> halves;
  for (std::int64_t i = 0; i < kRandomBatch; i += kLanes<D>) {
    auto a = hn::Iota(d, first + i);
    auto b = hn::ShiftRight<32>(a);
    auto c = hn::Set(d, key.offset);
    auto e = hn::ShiftRight<32>(c);
    SB_UNROLLED
    for (std::uint64_t round = 0; round < SB_PHILOX_ROUNDS; ++round) {
      const auto one = hn::MulEven(hn::BitCast(halves, a), hn::Set(halves, SB_PHILOX_FACTOR_0));
      const auto two = hn::MulEven(hn::BitCast(halves, c), hn::Set(halves, SB_PHILOX_FACTOR_1));
      a = hn::Xor(hn::ShiftRight<32>(two),
                  hn::Xor(b, hn::Set(d, key.seed + round * SB_PHILOX_BUMP_0)));
      c = hn::Xor(hn::ShiftRight<32>(one),
                  hn::Xor(e, hn::Set(d, (key.seed >> 32) + round * SB_PHILOX_BUMP_1)));
      b = two;
      e = one;
    }
    const auto low = hn::Set(d, UINT32_MAX);
    hn::StoreInterleaved2(hn::Or(hn::And(a, low), hn::ShiftLeft<32>(b)),
                          hn::Or(hn::And(c, low), hn::ShiftLeft<32>(e)), d,
                          reinterpret_cast<std::uint64_t*>(batch + i));
  }
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits {

template <>
RandomKernels random_kernels<simd::kIsa>() {
  return {simd::philox_blocks, simd::kVectorised<loops::random_elements>,
          simd::kVectorised<loops::random_flags>};
}

}  // namespace samebits
