// Plans and launches the sum kernels, the same way for CUDA and OpenCL.

#include <algorithm>
#include <bit>
#include <functional>

#include "core/arithmetic.hpp"
#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "device/placement.hpp"
#include "device/rows.hpp"
#include "numeric/element.hpp"
#include "ops/sum/backends.hpp"
#include "ops/sum/state.h"

namespace samebits {
namespace {

SbTerms device_terms(const Terms& terms) {
  const Rows& x = terms.x.rows;
  const Rows& y = terms.y.rows;
  if (x.kept.size() + x.reduced.size() > SB_MOST_LOOPS) {
    throw DeviceError(concat(terms.device, " sums over at most ", int{SB_MOST_LOOPS},
                             " axes that do not merge; use the CPU"));
  }
  SbTerms packed = {
      {terms.x.origin, terms.y.origin}, x.count, x.length, x.kept.size(), x.reduced.size(), {}};
  auto* next = packed.loops;
  for (const auto loops : {&Rows::kept, &Rows::reduced}) {
    for (int i = 0; i < (x.*loops).size(); ++i)
      *next++ = {(x.*loops)[i].size, {(x.*loops)[i].stride, (y.*loops)[i].stride}};
  }
  return packed;
}

using Buffer = std::shared_ptr<const void>;

/// One run of the kernels with one form of state.
struct Pass {
  Accelerator& accelerator;
  const SbReduction& reduction;
  int state;
  int words;
  int input_bytes = 0;
  /// One mark per row, or null.
  const void* refused = nullptr;

  [[nodiscard]] Kernel kernel(std::string_view file) const {
    return {file,
            {{"SB_STATE", state},
             {"SB_WORDS", state == SB_EXACT_STATE ? 0 : words},
             {"SB_INPUT_BYTES", input_bytes}}};
  }

  /// Only so many threads take part as have room for an exact sum and `more_words`.
  [[nodiscard]] TeamPlan teams(const Rows& rows, bool may_slice, int more_words = 0) const {
    const unsigned fitting = SB_EXACT_ROOM / (sb_pitch_of(&reduction) + more_words);
    const int threads = std::min(static_cast<int>(std::bit_floor(fitting)), kGroupSize);
    return plan_teams(accelerator, rows, may_slice, state == SB_EXACT_STATE ? threads : kGroupSize);
  }

  struct Arrays {
    const void* x = nullptr;
    const void* y = nullptr;
    const void* groups = nullptr;
    const void* sources = nullptr;
    const void* states = nullptr;
    const void* partials = nullptr;
    const void* out = nullptr;
  };

  void reduce(std::int64_t groups, const SbReduceParams& params, const Arrays& in) const {
    accelerator.launch(
        kernel("ops/sum/reduce_terms.cl"), groups, params,
        {in.x, in.y, in.groups, in.sources, in.states, in.partials, in.out, refused});
  }

