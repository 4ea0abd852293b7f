// A group with reductions: a team of threads for each row. In each phase the team works out the
// terms of one reduction afresh, so nothing but the results goes to memory. An estimate has
// SB_ESTIMATE_WORDS words in use, and the largest exact sum SB_TOTALS.

#include "device/teams.h"
#include "generated"
#include "ops/sum/statistic.h"

/// As samebits::graph::Statistic.
enum { SB_ROW_SUM, SB_ROW_MEAN, SB_ROW_VAR, SB_ROW_MAX };

typedef struct {
  SbGiven given;
  SbFusedLoops loops;
  SbTeams teams;
  SbReduction statistics[SB_ROW_MAX];
} SbFusedRowsParams;

#define ROOM (SB_ESTIMATE_WORDS * SB_GROUP_SIZE)

/// For the largest element, `plain.hi` is the largest so far, and `plain.lo` its place in the row.
typedef struct {
  SbBall plain, squares;
} Estimate;

SB_FUNCTION Estimate empty_estimate(sb_i32 statistic) {
  const double infinity = sb_double((sb_u64)0x7ff << 52);
  const SbBall nothing = {-infinity, infinity, 0};
  Estimate estimate;
  estimate.plain = estimate.squares = sb_empty_ball();
  if (statistic == SB_ROW_MAX) estimate.plain = nothing;
  return estimate;
}

/// NaNs are above all else. They are equal and so are zeros, and the first of equals is due.
SB_FUNCTION void keep_largest(SbBall* largest, double x, double place) {
  const int is_nan = x != x;
  const int had_nan = largest->hi != largest->hi;
  const int ties = (x == largest->hi) | (is_nan & had_nan);
  const int wins = ties ? place < largest->lo : (x > largest->hi) | is_nan;
  largest->hi = sb_pick(wins, x, largest->hi);
  largest->lo = sb_pick(wins, place, largest->lo);
}

SB_FUNCTION void merge_earlier(Estimate* own, sb_i32 statistic, SbTeamMember self, sb_i32 gap,
                               SB_LOCAL sb_u64* room) {
  sb_u64 words[6] = {sb_double_bits(own->plain.hi),    sb_double_bits(own->plain.lo),
                     sb_double_bits(own->plain.error), sb_double_bits(own->squares.hi),
                     sb_double_bits(own->squares.lo),  sb_double_bits(own->squares.error)};
  if (!sb_fetch_earlier(self, gap, words, SB_ESTIMATE_WORDS, room)) return;
  const SbBall plain = {sb_double(words[0]), sb_double(words[1]), sb_double(words[2])};
  const SbBall squares = {sb_double(words[3]), sb_double(words[4]), sb_double(words[5])};
  if (statistic == SB_ROW_MAX) {
    keep_largest(&own->plain, plain.hi, plain.lo);
    return;
  }
  sb_ball_merge(&own->plain, plain);
  if (statistic == SB_ROW_VAR) sb_ball_merge(&own->squares, squares);
}

SB_FUNCTION void add(Estimate* estimate, double x, sb_i32 place, sb_i32 statistic) {
  if (statistic == SB_ROW_MAX) {
    keep_largest(&estimate->plain, x, place);
    return;
  }
  sb_ball_add(&estimate->plain, x);
  if (statistic == SB_ROW_VAR) sb_ball_add_product(&estimate->squares, x, x);
}

SB_FUNCTION int settle(const Estimate* estimate, const SbFusedRowsParams* params, sb_i32 statistic,
                       sb_u64* bits) {
  const SbBall plain = estimate->plain;
  // A double does not keep a NaN's bits.
  if (statistic == SB_ROW_MAX) {
    *bits = sb_from_double(plain.hi, SB_TYPE);
    return plain.hi == plain.hi;
  }
  // Floats cannot overflow a double, so such a sum is that of the infinities and NaNs among them.
  if (SB_TYPE.bytes == 4 && !sb_is_finite(plain.hi)) {
    *bits = statistic == SB_ROW_VAR ? sb_nan(SB_TYPE.format) : sb_from_double(plain.hi, SB_TYPE);
    return 1;
  }
  const SbBall balls[SB_MOST_BALLS] = {statistic == SB_ROW_VAR ? estimate->squares : plain, plain,
                                       plain};
  const SbReduction* reduction = &params->statistics[statistic];
  return sb_settle(sb_estimate(balls, reduction, reduction->statistic), SB_TYPE.format, bits);
}

