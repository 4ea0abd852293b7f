#include "ops/sum/summer.hpp"

#include "core/gather.hpp"

namespace samebits {
namespace {

const std::byte* element_at(const void* base, std::int64_t offset, int size) {
  return static_cast<const std::byte*>(base) + offset * size;
}

std::byte* bytes_of(std::array<std::uint64_t, SumScratch::kElements>& space) {
  return reinterpret_cast<std::byte*>(space.data());
}

Work work_for(const SbReduction& reduction) {
  if (wraps(reduction)) return Work::integer;
  const bool narrow = reduction.input.kind == SB_FLOATING && reduction.input.bytes <= 4;
  // The float32 kernels keep too few bits of a sum of products for a float64 result.
  return narrow && (is_linear(reduction) || reduction.output.bytes <= 4) ? Work::float32
                                                                         : Work::float64;
}

}  // namespace

Summer::Summer(const SbReduction& reduction, Isa isa, int threads)
    : reduction_(reduction),
      estimating_(visit_isa(isa, []<Isa kIsa>() { return estimate_kernels<kIsa>(); })),
      exact_(visit_isa(isa, []<Isa kIsa>() { return exact_kernels<kIsa>(); })),
      work_(work_for(reduction)),
      exact_work_(reduction.input.bytes == 8 ? Work::float64 : Work::float32),
      scratch_(threads, sizeof(SumScratch)) {}

Lines Summer::read(const void* base, std::int64_t offset, Extent lines, Extent along,
                   SumScratch& scratch, int slot) const {
  const int size = reduction_.input.bytes;
  const std::byte* first = element_at(base, offset, size);
  if (in_place(along.stride)) return {first, lines.stride};
  std::byte* prepared = bytes_of(scratch.prepared[slot]);
  if (is_native(work_)) {
    gather(prepared, first, size, lines, along);
  } else if (along.stride == 1 && along.size >= 64) {
    for (std::int64_t line = 0; line < lines.size; ++line) {
      estimating_.widen(first + line * lines.stride * size, reduction_.input, along.size,
                        prepared + line * along.size * size_of(work_), work_);
    }
  } else {
    gather(bytes_of(scratch.gathered), first, size, lines, along);
    estimating_.widen(scratch.gathered.data(), reduction_.input, lines.size * along.size, prepared,
                      work_);
  }
  return {prepared, along.size};
}

const void* Summer::read_run(const TermArray& operand, std::int64_t offset, std::int64_t begin,
                             std::int64_t end, SumScratch& scratch, int slot, Work work) const {
  const int size = reduction_.input.bytes;
  const Extents& loops = operand.rows.reduced;
  const std::byte* elements = element_at(operand.base, offset + offset_at(loops, begin), size);
  if (loops.back().stride != 1 || begin / loops.back().size != (end - 1) / loops.back().size) {
    std::byte* packed = bytes_of(is_native(work) ? scratch.prepared[slot] : scratch.gathered);
    gather(packed, element_at(operand.base, offset, size), size, loops, begin, end);
    elements = packed;
  }
  if (is_native(work)) return elements;
  estimating_.widen(elements, reduction_.input, end - begin, scratch.prepared[slot].data(), work);
  return scratch.prepared[slot].data();
}

const void* Summer::prepare(const void* elements, std::int64_t count, SumScratch& scratch) const {
  if (is_native(work_)) return elements;
  estimating_.widen(elements, reduction_.input, count, scratch.prepared[0].data(), work_);
  return scratch.prepared[0].data();
}

void Summer::add_exactly(Totals& totals, const Terms& terms, std::int64_t row, std::int64_t begin,
                         std::int64_t end, int worker) {
  constexpr std::int64_t kFewTerms = 16;
  if (reduction_.input.kind != SB_FLOATING || end - begin <= kFewTerms) {
    for (std::int64_t i = begin; i < end; ++i) totals.add(terms, row, i);
    return;
  }
  const Extents& loops = terms.x.rows.reduced;
  const bool unprepared = is_linear(reduction_) && is_native(exact_work_) &&
                          loops.back().stride == 1 && loops.back().size >= kLongestRun;
  SumScratch& space = scratch(worker);
  for_each_block(
      loops, begin, end, unprepared ? end : kLongestRun, [&](std::int64_t from, std::int64_t to) {
        for (int part = 0; part < reduction_.parts; ++part) {
          const void* x =
              read_run(terms.x, terms.x.row_offset(row) + part, from, to, space, 0, exact_work_);
          const void* y =
              has_factor(reduction_)
                  ? read_run(terms.y,
                             terms.y.row_offset(row) + sb_partner(reduction_.statistic, part), from,
                             to, space, 1, exact_work_)
                  : x;
          add_run_exactly(totals, x, y, to - from, part, space);
        }
      });
}

void Summer::add_run_exactly(Totals& totals, const void* x, const void* y, std::int64_t count,
                             int part, SumScratch& scratch) const {
  if (is_linear(reduction_) || reduction_.statistic >= SB_VAR) {
    std::int64_t* sum =
        totals.words() + (is_linear(reduction_) ? 0 : sb_plain_sum_at(&reduction_, part));
    const SbScale scale = sb_linear_scale(reduction_.input);
    exact_work_ == Work::float32
        ? exact_.add_floats(sum, scale, static_cast<const float*>(x), count)
        : exact_.add_doubles(sum, scale, static_cast<const double*>(x), count);
    if (is_linear(reduction_)) return;
  }
  const SbScale scale = sb_main_scale(&reduction_);
  const bool subtract = reduction_.statistic == SB_CROSS && part == 1;
  if (exact_.multiply(x, y, exact_work_, count, subtract, scratch.products.data())) {
    exact_.add_doubles(totals.words(), scale, scratch.products.data(), count);
    if (exact_work_ == Work::float64)
      exact_.add_doubles(totals.words(), scale, scratch.products.data() + count, count);
    return;
  }
  for (std::int64_t i = 0; i < count; ++i) {
    sb_add_product(totals.words(), scale, sb_term(load_as<std::uint64_t>(x, i), reduction_.input),
                   sb_term(load_as<std::uint64_t>(y, i), reduction_.input), subtract ? 1 : 0);
  }
}

void Summer::merge(Balls into, Balls from, std::int64_t i) const {
  if (work_ == Work::integer) {
    return store_as(into.hi, i,
                    load_as<std::uint64_t>(into.hi, i) + load_as<std::uint64_t>(from.hi, i));
  }
  SbBall ball = into.get(i);
  sb_ball_merge(&ball, from.get(i));
  into.set(i, ball);
}

std::span<const std::int32_t> Summer::settle(Balls balls, void* out, std::int64_t offset,
                                             Extent along, SumScratch& scratch) const {
  const int size = reduction_.output.bytes;
  std::byte* first = static_cast<std::byte*>(out) + offset * size;
  const std::int64_t refusals = estimating_.settle(
      balls, along.size, reduction_.output, along.stride == 1 ? first : scratch.result_bytes(),
      scratch.refused.data());
  if (along.stride != 1) scatter(first, along, scratch.result_bytes(), size);
  return {scratch.refused.data(), static_cast<std::size_t>(refusals)};
}

}  // namespace samebits
