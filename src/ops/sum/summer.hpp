#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/tiling.hpp"
#include "ops/sum/kernels.hpp"
#include "ops/sum/totals.hpp"

namespace samebits {

/// One worker's scratch space, which it never initialises.
struct alignas(64) SumScratch {
  /// How many elements of a strided or narrow input are prepared at once.
  static constexpr std::int64_t kElements = 4096;

  std::array<std::uint64_t, kElements> gathered;
  std::array<std::array<std::uint64_t, kElements>, 2> prepared;
  std::array<double, 2 * kLongestRun> products;
  /// The padding keeps the fields of a ball in different cache sets.
  std::array<std::array<double, kMostBalls + 24>, std::size_t{3} * SB_MOST_BALLS> ball_fields;
  std::array<std::uint64_t, kMostBalls> results;
  std::array<std::int32_t, kMostBalls> refused;

  Balls balls(std::size_t sum = 0) {
    return {ball_fields[3 * sum].data(), ball_fields[3 * sum + 1].data(),
            ball_fields[3 * sum + 2].data()};
  }
  std::byte* result_bytes() { return reinterpret_cast<std::byte*>(results.data()); }
};

/// Lines of consecutive elements of a work type.
struct Lines {
  const void* elements = nullptr;
  std::int64_t stride = 0;
};

/// What the CPU back ends of one call share: its kernels, its scratch space, and the steps that
/// bring terms of any type and layout to those kernels.
class Summer {
 public:
  Summer(const SbReduction& reduction, Isa isa, int threads);

  [[nodiscard]] const EstimateKernels& kernels() const { return estimating_; }
  [[nodiscard]] Work work() const { return work_; }
  SumScratch& scratch(int worker) { return *reinterpret_cast<SumScratch*>(scratch_.of(worker)); }

  /// Whether elements at this stride can be read where they are, in any number.
  [[nodiscard]] bool in_place(std::int64_t stride) const { return stride == 1 && is_native(work_); }

  /// A block of `base` at `offset`, in place or else in `scratch.prepared[slot]`.
  Lines read(const void* base, std::int64_t offset, Extent lines, Extent along, SumScratch& scratch,
             int slot) const;

  /// Steps [begin, end) of a row that starts at `offset`, as one line.
  const void* read_run(const TermArray& operand, std::int64_t offset, std::int64_t begin,
                       std::int64_t end, SumScratch& scratch, int slot, Work work) const;

  /// Converts packed input elements to the work type, in `scratch.prepared[0]` if that is needed.
  const void* prepare(const void* elements, std::int64_t count, SumScratch& scratch) const;

  /// Adds terms [begin, end) of a row.
  void add_exactly(Totals& totals, const Terms& terms, std::int64_t row, std::int64_t begin,
                   std::int64_t end, int worker);

  /// Merges ball i of `from` into ball i of `into`, for balls or wrapping integers.
  void merge(Balls into, Balls from, std::int64_t i) const;

  /// Writes the results that settle at `offset` and on in `out`, and returns the others' numbers.
  std::span<const std::int32_t> settle(Balls balls, void* out, std::int64_t offset, Extent along,
                                       SumScratch& scratch) const;

 private:
  [[nodiscard]] bool is_native(Work work) const {
    return reduction_.input.bytes == size_of(work) &&
           (reduction_.input.kind == SB_FLOATING) == (work != Work::integer);
  }
  void add_run_exactly(Totals& totals, const void* x, const void* y, std::int64_t count, int part,
                       SumScratch& scratch) const;

  const SbReduction& reduction_;
  EstimateKernels estimating_;
  ExactKernels exact_;
  Work work_;
  /// The narrowest floating work type that holds the input.
  Work exact_work_;
  WorkerScratch scratch_;
};

/// Splits steps [begin, end) into blocks of at most `longest`, and calls `visit(begin, end)` on
/// each. Blocks end with the innermost loop, unless that is too short to be worth reading in place.
template <class Visit>
void for_each_block(const Extents& loops, std::int64_t begin, std::int64_t end,
                    std::int64_t longest, const Visit& visit) {
  constexpr std::int64_t kShortestRun = 128;
  const Extents one_loop = {{end, 1}};
  for_each_run(loops.back().size < kShortestRun ? one_loop : loops, begin, end, longest,
               [&](std::int64_t step, std::int64_t /*offset*/, std::int64_t count) {
                 visit(step, step + count);
               });
}

}  // namespace samebits
