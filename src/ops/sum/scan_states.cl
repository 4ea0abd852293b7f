// One level of a tree that turns the totals of a row's chunks into the sums before each. A thread
// serves one parent; at the root, `parents` is null.

#include "ops/sum/state.h"

SB_KERNEL scan_states(SB_PARAMS SbTreeParams params, SB_GLOBAL sb_i64* states,
                      SB_GLOBAL sb_i64* parents, const SB_GLOBAL sb_i32* refused) {
  const SbRecipe* recipe = &params.recipe;
  const sb_i32 words = sb_state_words(recipe);
  const sb_i64 number = sb_group() * SB_GROUP_SIZE + sb_thread();
  const sb_i64 first = number / params.rows * SB_FAN;
  const sb_i64 row = number % params.rows;
  if (first >= params.chunks || !sb_is_due(refused, row)) return;

  SbState state;
  sb_state_clear(&state, recipe);
  if (params.down && parents) sb_state_merge(&state, recipe, parents + number * words);
  for (sb_i64 chunk = first; chunk < sb_min(first + SB_FAN, params.chunks); ++chunk) {
    SB_GLOBAL sb_i64* child = states + (chunk * params.rows + row) * words;
    SbState before = state;
    sb_state_merge(&state, recipe, child);
    if (params.down) sb_state_store(&before, recipe, child);
  }
  if (!params.down) sb_state_store(&state, recipe, parents + number * words);
}
