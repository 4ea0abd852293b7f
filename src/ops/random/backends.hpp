#pragma once

#include "cpu/isa.hpp"
#include "numeric/element.hpp"
#include "ops/random/philox.h"

namespace samebits {

/// `out` is new and not empty. It is uint32 for plain words, bool for flags, or floating.
struct RandomTask {
  SbKey key;
  const Tensor& out;
  /// Two 64-bit integers on the device of `out`, which take the place of `key`.
  const View* stored_key = nullptr;
  /// As `sb_random_flag` takes it.
  sb_u32 threshold = 0;

  [[nodiscard]] std::int64_t per_block() const { return size_of(out.dtype()) == 8 ? 2 : 4; }
};

void run_reference(const RandomTask& task);
void run_on_cpu(const RandomTask& task, Isa isa);
void run_on_device(const RandomTask& task);

/// The CPU's kernels make so many blocks of the stream at once.
inline constexpr std::int64_t kRandomBatch = 128;

struct RandomKernels {
  void (*blocks)(SbKey key, std::uint64_t first, SbRandomBlock* batch);
  void (*elements)(const SbRandomBlock* batch, DType type, void* out, std::int64_t count);
  void (*flags)(const SbRandomBlock* batch, sb_u32 threshold, void* out, std::int64_t count);
};

template <Isa kIsa>
RandomKernels random_kernels();

namespace loops {

inline void random_elements(const SbRandomBlock* batch, DType type, void* out, std::int64_t count) {
  const auto convert = [&]<class Bits>(Bits /*of this width*/, const auto& element) {
    SAMEBITS_INDEPENDENT_STEPS
    for (std::int64_t i = 0; i < count; ++i) store_as(out, i, static_cast<Bits>(element(i)));
  };
  const auto narrow = [&]<class T>(T /*of this type*/) {
    return [&](std::int64_t i) {
      return sb_random_element(load_as<sb_u32>(batch, i), 0, kFloatingType<T>);
    };
  };
  if (type == DType::float32) return convert(sb_u32(), narrow(float()));
  if (type == DType::float16) return convert(sb_u16(), narrow(Float16()));
  if (type == DType::bfloat16) return convert(sb_u16(), narrow(BFloat16()));
  if (type != DType::float64)
    return convert(sb_u32(), [&](std::int64_t i) { return load_as<sb_u32>(batch, i); });
  convert(double(), [&](std::int64_t i) {
    return static_cast<double>(static_cast<sb_i64>(load_as<sb_u64>(batch, i) >> 11)) * 0x1p-53;
  });
}

inline void random_flags(const SbRandomBlock* batch, sb_u32 threshold, void* out,
                         std::int64_t count) {
  SAMEBITS_INDEPENDENT_STEPS
  for (std::int64_t i = 0; i < count; ++i)
    store_as(out, i, sb_random_flag(load_as<sb_u32>(batch, i), threshold));
}

}  // namespace loops
}  // namespace samebits
