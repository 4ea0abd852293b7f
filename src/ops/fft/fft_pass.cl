// Several stages of the graph, in local memory. Before a pass, point k of transform j of a line is
// at j * span + k. Read as a matrix of `points` rows, each column is then one job, and a work-group
// takes neighbouring columns. Sweeps go from one tile to the other and keep that same order, so no
// digits are ever reversed.

#include "ops/fft/points.h"

#define SB_TILE_POINTS (SB_FFT_TILE_BYTES / (2 * SB_REAL_BYTES))

typedef struct {
  SB_LOCAL SbComplex *from, *to;
  sb_i32 column_bits, points;
  /// The length of the transforms made so far within the tile.
  sb_i32 done;
} SbTiles;

typedef struct {
  sb_i64 line, place, k;
} SbColumn;

/// Spreads strides that are powers of two over the banks.
SB_FUNCTION sb_i32 sb_bank(const SbTiles* tiles, sb_i32 point, sb_i32 column) {
  const sb_i32 index = point << tiles->column_bits | column;
  return index ^ (index >> 4 & 15);
}

/// Division in 64 bits is many times slower, and seldom needed.
SB_FUNCTION sb_i64 sb_quotient(sb_i64 a, sb_i64 b) {
  return (a | b) >> 32 == 0 ? (sb_i64)((sb_u32)a / (sb_u32)b) : a / b;
}

/// `line` is `count` for a spare column.
SB_FUNCTION SbColumn sb_column(const SbPassParams* params, sb_i32 column) {
  const sb_i64 number = (sb_group() << params->column_bits) + column;
  const sb_i64 width = sb_quotient(params->length, params->points);
  const sb_i64 inner = params->across_lines ? params->count : width;
  const sb_i64 outer = sb_quotient(number, inner);
  SbColumn at = {params->count, 0, 0};
  if (number >= params->count * width) return at;
  at.line = params->across_lines ? number - outer * inner : outer;
  at.place = params->across_lines ? outer : number - outer * inner;
  at.k = at.place - sb_quotient(at.place, params->span) * params->span;
  return at;
}

/// `twiddles` is at this thread's column.
SB_FUNCTION void sb_sweep_doublings(const SbTiles* tiles, const SB_GLOBAL SbComplex* twiddles,
                                    sb_i64 span, sb_i32 radix, int opening) {
  const sb_i32 column = sb_thread() & ((1 << tiles->column_bits) - 1);
  const sb_i32 jobs = tiles->points / radix;
  for (sb_i32 job = sb_thread() >> tiles->column_bits; job < jobs;
       job += SB_GROUP_SIZE >> tiles->column_bits) {
    // Stages of radix 2 come first, so `done` is a power of two.
    const sb_i32 k = job & (tiles->done - 1);
    SbComplex x[8];
    SbComplex w[4];
    SB_UNROLLED
    for (sb_i32 i = 0; i < radix; ++i) {
      const sb_i32 reversed = ((i & 1) << 2 | (i & 2) | i >> 2) * radix / 8;
      x[i] = tiles->from[sb_bank(tiles, job + reversed * jobs, column)];
      if (2 * i < radix) w[i] = twiddles[(i * tiles->done + k) * span];
    }
    sb_doublings(x, w, radix, opening);
    SB_UNROLLED
    for (sb_i32 i = 0; i < radix; ++i)
      tiles->to[sb_bank(tiles, (job - k) * radix + k + i * tiles->done, column)] = x[i];
  }
}

/// Twiddles points j and radix - j of each butterfly, and leaves their sum and difference there.
SB_FUNCTION void sb_pair_points(const SbTiles* tiles, const SB_GLOBAL SbComplex* twiddles,
                                sb_i64 span, sb_i32 radix) {
  const sb_i32 column = sb_thread() & ((1 << tiles->column_bits) - 1);
  const sb_i32 jobs = tiles->points / radix;
  for (sb_i32 item = sb_thread() >> tiles->column_bits; item < radix / 2 * jobs;
       item += SB_GROUP_SIZE >> tiles->column_bits) {
    const sb_i32 j = item / jobs + 1;
    const sb_i32 job = item % jobs;
    const sb_i32 k = job % tiles->done;
    const sb_i32 low = sb_bank(tiles, job + j * jobs, column);
    const sb_i32 high = sb_bank(tiles, job + (radix - j) * jobs, column);
    SbComplex a = tiles->from[low];
    SbComplex b = tiles->from[high];
    if (span * tiles->done > 1) {
      a = sb_times(twiddles[((j - 1) * tiles->done + k) * span], a);
      b = sb_times(twiddles[((radix - j - 1) * tiles->done + k) * span], b);
    }
    tiles->from[low] = sb_plus(a, b);
    tiles->from[high] = sb_minus(a, b);
  }
}

