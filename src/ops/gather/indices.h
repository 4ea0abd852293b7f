#pragma once

#include "ops/elementwise/map.h"

typedef struct {
  /// Its x is the indexed array, y holds the indices, and out is the dense array.
  SbMapParams loops;
  /// The indexed axis.
  SbExtent along;
  /// An element is one or two words, since a complex one is aligned only as its parts are.
  sb_i64 words, word_bytes, puts;
} SbGatherParams;

/// Each index is a row. Its bits, zero-extended, must be below the limit.
typedef struct {
  SbRows rows;
  sb_i64 bytes, limit;
} SbRangeParams;