  /// The state of each slice of each row.
  [[nodiscard]] Buffer total_slices(const Terms& terms, const TeamPlan& plan) const {
    Buffer partials = accelerator.allocate(terms.x.rows.count * plan.teams.slices * words * 8);
    reduce(plan.groups, {device_terms(terms), plan.teams, reduction, 0, 0, 0, 0, 0},
           {.x = terms.x.base, .y = terms.y.base, .partials = partials.get()});
    return partials;
  }
};

/// Estimates if the device can, then sums exactly what is left. The marks never leave the device.
void run_passes(Device device, const SbReduction& reduction, std::int64_t rows,
                const std::function<void(const Pass&)>& run) {
  Accelerator& accelerator = Accelerator::of(device);
  if (wraps(reduction)) return run({accelerator, reduction, SB_WRAPPING_STATE, 1});
  Pass exact{accelerator, reduction, SB_EXACT_STATE, sb_total_words(&reduction)};
  if (!accelerator.traits().float64 || !can_estimate(reduction)) {
    FallbackCounter::note(rows);
    return run(exact);
  }
  const Tensor refused(DType::int32, {rows}, device);
  const int words = 3 * (is_linear(reduction) ? 1 : SB_MOST_BALLS);
  exact.refused = memory_of(refused);
  run({accelerator, reduction, SB_BALL_STATE, words,
       reduction.input.kind == SB_FLOATING ? reduction.input.bytes : 0, exact.refused});
  run(exact);
  if (FallbackCounter::is_active()) {
    const std::vector<std::int32_t> marks = to_vector<std::int32_t>(refused);
    FallbackCounter::note(std::count(marks.begin(), marks.end(), 1));
  }
}

/// What group_index.cl makes of an index array.
struct Grouping {
  Buffer table;
  Buffer sources;
};

Grouping group_index(Accelerator& accelerator, const View& index, SbGroupingParams params) {
  const Buffer tallies = accelerator.allocate(byte_count(params.destinations + 2, 4));
  const Buffer ranks = accelerator.allocate(byte_count(params.length, 4));
  Grouping made{
      accelerator.allocate(byte_count(params.groups + params.large_groups, sizeof(SbGroup))),
      accelerator.allocate(byte_count(params.length, 4))};
  for (const auto& [step, threads] :
       {std::pair(SB_CLEAR_TALLIES, std::max(params.destinations + 2, params.large_groups)),
        std::pair(SB_COUNT_SOURCES, params.length), std::pair(SB_RESERVE_STRETCHES, params.groups),
        std::pair(SB_LIST_SOURCES, params.length)}) {
    params.step = step;
    accelerator.launch(
        {"ops/sum/group_index.cl"}, ceil_div(threads, kGroupSize), params,
        {index.location().base, tallies.get(), ranks.get(), made.table.get(), made.sources.get()});
  }
  return made;
}

}  // namespace

void run_on_device(const ReduceTask& task) {
  const Terms& terms = task.terms;
  const Rows& rows = terms.x.rows;
  run_passes(terms.device, task.reduction, rows.count, [&](const Pass& pass) {
    const TeamPlan plan = pass.teams(rows, true);
    SbReduceParams params{
        device_terms(terms), plan.teams, task.reduction, task.first, task.step, 0, 0, 0};
    if (plan.teams.slices == 1)
      return pass.reduce(plan.groups, params,
                         {.x = terms.x.base, .y = terms.y.base, .out = task.out});
    const Buffer partials = pass.total_slices(terms, plan);
    const TeamPlan merging = pass.teams(packed_rows(rows.count, plan.teams.slices), false);
    params.teams = merging.teams;
    params.partials = plan.teams.slices;
    pass.reduce(merging.groups, params, {.states = partials.get(), .out = task.out});
  });
}

void run_on_device(const ScanTask& task) {
  const Terms& terms = task.terms;
  run_passes(terms.device, task.reduction, terms.x.rows.count, [&](const Pass& pass) {
    const TeamPlan plan = pass.teams(terms.x.rows, true, SB_RUN_PITCH);
    const Buffer partials = plan.teams.slices > 1 ? pass.total_slices(terms, plan) : nullptr;
    pass.accelerator.launch(pass.kernel("ops/sum/scan_terms.cl"), plan.groups,
                            SbScanParams{device_terms(terms), plan.teams, task.reduction},
                            {terms.x.base, partials.get(), terms.y.base, pass.refused});
  });
}

void run_on_device(const ScatterTask& task) {
  const Terms& terms = task.terms;
  Accelerator& accelerator = Accelerator::of(terms.device);
  const std::int64_t length = task.index.size();
  if (length > UINT32_MAX) {
    throw DeviceError(concat(terms.device, " takes at most ", UINT32_MAX, " indices, got ", length,
                             "; use the CPU"));
  }
  // A kernel may have been left to assert the range, and then no index is in it.
  if (task.destinations == 0) return;
  // The host never learns the groups' sizes. So teams are sized for the average, and the few groups
  // that can be far above it get teams of their own, unless those would be no larger.
  const std::int64_t groups = std::min(task.destinations, length);
  Rows typical = terms.x.rows;
  typical.count *= groups;
  typical.length = length / groups;
  Rows largest = terms.x.rows;
  largest.length = std::min<std::int64_t>(length, 1 << 20);
  const bool has_large = plan_teams(accelerator, largest, false).teams.team_bits >
                         plan_teams(accelerator, typical, false).teams.team_bits;
  const std::int64_t limit = has_large ? std::max<std::int64_t>(16 * typical.length, 256) : length;
  const std::int64_t large_groups = length / (limit + 1);
  const Grouping grouping = group_index(
      accelerator, task.index,
      {0, real_type(task.index.dtype()), task.index.location().offset, task.index.strides()[0],
       length, task.destinations, groups, large_groups, limit});

  const auto add_groups = [&](Rows model, std::int64_t first, std::int64_t count) {
    const std::int64_t rows = terms.x.rows.count * count;
    model.length = std::min(model.length, largest.length);
    run_passes(terms.device, task.reduction, rows, [&](const Pass& pass) {
      const SbTeams teams = pass.teams(model, false).teams;
      pass.reduce(ceil_div(rows, std::int64_t{1} << (teams.thread_bits - teams.team_bits)),
                  {device_terms(terms), teams, task.reduction, 0, 0, 0, count, first},
                  {.x = terms.x.base,
                   .groups = grouping.table.get(),
                   .sources = grouping.sources.get(),
                   .out = terms.y.base});
    });
  };
  add_groups(typical, 0, groups);
  if (large_groups > 0) add_groups(largest, groups, large_groups);
}

}  // namespace samebits
