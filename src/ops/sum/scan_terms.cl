// One thread walks each chunk of each row: first for its total, and then, from the sum of the
// chunks before it, to write its prefix sums.

#include "ops/sum/state.h"

SB_KERNEL scan_terms(SB_PARAMS SbScanParams params, const SB_GLOBAL sb_u8* x,
                     SB_GLOBAL sb_i64* states, SB_GLOBAL sb_u8* out, SB_GLOBAL sb_i32* refused) {
  const SbTerms* terms = &params.terms;
  const SbRecipe* recipe = &params.recipe;
  const sb_i64 number = sb_group() * SB_GROUP_SIZE + sb_thread();
  const sb_i64 chunk = number / terms->count;
  const sb_i64 row = number - chunk * terms->count;
  if (chunk >= params.chunks || !sb_is_due(refused, row)) return;

  SbState state;
  sb_state_clear(&state, recipe);
  if (params.emit && states)
    sb_state_merge(&state, recipe, states + number * sb_state_words(recipe));
  const SbOffsets start = sb_row_offsets(terms, row);
  int all_settled = 1;
  for (sb_i64 i = chunk * params.chunk; i < sb_min((chunk + 1) * params.chunk, terms->length);
       ++i) {
    const SbOffsets at = sb_offsets_at(terms, terms->kept_rank, 1, i, start);
    sb_state_add(&state, recipe, sb_load_bits(x, at.x, sb_input_type(recipe).bytes), 0, 0);
    if (!params.emit) continue;
    sb_u64 bits = 0;
    all_settled &= sb_state_finish(&state, recipe, &bits);
    sb_store_bits(out, at.y, recipe->output.bytes, bits);
  }
  if (!params.emit) sb_state_store(&state, recipe, states + number * sb_state_words(recipe));

#if SB_STATE == SB_BALL_STATE
  // A row's mark is cleared by the pass before this one, or else by its only thread.
  if (params.emit && params.chunks > 1) {
    if (!all_settled) sb_global_max(refused + row, 1);
  } else if (chunk == 0) {
    refused[row] = !all_settled;
  }
#endif
}