SB_FUNCTION SbOffsets along_row(const SbFusedLoops* loops, sb_i64 index, SbOffsets row) {
  return sb_advance(loops, (sb_i32)loops->kept_rank, (sb_i32)loops->rank, index, row);
}

/// One thread goes over the row again from `first`. Few rows need that, so it is not worth a second
/// launch. For the largest element, it only fetches that one.
SB_FUNCTION sb_u64 reduce_exactly(const SbFusedRowsParams* params, sb_i32 phase, SbOffsets at,
                                  SbRow* row, sb_i32 first, sb_i32 length, SB_LOCAL sb_i64* totals,
                                  SB_ARRAY_PARAMETERS) {
  const int is_max = SB_STATISTIC(phase) == SB_ROW_MAX;
  const SbReduction* reduction = &params->statistics[is_max ? 0 : SB_STATISTIC(phase)];
  SB_ROLLED
  for (sb_i32 i = 0; i < SB_TOTALS; ++i) totals[i] = 0;
  SB_ROLLED
  for (sb_i32 i = first; i < length; ++i) {
    const sb_u64 term =
        term_of(phase, &params->given, along_row(&params->loops, i, at), row, SB_ARRAYS);
    if (is_max) return term;
    sb_totals_add(totals, reduction, term, 0, 0);
  }
  return sb_totals_finish(totals, reduction);
}

SB_KERNEL fused_rows(SB_PARAMS SbFusedRowsParams params, SB_ARRAY_PARAMETERS) {
  SB_SHARED sb_u64 room[ROOM];
  SB_SHARED sb_u32 refusals[SB_REDUCTIONS];
  const SbFusedLoops* loops = &params.loops;
  const SbTeamMember self = sb_join_team(&params.teams, loops->count, params.statistics[0].count);
  const int has_row = self.count > 0;
  const SbOffsets at =
      sb_advance(loops, 0, (sb_i32)loops->kept_rank, has_row ? self.row : 0, loops->origins);
  SbRow row = {0};
  if (has_row) begin_phase(0, 0, &params.given, at, &row, SB_ARRAYS);
  if (sb_thread() < SB_REDUCTIONS) refusals[sb_thread()] = 0;
  sb_barrier();

  SB_ROLLED
  for (sb_i32 phase = 0; phase < SB_REDUCTIONS; ++phase) {
    const sb_i32 statistic = SB_STATISTIC(phase);
    Estimate estimate = empty_estimate(statistic);
    SB_ROLLED
    for (sb_i32 i = self.member; i < self.count; i += self.members) {
      const sb_u64 term = term_of(phase, &params.given, along_row(loops, i, at), &row, SB_ARRAYS);
      add(&estimate, sb_to_double(term, SB_TYPE), i, statistic);
    }
    SB_ROLLED
    for (sb_i32 gap = 1; gap < self.members; gap *= 2)
      merge_earlier(&estimate, statistic, self, gap, room);

    // Refused rows queue for the few exact sums that the room holds.
    sb_u64 bits = 0;
    sb_i32 ticket = -1;
    if (has_row && sb_is_last(self) && !settle(&estimate, &params, statistic, &bits))
      ticket = (sb_i32)sb_local_add(refusals + phase, 1);
    const sb_i32 first = statistic == SB_ROW_MAX && ticket >= 0 ? (sb_i32)estimate.plain.lo : 0;
    sb_i32 served = 0;
    do {
      if (ticket >= served && ticket < served + ROOM / SB_TOTALS) {
        bits = reduce_exactly(&params, phase, at, &row, first, self.count,
                              (SB_LOCAL sb_i64*)room + (ticket - served) * SB_TOTALS, SB_ARRAYS);
      }
      served += ROOM / SB_TOTALS;
      sb_barrier();
    } while (served < (sb_i32)refusals[phase]);

    sb_fetch_from(self, self.members - 1, &bits, 1, room);
    if (has_row) begin_phase(phase + 1, bits, &params.given, at, &row, SB_ARRAYS);
  }

  SB_ROLLED
  for (sb_i32 i = self.member; i < self.count; i += self.members)
    store_element(&params.given, along_row(loops, i, at), &row, SB_ARRAYS);
  if (has_row && self.member == 0) store_row(&params.given, at, &row, SB_ARRAYS);
}
