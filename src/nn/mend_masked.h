#pragma once

#include "ops/matmul/product.h"

/// A result with more axes longer than 1 would hardly fit any device.
#define SB_MEND_LOOPS 20

typedef struct {
  sb_i64 x, y, is_open, first_open;
} SbMendPlaces;

/// The loops are the axes of the result in the order of its memory, which has no gaps.
typedef struct {
  sb_i64 type, count, out, keys, rank;
  SbMendPlaces origins, by_key;
  struct {
    sb_i64 size;
    SbMendPlaces strides;
  } loops[SB_MEND_LOOPS];
} SbMendParams;