/// A thread makes outputs q and radix - q of a butterfly, and for q = 1, output 0 too.
SB_FUNCTION void sb_combine_pairs(const SbTiles* tiles, const SB_GLOBAL SbComplex* roots,
                                  sb_i32 radix) {
  const sb_i32 column = sb_thread() & ((1 << tiles->column_bits) - 1);
  const sb_i32 jobs = tiles->points / radix;
  for (sb_i32 item = sb_thread() >> tiles->column_bits; item < radix / 2 * jobs;
       item += SB_GROUP_SIZE >> tiles->column_bits) {
    const sb_i32 q = item / jobs + 1;
    const sb_i32 job = item % jobs;
    SbComplex total = tiles->from[sb_bank(tiles, job, column)];
    SbComplex even = total;
    SbComplex odd = sb_parts((sb_real)0, (sb_real)0);
    sb_i32 turn = 0;
    for (sb_i32 j = 1; 2 * j < radix; ++j) {
      turn = turn + q < radix ? turn + q : turn + q - radix;
      const SbComplex w = roots[turn];
      const SbComplex sum = tiles->from[sb_bank(tiles, job + j * jobs, column)];
      total = sb_plus(total, sum);
      even = sb_plus_scaled(even, w.re, sum);
      odd =
          sb_plus_scaled(odd, w.im, tiles->from[sb_bank(tiles, job + (radix - j) * jobs, column)]);
    }
    const sb_i32 k = job % tiles->done;
    const sb_i32 first = (job - k) * radix + k;
    if (q == 1) tiles->to[sb_bank(tiles, first, column)] = total;
    tiles->to[sb_bank(tiles, first + q * tiles->done, column)] = sb_plus_i(even, odd);
    tiles->to[sb_bank(tiles, first + (radix - q) * tiles->done, column)] = sb_minus_i(even, odd);
  }
}

/// A thread's share of a move between memory and the tile: one column, and points `step` apart.
typedef struct {
  sb_i32 column, point, step;
} SbShare;

SB_FUNCTION SbShare sb_share(sb_i32 column_bits, sb_i64 along) {
  const sb_i32 step = SB_GROUP_SIZE >> column_bits;
  const SbShare share = {along ? sb_thread() / step : sb_thread() & ((1 << column_bits) - 1),
                         along ? sb_thread() & (step - 1) : sb_thread() >> column_bits, step};
  return share;
}

SB_KERNEL fft_pass(SB_PARAMS SbPassParams params, const SB_GLOBAL sb_real* in,
                   const SB_GLOBAL SbComplex* table, SB_GLOBAL sb_real* out) {
  SB_SHARED SbComplex memory[2 * SB_TILE_POINTS];
  SbTiles tiles = {memory, memory + SB_TILE_POINTS, (sb_i32)params.column_bits,
                   (sb_i32)params.points, 1};

  const SbShare reading = sb_share(tiles.column_bits, params.read_along);
  const SbColumn source = sb_column(&params, reading.column);
  const sb_i64 width = sb_quotient(params.length, params.points);
  const int spare = source.line == params.count;
  in += spare ? 0 : sb_line_start(&params.in, source.line);
  for (sb_i32 point = reading.point; point < tiles.points; point += reading.step) {
    tiles.from[sb_bank(&tiles, point, reading.column)] =
        sb_read_point(in, &params.in, spare ? params.length : source.place + point * width);
  }

  const sb_i64 k = sb_column(&params, sb_share(tiles.column_bits, 0).column).k;
  for (sb_i32 number = 0; number < params.sweep_count; ++number) {
    const sb_i32 radix = (sb_i32)params.sweeps[number].radix;
    const SB_GLOBAL SbComplex* twiddles = table + params.sweeps[number].twiddles + k;
    const int opening = params.span == 1 && number == 0;
    sb_barrier();
    if (radix == 8) sb_sweep_doublings(&tiles, twiddles, params.span, 8, opening);
    if (radix == 4) sb_sweep_doublings(&tiles, twiddles, params.span, 4, opening);
    if (radix == 2) sb_sweep_doublings(&tiles, twiddles, params.span, 2, opening);
    if (radix % 2 != 0) sb_pair_points(&tiles, twiddles, params.span, radix);
    sb_barrier();
    if (radix % 2 != 0) sb_combine_pairs(&tiles, table + params.sweeps[number].roots, radix);
    SB_LOCAL SbComplex* written = tiles.to;
    tiles.to = tiles.from;
    tiles.from = written;
    tiles.done *= radix;
  }
  sb_barrier();

  const SbShare writing = sb_share(tiles.column_bits, params.write_along);
  const SbColumn target = sb_column(&params, writing.column);
  if (target.line == params.count) return;
  out += sb_line_start(&params.out, target.line);
  const sb_i64 first = (target.place - target.k) * params.points + target.k;
  for (sb_i32 point = writing.point; point < tiles.points; point += writing.step) {
    sb_write_point(out, &params.out, first + point * params.span,
                   tiles.from[sb_bank(&tiles, point, writing.column)],
                   sb_real_from(params.scale_bits));
  }
}
