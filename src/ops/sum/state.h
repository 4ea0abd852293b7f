#pragma once

// The running sum that one thread keeps, of the kind that SB_STATE names. The kernels are written
// once over it: they run with balls first, and again with exact sums for the rows that were
// refused.

#include "device/teams.h"
#include "ops/sum/index_groups.h"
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
  SbReduction reduction;
  /// The result of row r goes to element `first + r * step`.
  sb_i64 first, step;
  /// If not 0, the input is this many states for each row rather than its terms.
  sb_i64 partials;
  /// If not 0, this is index_add: each row is taken once for each of this many groups of sources,
  /// from number `first_group` of the table.
  sb_i64 groups, first_group;
} SbReduceParams;

typedef struct {
  SbTerms terms;
  SbTeams teams;
  SbReduction reduction;
} SbScanParams;

/// A member of a scanning team sums a run of terms in each turn. Odd pitches spread neighbouring
/// threads over the banks of local memory.
enum { SB_RUN = 8, SB_RUN_PITCH = 9 };

/// The words of local memory that a work-group's exact sums, and their runs, must fit.
enum { SB_EXACT_ROOM = 4000 };

SB_FUNCTION sb_i32 sb_pitch_of(const SbReduction* reduction) {
  return sb_total_words(reduction) | 1;
}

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
SB_FUNCTION SbType sb_input_type(const SbReduction* reduction) {
  SbType type = reduction->input;
  if (SB_INPUT_BYTES != 0) {
    type.kind = SB_FLOATING;
    type.bytes = SB_INPUT_BYTES;
  }
  return type;
}

// Each kind has sb_state_words 64-bit words, and these functions. An exact sum lies in local
// memory, and the others in SB_WORDS registers.
#if SB_STATE == SB_BALL_STATE
#define SB_BALLS (SB_WORDS / 3)
typedef union {
  SbBall balls[SB_BALLS];
  sb_u64 words[SB_WORDS];
} SbState;

SB_FUNCTION sb_i32 sb_state_words(const SbReduction* reduction) { return SB_WORDS; }

SB_FUNCTION void sb_state_clear(SbState* state, const SbReduction* reduction) {
  for (sb_i32 i = 0; i < SB_BALLS; ++i) state->balls[i] = sb_empty_ball();
}

SB_FUNCTION void sb_state_add(SbState* state, const SbReduction* reduction, sb_u64 x_bits,
                              sb_u64 y_bits, sb_i32 part) {
  const double x = sb_to_double(x_bits, sb_input_type(reduction));
#if SB_BALLS == 1
  sb_ball_add(&state->balls[0], x);
#else
  // Constant indices keep the balls in registers.
  if (reduction->statistic <= SB_CROSS) {
    const double y = sb_to_double(y_bits, sb_input_type(reduction));
    if (part == 0) sb_ball_add_product(&state->balls[0], x, y);
    if (part == 1) sb_ball_add_product(&state->balls[1], x, y);
    return;
  }
  sb_ball_add_product(&state->balls[0], x, x);
  if (reduction->statistic >= SB_VAR && part == 0) sb_ball_add(&state->balls[1], x);
  if (reduction->statistic >= SB_VAR && part == 1) sb_ball_add(&state->balls[2], x);
#endif
}

SB_FUNCTION void sb_state_absorb(SbState* state, const sb_u64* other) {
  SB_UNROLLED
  for (sb_i32 i = 0; i < SB_BALLS; ++i) {
    const SbBall ball = {sb_double(other[3 * i]), sb_double(other[3 * i + 1]),
                         sb_double(other[3 * i + 2])};
    sb_ball_merge(&state->balls[i], ball);
  }
}

SB_FUNCTION void sb_state_carry(SbState* state, const SbReduction* reduction) {}

SB_FUNCTION int sb_state_finish(SbState* state, const SbReduction* reduction, sb_u64* bits) {
#if SB_BALLS == 1
  const SbBall ball = reduction->statistic == SB_MEAN
                          ? sb_ball_divide(state->balls[0], (double)reduction->count)
                          : state->balls[0];
#else
  const SbBall ball = sb_estimate(state->balls, reduction, reduction->statistic);
#endif
  return sb_settle(ball, reduction->output.format, bits);
}
#elif SB_STATE == SB_WRAPPING_STATE
typedef struct {
  sb_u64 words[SB_WORDS];
} SbState;

SB_FUNCTION sb_i32 sb_state_words(const SbReduction* reduction) { return SB_WORDS; }

SB_FUNCTION void sb_state_clear(SbState* state, const SbReduction* reduction) {
  state->words[0] = 0;
}

SB_FUNCTION void sb_state_add(SbState* state, const SbReduction* reduction, sb_u64 x, sb_u64 y,
                              sb_i32 part) {
  const sb_u64 factor = reduction->statistic == SB_DOT ? sb_integer_value(y, reduction->input) : 1;
  state->words[0] += sb_integer_value(x, reduction->input) * factor;
}

SB_FUNCTION void sb_state_absorb(SbState* state, const sb_u64* other) {
  state->words[0] += other[0];
}

SB_FUNCTION void sb_state_carry(SbState* state, const SbReduction* reduction) {}

SB_FUNCTION int sb_state_finish(SbState* state, const SbReduction* reduction, sb_u64* bits) {
  *bits = sb_wrap(state->words[0], reduction->output);
  return 1;
}
#else
typedef struct {
  SB_LOCAL sb_i64* words;
} SbState;

SB_FUNCTION sb_i32 sb_state_words(const SbReduction* reduction) {
  return sb_total_words(reduction);
}

