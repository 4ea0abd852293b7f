// The second pass of split-K: each thread adds one result's chains, in the recipe's order.

#include "ops/matmul/product.h"

#if SB_REAL_BYTES == 8
typedef double real;
#define NARROWED sb_from_double
#else
typedef float real;
#define NARROWED sb_from_float
#endif

#define AT_ONCE 16

SB_KERNEL add_chains(SB_PARAMS SbProductParams params, const SB_GLOBAL real* partials,
                     const SB_GLOBAL real* bias, SB_GLOBAL sb_u8* out) {
  const sb_i64 results = params.batch.end * params.rows * params.columns;
  const sb_i64 result = sb_group() * SB_GROUP_SIZE + sb_thread();
  if (result >= results) return;
  real total = 0;
  // The additions must wait for each other, but the loads need not. Zeros change no total.
  for (sb_i64 first = 0; first < params.slices; first += AT_ONCE) {
    real chains[AT_ONCE];
    SB_UNROLLED
    for (sb_i32 i = 0; i < AT_ONCE; ++i)
      chains[i] = first + i < params.slices ? partials[(first + i) * results + result] : 0;
    SB_UNROLLED
    for (sb_i32 i = 0; i < AT_ONCE; ++i) total += chains[i];
  }

  const sb_i64 column = result % params.columns;
  const sb_i64 row = result / params.columns % params.rows;
  const SbOffsets at = sb_offsets_of(&params.batch, result / params.columns / params.rows);
  const real last = bias ? bias[at.z + row * params.bias.row + column * params.bias.column] : 0;
  const SbType type = sb_part_type((sb_i32)params.batch.out.type);
  sb_store_bits(out, at.out + row * params.out.row + column * params.out.column, type.bytes,
                NARROWED(total + last, type));
}
