// Counts how often each digit occurs in each slice.

#include "ops/sort/radix_pass.h"

SB_KERNEL radix_count(SB_PARAMS SbRadixParams params, const SB_GLOBAL sb_entry* entries,
                      SB_GLOBAL sb_u32* counts) {
  SB_SHARED sb_u32 tallies[SB_RADIX];
  const SbSlice slice = sb_take_slice(&params);
  tallies[sb_thread()] = 0;
  sb_barrier();

  // Equal digits in succession take one atomic, since most data has few leading digits.
  sb_i32 held = 0;
  sb_u32 repeats = 0;
#pragma unroll 4
  for (sb_i64 i = slice.begin + sb_thread(); i < slice.end; i += SB_GROUP_SIZE) {
    const sb_i32 digit = sb_digit_of(entries[i], &params);
    if (digit != held && repeats > 0) sb_local_add(tallies + held, repeats);
    repeats = digit == held ? repeats + 1 : 1;
    held = digit;
  }
  if (repeats > 0) sb_local_add(tallies + held, repeats);
  sb_barrier();
  counts[slice.counter] = tallies[sb_thread()];
}
