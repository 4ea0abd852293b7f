// One step of grouping an index array. The atomics leave the groups, and the sources within each,
// in any order, which an exact sum cannot show. An index that is out of range joins no group.
// `tallies` has a counter for each destination, then one of sources and one of large groups.

#include "device/rows.h"
#include "ops/sum/index_groups.h"

SB_KERNEL group_index(SB_PARAMS SbGroupingParams params, const SB_GLOBAL sb_u8* index,
                      SB_GLOBAL sb_u32* tallies, SB_GLOBAL sb_u32* ranks, SB_GLOBAL SbGroup* table,
                      SB_GLOBAL sb_u32* sources) {
  const sb_i64 i = sb_group() * SB_GROUP_SIZE + sb_thread();
  const SbGroup spare = {0, 0, 0};
  if (params.step == SB_CLEAR_TALLIES) {
    if (i < params.destinations + 2) tallies[i] = 0;
    if (i < params.large_groups) table[params.groups + i] = spare;
    return;
  }
  if (i >= params.length) return;
  const sb_u64 named = sb_integer_value(
      sb_load_bits(index, params.origin + i * params.stride, params.type.bytes), params.type);
  const int in_range = named < (sb_u64)params.destinations;
  if (params.step == SB_COUNT_SOURCES && in_range) ranks[i] = sb_global_add(tallies + named, 1);
  if (params.step == SB_LIST_SOURCES && in_range) sources[tallies[named] + ranks[i]] = (sb_u32)i;
  if (params.step != SB_RESERVE_STRETCHES || i >= params.groups) return;

  // The table has a place for each destination, or for each position if those are fewer. Then the
  // position that was counted first stands for its group.
  const int by_destination = params.groups == params.destinations;
  SbGroup group = {by_destination ? i : (sb_i64)named, 0, 0};
  if (by_destination || (in_range && ranks[i] == 0)) group.count = tallies[group.destination];
  if (group.count > 0) {
    group.first = sb_global_add(tallies + params.destinations, group.count);
    tallies[group.destination] = group.first;
  }
  if (group.count > params.limit) {
    table[params.groups + sb_global_add(tallies + params.destinations + 1, 1)] = group;
    group = spare;
  }
  table[i] = group;
}
