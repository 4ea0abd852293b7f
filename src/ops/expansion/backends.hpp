#pragma once

#include <vector>

#include "cpu/isa.hpp"
#include "numeric/element.hpp"
#include "ops/expansion/expansion.h"

namespace samebits {

/// Both arrays are contiguous, not empty, and where they will be read. `refused` starts empty.
struct GrowTask {
  const Tensor& pairs;
  const Tensor& terms;
  std::vector<std::int64_t>& refused;
};

void run_reference(const GrowTask& task);
void run_on_cpu(const GrowTask& task, Isa isa);
void run_on_device(const GrowTask& task);

/// Few enough that most blocks of real gradients never need their lows.
inline constexpr std::int64_t kGrowBlock = 128;

/// Takes up to kGrowBlock terms. Returns whether any was refused, and only then
/// are the marks sure to be written.
using GrowKernel = bool (*)(double* highs, double* lows, const void* terms, std::int64_t count,
                            std::int64_t* refused);

template <Isa kIsa>
GrowKernel grow_kernel(DType type);

namespace loops {

template <class T>
bool grow_block(double* highs, double* lows, const void* terms, std::int64_t count,
                std::int64_t* refused) {
  const auto term = [&](std::int64_t i) {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<double>(load_as<T>(terms, i));
    } else {
      return sb_to_double(load_as<sb_u16>(terms, i), kFloatingType<T>);
    }
  };
  // A double has 29 bits more than a float, so the highs alone mostly hold the sums.
  std::uint64_t rests = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    double high = highs[i];
    rests |= sb_double_bits(sb_two_sum(&high, term(i))) << 1;
  }
  if (rests == 0) {
    SAMEBITS_INDEPENDENT_STEPS
    for (std::int64_t i = 0; i < count; ++i) highs[i] += term(i);
    return false;
  }
  std::int64_t refusals = 0;
  SAMEBITS_INDEPENDENT_STEPS
  for (std::int64_t i = 0; i < count; ++i) {
    refused[i] = 1 - sb_grow(highs + i, lows + i, term(i));
    refusals |= refused[i];
  }
  return refusals != 0;
}

/// `Build` is `AsWritten` or `Vectorised`.
template <class Build>
GrowKernel grow_block_of(DType type) {
  if (type == DType::float16) return Build::template kBuilt<grow_block<Float16>>;
  if (type == DType::bfloat16) return Build::template kBuilt<grow_block<BFloat16>>;
  if (type == DType::float32) return Build::template kBuilt<grow_block<float>>;
  return Build::template kBuilt<grow_block<double>>;
}

}  // namespace loops
}  // namespace samebits
