// A team of threads sums each slice of each row. With `partials` it writes the slice's state there;
// otherwise it writes the result. An estimate clears the row's mark, and sets it if it is refused.

#include "ops/sum/state.h"

SB_FUNCTION void add_term(SbState* state, const SbReduction* reduction, const SB_GLOBAL sb_u8* x,
                          const SB_GLOBAL sb_u8* y, SbOffsets at) {
  const sb_i32 bytes = sb_input_type(reduction).bytes;
  const int has_factor = reduction->statistic == SB_DOT || reduction->statistic == SB_CROSS;
  for (sb_i32 part = 0; part < reduction->parts; ++part) {
    sb_state_add(
        state, reduction, sb_load_bits(x, at.x + part, bytes),
        has_factor ? sb_load_bits(y, at.y + sb_partner(reduction->statistic, part), bytes) : 0,
        part);
  }
}

#if SB_INPUT_BYTES != 0
/// Real terms along one loop, four at a time so that the waits for them overlap. Returns the first
/// of this thread's terms that is left.
SB_FUNCTION sb_i32 add_fours(SbState* state, const SbReduction* reduction, const SB_GLOBAL sb_u8* x,
                             const SB_GLOBAL sb_u8* y, SbOffsets row, SbOffsets step,
                             SbTeamMember self) {
  const int has_factor = SB_BALLS > 1 && reduction->statistic == SB_DOT;
  sb_i32 i = self.member;
  SB_ROLLED
  for (; i + 3 * self.members < self.count; i += 4 * self.members) {
    sb_u64 terms[4];
    sb_u64 factors[4];
    SB_UNROLLED
    for (sb_i32 j = 0; j < 4; ++j) {
      const sb_i64 index = self.begin + i + j * self.members;
      terms[j] = sb_load_bits(x, row.x + index * step.x, SB_INPUT_BYTES);
      factors[j] = has_factor ? sb_load_bits(y, row.y + index * step.y, SB_INPUT_BYTES) : 0;
    }
    SB_UNROLLED
    for (sb_i32 j = 0; j < 4; ++j) sb_state_add(state, reduction, terms[j], factors[j], 0);
  }
  return i;
}
#endif

#if SB_STATE == SB_BALL_STATE && SB_WORDS == 3 && (SB_INPUT_BYTES == 2 || SB_INPUT_BYTES == 4)
/// A plain double sum of narrow terms, with the range that may prove it exact.
typedef struct {
  double sum;
  sb_u32 largest, least_less_one;
} PlainSum;

SB_FUNCTION void add_plainly(PlainSum* plain, SbType type, sb_u32 bits) {
  const float x = type.bytes == 4                  ? sb_float(bits)
                  : type.format.exponent_bits == 8 ? sb_float(bits << 16)
                                                   : sb_float16_to_float(bits);
  const sb_u32 magnitude = sb_float_bits(x) & 0x7fffffff;
  plain->sum += x;
  plain->largest = magnitude > plain->largest ? magnitude : plain->largest;
  plain->least_less_one =
      magnitude - 1 < plain->least_less_one ? magnitude - 1 : plain->least_less_one;
}

