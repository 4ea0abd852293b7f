// One tile of a matrix product per work-group, and SB_SPAN by SB_SPAN results per thread. With
// `partials`, a work-group takes one chain of its tile, and leaves the rest to add_chains.cl.

#include "ops/matmul/product.h"

#if SB_BYTES == 8
typedef double real;
typedef sb_u64 word;
#define FUSED sb_fma_double
#define WIDENED(bits) sb_double(bits)
#define NARROWED(x) sb_from_double(x, sb_part_type(SB_TYPE))
#else
typedef float real;
typedef sb_u32 word;
#define FUSED sb_fma_float
#define WIDENED(bits) sb_to_float(bits, sb_part_type(SB_TYPE))
#define NARROWED(x) sb_from_float(x, sb_part_type(SB_TYPE))
#endif

#define SIDE (16 * SB_SPAN)
// Each factor has two slabs of STEP terms in local memory. One is filled while the other is read,
// so a step takes one barrier.
#define STEP (SB_SPAN == 8 || SB_BYTES == 8 ? 8 : 16)
// The padding spreads a transposing store over the banks.
#define PITCH (SIDE + 4)
#define SLAB (STEP * PITCH)
// What a thread fetches of each factor for one step.
#define RUN (SIDE * STEP / SB_GROUP_SIZE)
#define RUN_BYTES (RUN * SB_BYTES)

/// A thread's lines come in fours, which it reads from local memory at once.
SB_FUNCTION sb_i32 line_of(sb_i32 thread, sb_i32 i) { return i / 4 * 64 + thread * 4 + i % 4; }

/// Which elements of a factor a thread fetches for each step. Neighbouring threads take neighbours
/// in memory: single elements, or if `packed`, aligned runs of RUN that no edge cuts.
typedef struct {
  sb_i32 line, k, line_gap, k_gap, lines, packed;
  sb_i64 offset, gap, advance;
} Fetcher;

/// Bits as they were loaded, since to widen them would be to wait for them.
typedef union {
  word words[RUN];
  sb_u64 half_packet;
  sb_bytes16 packet;
} Held;

SB_FUNCTION Fetcher fetcher_for(const SB_GLOBAL sb_u8* factor, sb_i64 origin, sb_i64 lines,
                                sb_i64 depth, sb_i64 line_step, sb_i64 k_step) {
  const int along_k = sb_max(k_step, -k_step) <= sb_max(line_step, -line_step);
  const sb_u64 starts =
      ((size_t)factor + origin * SB_BYTES) | (along_k ? line_step : k_step) * SB_BYTES;
  Fetcher own;
  own.lines = (sb_i32)sb_min(lines, SIDE);
  own.packed = (along_k ? k_step : line_step) == 1 && starts % RUN_BYTES == 0 &&
               (along_k ? depth : own.lines) % RUN == 0;
  const sb_i32 first = own.packed ? sb_thread() * RUN : sb_thread();
  own.line = along_k ? first / STEP : first % SIDE;
  own.k = along_k ? first % STEP : first / SIDE;
  own.line_gap = own.packed ? !along_k : along_k ? SB_GROUP_SIZE / STEP : 0;
  own.k_gap = own.packed ? along_k : along_k ? 0 : SB_GROUP_SIZE / SIDE;
  own.offset = origin + own.line * line_step + own.k * k_step;
  own.gap = own.line_gap * line_step + own.k_gap * k_step;
  own.advance = STEP * k_step;
  return own;
}

/// Zeros stand for what lies past the edges. They change no total.
SB_FUNCTION void fetch(Fetcher* own, const SB_GLOBAL sb_u8* factor, sb_i64 depth_left, Held* held) {
  const sb_i32 depth = (sb_i32)sb_min(depth_left, STEP);
  SB_UNROLLED
  for (sb_i32 i = 0; i < RUN; ++i) held->words[i] = 0;
  if (!own->packed) {
    SB_UNROLLED
    for (sb_i32 i = 0; i < RUN; ++i) {
      if (own->line + i * own->line_gap < own->lines && own->k + i * own->k_gap < depth)
        held->words[i] = (word)sb_load_bits(factor, own->offset + i * own->gap, SB_BYTES);
    }
  } else if (own->line < own->lines && own->k < depth) {
    const SB_GLOBAL sb_u8* run = factor + own->offset * SB_BYTES;
    if (RUN_BYTES == 8) held->half_packet = sb_load_bits(run, 0, 8);
    if (RUN_BYTES == 16) held->packet = sb_load16(run);
  }
  own->offset += own->advance;
}

SB_FUNCTION real element_of(const Held* held, sb_i32 i, int packed) {
  return WIDENED(SB_BYTES == 2 && packed ? held->words[i / 2] >> 16 * (i % 2) & 0xffff
                                         : held->words[i]);
}

SB_FUNCTION void share(const Fetcher* own, const Held* held, SB_LOCAL real* slab) {
  real elements[RUN];
  SB_UNROLLED
  for (sb_i32 i = 0; i < RUN; ++i) elements[i] = element_of(held, i, own->packed);
  if (own->line_gap == 1) {
    // Visibly aligned, so that the stores merge. One by one they would crowd a few banks.
    SB_LOCAL real* run = slab + own->k * PITCH + own->line / RUN * RUN;
    SB_UNROLLED
    for (sb_i32 i = 0; i < RUN; ++i) run[i] = elements[i];
  } else {
    SB_UNROLLED
    for (sb_i32 i = 0; i < RUN; ++i)
      slab[(own->k + i * own->k_gap) * PITCH + own->line + i * own->line_gap] = elements[i];
  }
}

