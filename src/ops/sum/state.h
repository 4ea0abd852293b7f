#pragma once

// The running sum that one thread keeps, in the form that SB_STATE names. The kernels are written
// once over it: they run with balls first, and again with exact sums for the rows that were
// refused.

#include "device/rows.h"
#include "ops/sum/statistic.h"

#define SB_BALL_STATE 0
#define SB_EXACT_STATE 1
#define SB_WRAPPING_STATE 2

enum { SB_MOST_LOOPS = 28 };

/// `samebits::Terms`. The kept loops come first, then the reduced ones; index 0 is x and 1 is y.
typedef struct {
  sb_i64 origin[2], count, length;
  sb_i32 kept_rank, reduced_rank;
  struct {
    sb_i64 size, stride[2];
  } loops[SB_MOST_LOOPS];
} SbTerms;

typedef struct {
  SbTerms terms;
  SbTeams teams;
  SbRecipe recipe;
  /// The result of row r goes to element `first + r * step`.
  sb_i64 first, step;
  /// If not 0, the input is this many states for each row rather than its terms.
  sb_i64 partials;
  /// If not 0, this is index_add: each row is taken once for each of this many groups of sources.
  sb_i64 groups;
} SbReduceParams;

/// Rows are cut into `chunks` of `chunk` terms. State c of row r is number `c * rows + r`.
typedef struct {
  SbTerms terms;
  SbRecipe recipe;
  sb_i64 chunk, chunks;
  /// Whether to write the prefix sums, or else only each chunk's total.
  sb_i64 emit;
} SbScanParams;

/// One level of the tree over a row's `chunks` states, which has SB_FAN of them under each parent.
typedef struct {
  SbRecipe recipe;
  sb_i64 rows, chunks;
  /// Whether to replace each state by the sum of all before it, or else to total the parents.
  sb_i64 down;
} SbTreeParams;

enum { SB_FAN = 32 };

#ifdef SB_DEVICE
typedef struct {
  sb_i64 x, y;
} SbOffsets;

SB_FUNCTION SbOffsets sb_offsets_at(const SbTerms* terms, sb_i32 outermost, sb_i32 rank,
                                    sb_i64 index, SbOffsets at) {
  for (sb_i32 loop = outermost + rank - 1; loop >= outermost; --loop) {
    const sb_i64 outer = loop == outermost ? 0 : index / terms->loops[loop].size;
    const sb_i64 step = index - outer * terms->loops[loop].size;
    at.x += step * terms->loops[loop].stride[0];
    at.y += step * terms->loops[loop].stride[1];
    index = outer;
  }
  return at;
}

SB_FUNCTION SbOffsets sb_row_offsets(const SbTerms* terms, sb_i64 row) {
  const SbOffsets origin = {terms->origin[0], terms->origin[1]};
  return sb_offsets_at(terms, 0, terms->kept_rank, row, origin);
}

/// SB_INPUT_BYTES is the width of a floating input, or 0 to leave the type to run time.
SB_FUNCTION SbType sb_input_type(const SbRecipe* recipe) {
  SbType type = recipe->input;
  if (SB_INPUT_BYTES != 0) {
    type.kind = SB_FLOATING;
    type.bytes = SB_INPUT_BYTES;
  }
  return type;
}

// Each form has SB_WORDS 64-bit words, of which sb_state_words are in use, and these functions.
#if SB_STATE == SB_BALL_STATE
#define SB_BALLS (SB_WORDS / 3)
typedef union {
  SbBall balls[SB_BALLS];
  sb_i64 words[SB_WORDS];
} SbState;

SB_FUNCTION sb_i32 sb_state_words(const SbRecipe* recipe) { return SB_WORDS; }

SB_FUNCTION void sb_state_clear(SbState* state, const SbRecipe* recipe) {
  for (sb_i32 i = 0; i < SB_BALLS; ++i) state->balls[i] = sb_empty_ball();
}

SB_FUNCTION void sb_state_add(SbState* state, const SbRecipe* recipe, sb_u64 x_bits, sb_u64 y_bits,
                              sb_i32 part) {
  const double x = sb_to_double(x_bits, sb_input_type(recipe));
#if SB_BALLS == 1
  sb_ball_add(&state->balls[0], x);
#else
  // Constant indices keep the balls in registers.
  if (recipe->statistic <= SB_CROSS) {
    const double y = sb_to_double(y_bits, sb_input_type(recipe));
    if (part == 0) sb_ball_add_product(&state->balls[0], x, y);
    if (part == 1) sb_ball_add_product(&state->balls[1], x, y);
    return;
  }
  sb_ball_add_product(&state->balls[0], x, x);
  if (recipe->statistic >= SB_VAR && part == 0) sb_ball_add(&state->balls[1], x);
  if (recipe->statistic >= SB_VAR && part == 1) sb_ball_add(&state->balls[2], x);
#endif
}