/// Sums this thread's share of a packed slice with one double addition a term, 16 bytes at a time.
/// If the range does not prove that exact, goes over the same terms again with a ball.
SB_FUNCTION void add_packed(SbState* state, const SbReduction* reduction, const SB_GLOBAL sb_u8* x,
                            SbTeamMember self) {
  const SbType type = sb_input_type(reduction);
  const sb_i32 width = 16 / SB_INPUT_BYTES;
  const sb_i32 head = (sb_i32)sb_min((sb_i64)((0 - (size_t)x) & 15) / SB_INPUT_BYTES, self.count);
  const sb_i32 tail = head + (self.count - head) / width * width;
  PlainSum plain = {sb_empty_ball().hi, 0, 0xffffffff};
  sb_i32 count = 0;
#pragma unroll 4
  for (sb_i32 i = head + self.member * width; i < tail; i += self.members * width, count += width) {
    const sb_bytes16 loaded = sb_load16(x + (sb_i64)i * SB_INPUT_BYTES);
    const sb_u32 words[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
    for (sb_i32 j = 0; j < width; ++j)
      add_plainly(&plain, type,
                  SB_INPUT_BYTES == 4 ? words[j % 4] : words[j / 2] >> 16 * (j % 2) & 0xffff);
  }
  if (sb_plain_sum_error(count, sb_float(plain.largest), sb_float(plain.least_less_one + 1)) == 0) {
    sb_ball_add(&state->balls[0], plain.sum);
  } else {
    for (sb_i32 i = head + self.member * width; i < tail; i += self.members * width) {
      for (sb_i32 j = 0; j < width; ++j)
        sb_state_add(state, reduction, sb_load_bits(x, i + j, SB_INPUT_BYTES), 0, 0);
    }
  }
  for (sb_i32 i = self.member; i < head + self.count - tail; i += self.members) {
    sb_state_add(state, reduction, sb_load_bits(x, i < head ? i : i - head + tail, SB_INPUT_BYTES),
                 0, 0);
  }
}
#define HAS_PACKED_SUM 1
#endif

SB_KERNEL reduce_terms(SB_PARAMS SbReduceParams params, const SB_GLOBAL sb_u8* x,
                       const SB_GLOBAL sb_u8* y, const SB_GLOBAL SbGroup* groups,
                       const SB_GLOBAL sb_u32* sources, const SB_GLOBAL sb_i64* states,
                       SB_GLOBAL sb_i64* partials, SB_GLOBAL sb_u8* out,
                       SB_GLOBAL sb_i32* refused) {
  SB_SHARED sb_u64 room[SB_ROOM];
  const SbTerms* terms = &params.terms;
  const SbReduction* reduction = &params.reduction;
  const sb_i64 rows = terms->count * sb_max(params.groups, 1);
  const SbTeamMember self =
      sb_join_team(&params.teams, rows, params.partials ? params.partials : terms->length);
  int due = self.row < rows && sb_is_due(refused, self.row);
  if (SB_STATE == SB_BALL_STATE && due && sb_is_last(self) && self.slice == 0)
    refused[self.row] = 0;
  SbGroup group = {0, 0, 0};
  if (due && params.groups) {
    group = groups[params.first_group + self.row / terms->count];
    due = group.count > 0;
  }
  const sb_i32 words = sb_state_words(reduction);
  sb_i64 place = params.first + self.row * params.step;
  SbState state = sb_empty_state(reduction, room, due);

  if (due && params.partials) {
    for (sb_i32 i = self.member; i < self.count; i += self.members) {
      sb_state_merge(&state, reduction, states + (self.row * params.partials + i) * words);
    }
  } else if (due && params.groups) {
    const SbOffsets row = sb_row_offsets(terms, self.row % terms->count);
    const sb_i32 bytes = sb_input_type(reduction).bytes;
    const sb_i64 stride = terms->loops[terms->kept_rank].stride[0];
    place = row.y + group.destination * terms->loops[terms->kept_rank].stride[1];
    if (sb_is_last(self)) sb_state_add(&state, reduction, sb_load_bits(out, place, bytes), 0, 0);
    for (sb_i64 i = self.member; i < group.count; i += self.members) {
      sb_state_add(&state, reduction,
                   sb_load_bits(x, row.x + sources[group.first + i] * stride, bytes), 0, 0);
    }
  } else if (due) {
    const SbOffsets row = sb_row_offsets(terms, self.row);
    sb_i32 first = self.member;
#ifdef HAS_PACKED_SUM
    if (terms->reduced_rank == 1 && terms->loops[terms->kept_rank].stride[0] == 1) {
      add_packed(&state, reduction, x + (row.x + self.begin) * SB_INPUT_BYTES, self);
      first = self.count;
    }
#endif
#if SB_INPUT_BYTES != 0
    if (first < self.count && terms->reduced_rank == 1 && reduction->parts == 1) {
      const SbOffsets step = {terms->loops[terms->kept_rank].stride[0],
                              terms->loops[terms->kept_rank].stride[1]};
      first = add_fours(&state, reduction, x, y, row, step, self);
    }
#endif
    for (sb_i32 i = first; i < self.count; i += self.members) {
      add_term(&state, reduction, x, y,
               sb_offsets_at(terms, terms->kept_rank, terms->reduced_rank, self.begin + i, row));
    }
  }

  sb_state_scan(&state, reduction, self, room, due);
  if (!due || !sb_is_last(self)) return;
  if (partials) {
    sb_state_store(&state, reduction,
                   partials + (self.row * params.teams.slices + self.slice) * words);
    return;
  }
  sb_u64 bits = 0;
  const int settled = sb_state_finish(&state, reduction, &bits);
  if (settled) sb_store_bits(out, place, reduction->output.bytes, bits);
  if (!settled) refused[self.row] = 1;
}