SB_FUNCTION void sb_state_clear(SbState* state, const SbReduction* reduction) {
  for (sb_i32 i = 0; i < sb_state_words(reduction); ++i) state->words[i] = 0;
}

SB_FUNCTION void sb_state_add(SbState* state, const SbReduction* reduction, sb_u64 x, sb_u64 y,
                              sb_i32 part) {
  sb_totals_add(state->words, reduction, x, y, part);
}

SB_FUNCTION void sb_state_carry(SbState* state, const SbReduction* reduction) {
  sb_totals_carry(state->words, reduction);
}

SB_FUNCTION int sb_state_finish(SbState* state, const SbReduction* reduction, sb_u64* bits) {
  *bits = sb_totals_finish(state->words, reduction);
  return 1;
}
#endif

// The rest take SB_ROOM words of local memory, and leave alone the exact sum of a thread whose row
// is not `due`. The whole work-group calls sb_state_scan, which adds the earlier members' states to
// each, and sb_state_take_last, which gives the first member the last one's.
#if SB_STATE == SB_EXACT_STATE
#define SB_ROOM SB_EXACT_ROOM

SB_FUNCTION SbState sb_empty_state(const SbReduction* reduction, SB_LOCAL sb_u64* room, int due) {
  SbState state = {(SB_LOCAL sb_i64*)room + (due ? sb_thread() * sb_pitch_of(reduction) : 0)};
  if (due) sb_state_clear(&state, reduction);
  return state;
}

SB_FUNCTION void sb_state_merge(SbState* state, const SbReduction* reduction,
                                const SB_GLOBAL sb_i64* other) {
  for (sb_i32 i = 0; i < sb_state_words(reduction); ++i) state->words[i] += other[i];
}

/// The members share out the words, and each goes through the whole team with its own.
SB_FUNCTION void sb_state_scan(SbState* state, const SbReduction* reduction, SbTeamMember self,
                               SB_LOCAL sb_u64* room, int due) {
  const sb_i32 step = self.spacing * sb_pitch_of(reduction);
  if (due) sb_state_carry(state, reduction);
  sb_barrier();
  for (sb_i32 word = self.member; due && word < sb_state_words(reduction); word += self.members) {
    SB_LOCAL sb_i64* column = state->words + (word - self.member * step);
    for (sb_i32 i = 1; i < self.members; ++i) column[i * step] += column[(i - 1) * step];
  }
  sb_barrier();
}

/// A barrier must lie between this and any other use of the states.
SB_FUNCTION void sb_state_take_last(SbState* state, const SbReduction* reduction, SbTeamMember self,
                                    SB_LOCAL sb_u64* room, int due) {
  const sb_i32 step = self.spacing * sb_pitch_of(reduction);
  for (sb_i32 word = self.member; due && word < sb_state_words(reduction); word += self.members) {
    SB_LOCAL sb_i64* column = state->words + (word - self.member * step);
    column[0] = column[(self.members - 1) * step];
  }
}
#else
#define SB_ROOM (SB_WORDS * SB_GROUP_SIZE)

SB_FUNCTION SbState sb_empty_state(const SbReduction* reduction, SB_LOCAL sb_u64* room, int due) {
  SbState state;
  sb_state_clear(&state, reduction);
  return state;
}

SB_FUNCTION void sb_state_merge(SbState* state, const SbReduction* reduction,
                                const SB_GLOBAL sb_i64* other) {
  sb_u64 words[SB_WORDS];
  SB_UNROLLED
  for (sb_i32 i = 0; i < SB_WORDS; ++i) words[i] = (sb_u64)other[i];
  sb_state_absorb(state, words);
}

SB_FUNCTION void sb_state_scan(SbState* state, const SbReduction* reduction, SbTeamMember self,
                               SB_LOCAL sb_u64* room, int due) {
  SB_ROLLED
  for (sb_i32 gap = 1; gap < self.members; gap *= 2) {
    // A copy, since a pointer into the union would not see what was written as doubles.
    sb_u64 words[SB_WORDS];
    SB_UNROLLED
    for (sb_i32 i = 0; i < SB_WORDS; ++i) words[i] = state->words[i];
    if (sb_fetch_earlier(self, gap, words, SB_WORDS, room)) sb_state_absorb(state, words);
  }
}

SB_FUNCTION void sb_state_take_last(SbState* state, const SbReduction* reduction, SbTeamMember self,
                                    SB_LOCAL sb_u64* room, int due) {
  sb_u64 words[SB_WORDS];
  SB_UNROLLED
  for (sb_i32 i = 0; i < SB_WORDS; ++i) words[i] = state->words[i];
  sb_fetch_from(self, self.members - 1, words, SB_WORDS, room);
  SB_UNROLLED
  for (sb_i32 i = 0; i < SB_WORDS; ++i) state->words[i] = words[i];
}
#endif

/// States in global memory are carried, so that 2^30 of them can merge without another carry.
SB_FUNCTION void sb_state_store(SbState* state, const SbReduction* reduction,
                                SB_GLOBAL sb_i64* place) {
  sb_state_carry(state, reduction);
  for (sb_i32 i = 0; i < sb_state_words(reduction); ++i) place[i] = (sb_i64)state->words[i];
}

/// Whether this kernel has to do a row. The exact pass is given the refusals, if there was an
/// estimate.
SB_FUNCTION int sb_is_due(const SB_GLOBAL sb_i32* refused, sb_i64 row) {
  return SB_STATE != SB_EXACT_STATE || !refused || refused[row] != 0;
}
#endif
