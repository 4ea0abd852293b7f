// Follows a plain product of x and y, and redoes the few results in which closed keys matter.

#include "nn/mend_masked.h"

#if SB_REAL_BYTES == 8
typedef double real;
#define FUSED sb_fma_double
#define WIDENED(bits, type) sb_double(bits)
#define NARROWED sb_from_double
#else
typedef float real;
#define FUSED sb_fma_float
#define WIDENED(bits, type) sb_to_float((sb_u32)(bits), type)
#define NARROWED sb_from_float
#endif

SB_FUNCTION real element_at(const SB_GLOBAL sb_u8* array, sb_i64 place, SbType type) {
  return WIDENED(sb_load_bits(array, place, type.bytes), type);
}

SB_KERNEL mend_masked(SB_PARAMS SbMendParams params, const SB_GLOBAL sb_u8* x,
                      const SB_GLOBAL sb_u8* y, const SB_GLOBAL sb_u8* is_open,
                      const SB_GLOBAL sb_i64* first_open, SB_GLOBAL sb_u8* out) {
  const sb_i64 result = sb_group() * SB_GROUP_SIZE + sb_thread();
  if (result >= params.count) return;
  const SbType type = sb_part_type((sb_i32)params.type);
  const real plain = element_at(out, params.out + result, type);
  if (plain == plain && !first_open) return;

  SbMendPlaces at = params.origins;
  sb_i64 rest = result;
  SB_ROLLED
  for (sb_i32 axis = (sb_i32)params.rank - 1; axis >= 0; --axis) {
    const sb_i64 outer = rest / params.loops[axis].size;
    const sb_i64 step = rest - outer * params.loops[axis].size;
    at.x += step * params.loops[axis].strides.x;
    at.y += step * params.loops[axis].strides.y;
    at.is_open += step * params.loops[axis].strides.is_open;
    at.first_open += step * params.loops[axis].strides.first_open;
    rest = outer;
  }
  const sb_i64 front = first_open ? first_open[at.first_open] % SB_CHAIN : 0;
  if (plain == plain && front == 0) return;

  real total = 0;
  for (sb_i64 first = front; first < params.keys; first += SB_CHAIN) {
    real chain = 0;
    for (sb_i64 key = first; key < sb_min(first + SB_CHAIN, params.keys); ++key) {
      const real value = element_at(y, at.y + key * params.by_key.y, type);
      const int counts = value - value == 0 || is_open[at.is_open + key * params.by_key.is_open];
      chain = FUSED(element_at(x, at.x + key * params.by_key.x, type), counts ? value : 0, chain);
    }
    total += chain;
  }
  sb_store_bits(out, params.out + result, type.bytes, NARROWED(total, type));
}