SB_FUNCTION void sb_state_merge(SbState* state, const SbRecipe* recipe,
                                const SB_GLOBAL sb_i64* other) {
#pragma unroll
  for (sb_i32 i = 0; i < SB_BALLS; ++i) {
    const SbBall ball = {sb_double(other[3 * i]), sb_double(other[3 * i + 1]),
                         sb_double(other[3 * i + 2])};
    sb_ball_merge(&state->balls[i], ball);
  }
}

SB_FUNCTION void sb_state_carry(SbState* state, const SbRecipe* recipe) {}

SB_FUNCTION int sb_state_finish(SbState* state, const SbRecipe* recipe, sb_u64* bits) {
#if SB_BALLS == 1
  const SbBall ball = recipe->statistic == SB_MEAN
                          ? sb_ball_divide(state->balls[0], (double)recipe->count)
                          : state->balls[0];
#else
  const SbBall ball = sb_estimate(state->balls, recipe, recipe->statistic);
#endif
  return sb_settle(ball, recipe->output.format, bits);
}
#else
typedef struct {
  sb_i64 words[SB_WORDS];
} SbState;

#if SB_STATE == SB_EXACT_STATE
SB_FUNCTION sb_i32 sb_state_words(const SbRecipe* recipe) { return sb_total_words(recipe); }

SB_FUNCTION void sb_state_add(SbState* state, const SbRecipe* recipe, sb_u64 x, sb_u64 y,
                              sb_i32 part) {
  sb_totals_add(state->words, recipe, x, y, part);
}

SB_FUNCTION void sb_state_carry(SbState* state, const SbRecipe* recipe) {
  sb_totals_carry(state->words, recipe);
}

SB_FUNCTION int sb_state_finish(SbState* state, const SbRecipe* recipe, sb_u64* bits) {
  *bits = sb_totals_finish(state->words, recipe);
  return 1;
}
#else
SB_FUNCTION sb_i32 sb_state_words(const SbRecipe* recipe) { return 1; }

SB_FUNCTION void sb_state_add(SbState* state, const SbRecipe* recipe, sb_u64 x, sb_u64 y,
                              sb_i32 part) {
  const sb_u64 factor = recipe->statistic == SB_DOT ? sb_integer_value(y, recipe->input) : 1;
  state->words[0] = (sb_i64)((sb_u64)state->words[0] + sb_integer_value(x, recipe->input) * factor);
}

SB_FUNCTION void sb_state_carry(SbState* state, const SbRecipe* recipe) {}

SB_FUNCTION int sb_state_finish(SbState* state, const SbRecipe* recipe, sb_u64* bits) {
  *bits = sb_wrap((sb_u64)state->words[0], recipe->output);
  return 1;
}
#endif

SB_FUNCTION void sb_state_clear(SbState* state, const SbRecipe* recipe) {
  for (sb_i32 i = 0; i < sb_state_words(recipe); ++i) state->words[i] = 0;
}

SB_FUNCTION void sb_state_merge(SbState* state, const SbRecipe* recipe,
                                const SB_GLOBAL sb_i64* other) {
  for (sb_i32 i = 0; i < sb_state_words(recipe); ++i)
    state->words[i] = (sb_i64)((sb_u64)state->words[i] + (sb_u64)other[i]);
}
#endif

/// States in global memory are carried, so that 2^30 of them can merge without another carry.
SB_FUNCTION void sb_state_store(SbState* state, const SbRecipe* recipe, SB_GLOBAL sb_i64* place) {
  sb_state_carry(state, recipe);
  for (sb_i32 i = 0; i < sb_state_words(recipe); ++i) place[i] = state->words[i];
}

/// Whether this kernel has to do a row. The exact pass is given the refusals, if there was an
/// estimate.
SB_FUNCTION int sb_is_due(const SB_GLOBAL sb_i32* refused, sb_i64 row) {
  return SB_STATE != SB_EXACT_STATE || !refused || refused[row] != 0;
}
#endif