SB_KERNEL multiply_tiles(SB_PARAMS SbProductParams params, const SB_GLOBAL sb_u8* x,
                         const SB_GLOBAL sb_u8* y, const SB_GLOBAL real* bias,
                         SB_GLOBAL real* partials, SB_GLOBAL sb_u8* out) {
  SB_SHARED real x_slabs[2 * SLAB] __attribute__((aligned(16)));
  SB_SHARED real y_slabs[2 * SLAB] __attribute__((aligned(16)));
  const sb_u32 tile = (sb_u32)sb_group() / (sb_u32)params.slices;
  const sb_i64 slice = (sb_u32)sb_group() % (sb_u32)params.slices;
  const sb_u32 band = tile / (sb_u32)params.tiles_across;
  const sb_i64 matrix = band / (sb_u32)params.tiles_down;
  const sb_i64 top = (sb_i64)(band % (sb_u32)params.tiles_down) * SIDE;
  const sb_i64 left = (sb_i64)(tile % (sb_u32)params.tiles_across) * SIDE;
  const sb_i64 front = slice * SB_CHAIN;
  const sb_i64 depth = partials ? sb_min(params.depth - front, SB_CHAIN) : params.depth;
  const SbOffsets at = sb_offsets_of(&params.batch, matrix);
  Fetcher of_x = fetcher_for(x, at.x + top * params.x.row + front * params.x.column,
                             params.rows - top, depth, params.x.row, params.x.column);
  Fetcher of_y = fetcher_for(y, at.y + left * params.y.column + front * params.y.row,
                             params.columns - left, depth, params.y.column, params.y.row);
  const sb_i32 down = sb_thread() / 16;
  const sb_i32 across = sb_thread() % 16;
  const int has_results = line_of(down, 0) < of_x.lines && line_of(across, 0) < of_y.lines;

  real totals[SB_SPAN * SB_SPAN];
  real chains[SB_SPAN * SB_SPAN];
  SB_UNROLLED
  for (sb_i32 i = 0; i < SB_SPAN * SB_SPAN; ++i) totals[i] = chains[i] = 0;
  Held x_held;
  Held y_held;
  fetch(&of_x, x, depth, &x_held);
  fetch(&of_y, y, depth, &y_held);
  for (sb_i64 done = STEP; done < depth + STEP; done += STEP) {
    const sb_i32 stage = (sb_u32)done / STEP % 2;
    SB_LOCAL real* x_slab = x_slabs + stage * SLAB;
    SB_LOCAL real* y_slab = y_slabs + stage * SLAB;
    share(&of_x, &x_held, x_slab);
    share(&of_y, &y_held, y_slab);
    // The next step's loads travel while this one waits and multiplies.
    fetch(&of_x, x, depth - done, &x_held);
    fetch(&of_y, y, depth - done, &y_held);
    sb_barrier();
    if (has_results) {
      // The next term's factors are read from local memory while this one's are multiplied.
#pragma unroll 2
      for (sb_i32 k = 0; k < STEP; ++k) {
        SB_UNROLLED
        for (sb_i32 i = 0; i < SB_SPAN * SB_SPAN; ++i) {
          chains[i] = FUSED(x_slab[k * PITCH + line_of(down, i / SB_SPAN)],
                            y_slab[k * PITCH + line_of(across, i % SB_SPAN)], chains[i]);
        }
      }
    }
    if (done % SB_CHAIN == 0 || done >= depth) {
      SB_UNROLLED
      for (sb_i32 i = 0; i < SB_SPAN * SB_SPAN; ++i) {
        totals[i] += chains[i];
        chains[i] = 0;
      }
    }
  }

  // The bias is one more chain, loaded here since compilers keep a load behind any earlier store.
  if (bias && !partials) {
    SB_UNROLLED
    for (sb_i32 i = 0; i < SB_SPAN * SB_SPAN; ++i) {
      const sb_i64 row = top + line_of(down, i / SB_SPAN);
      const sb_i64 column = left + line_of(across, i % SB_SPAN);
      chains[i] = bias[at.z + sb_min(row, params.rows - 1) * params.bias.row +
                       sb_min(column, params.columns - 1) * params.bias.column];
    }
  }
  SB_UNROLLED
  for (sb_i32 i = 0; i < SB_SPAN * SB_SPAN; ++i) {
    const sb_i64 row = top + line_of(down, i / SB_SPAN);
    const sb_i64 column = left + line_of(across, i % SB_SPAN);
    if (row >= params.rows || column >= params.columns) continue;
    if (partials) {
      partials[((slice * params.batch.end + matrix) * params.rows + row) * params.columns +
               column] = totals[i];
      continue;
    }
    sb_store_bits(out, at.out + row * params.out.row + column * params.out.column, SB_BYTES,
                  NARROWED(totals[i] + chains[i]));
  }
}
