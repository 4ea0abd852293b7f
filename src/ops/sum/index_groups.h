#pragma once

// The positions of an index array, grouped by destination on a device.

#include "numeric/real_type.h"

/// A destination, and which stretch of the list of sources goes to it. A spare one has no sources.
typedef struct {
  sb_i64 destination;
  sb_u32 first, count;
} SbGroup;

enum { SB_CLEAR_TALLIES, SB_COUNT_SOURCES, SB_RESERVE_STRETCHES, SB_LIST_SOURCES };

typedef struct {
  sb_i64 step;
  SbType type;
  sb_i64 origin, stride, length, destinations;
  /// The table has `groups` places, and then `large_groups` for those of over `limit` sources.
  sb_i64 groups, large_groups, limit;
} SbGroupingParams;
