// Plans and launches the sum kernels, the same way for CUDA and OpenCL.

#include <algorithm>
#include <functional>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "device/placement.hpp"
#include "device/rows.hpp"
#include "numeric/element.hpp"
#include "ops/sum/backends.hpp"
#include "ops/sum/groups.hpp"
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

/// One run of the kernels with one form of state.
struct Pass {
  Accelerator& accelerator;
  int state;
  /// What the kernel has room for, and what this recipe uses.
  int capacity;
  std::int64_t words;
  int input_bytes;
  /// One mark per row, or null.
  const void* refused;

  [[nodiscard]] Kernel kernel(std::string_view file, bool reads_input = true) const {
    return {file,
            {{"SB_STATE", state},
             {"SB_WORDS", capacity},
             {"SB_INPUT_BYTES", reads_input ? input_bytes : 0}}};
  }

  [[nodiscard]] std::shared_ptr<const void> allocate_states(std::int64_t count) const {
    return accelerator.allocate(count * words * 8);
  }
};

/// Room for any recipe like this one, so that few builds of a kernel serve all types.
int exact_capacity(const SbRecipe& recipe) {
  const bool wide = recipe.input.kind == SB_FLOATING && recipe.input.bytes == 8;
  const DType widest = wide ? DType::complex128 : DType::complex64;
  const SbRecipe largest = make_recipe(is_linear(recipe) ? SB_SUM : SB_VAR, widest, widest, 1);
  return sb_total_words(&largest);
}

/// Estimates if the device can, then sums exactly what is left. The marks never leave the device.
void run_passes(Device device, const SbRecipe& recipe, std::int64_t rows,
                const std::function<void(const Pass&)>& run) {
  Accelerator& accelerator = Accelerator::of(device);
  if (wraps(recipe)) return run({accelerator, SB_WRAPPING_STATE, 1, 1, 0, nullptr});
  Pass exact{accelerator, SB_EXACT_STATE, exact_capacity(recipe), sb_total_words(&recipe),
             0,           nullptr};
  if (!accelerator.traits().float64 || !can_estimate(recipe)) {
    FallbackCounter::note(rows);
    return run(exact);
  }
  const Tensor refused(DType::int32, {rows}, device);
  const int words = 3 * (is_linear(recipe) ? 1 : SB_MOST_BALLS);
  exact.refused = memory_of(refused);
  run({accelerator, SB_BALL_STATE, words, words,
       recipe.input.kind == SB_FLOATING ? recipe.input.bytes : 0, exact.refused});
  run(exact);
  if (FallbackCounter::is_active()) {
    const std::vector<std::int32_t> marks = to_vector<std::int32_t>(refused);
    FallbackCounter::note(std::count(marks.begin(), marks.end(), 1));
  }
}

constexpr std::string_view kReduceTerms = "ops/sum/reduce_terms.cl";

/// Replaces each of the states by the sum of those before it in its row.
void scan_states(const Pass& pass, const SbRecipe& recipe, std::int64_t rows, std::int64_t chunks,
                 const void* states) {
  const std::int64_t parent_count = ceil_div(chunks, SB_FAN);
  const auto parents = parent_count > 1 ? pass.allocate_states(rows * parent_count) : nullptr;
  const auto launch = [&](bool down) {
    pass.accelerator.launch(
        pass.kernel("ops/sum/scan_states.cl", false), ceil_div(rows * parent_count, kGroupSize),
        SbTreeParams{recipe, rows, chunks, down ? 1 : 0}, {states, parents.get(), pass.refused});
  };
  if (parents) {
    launch(false);
    scan_states(pass, recipe, rows, parent_count, parents.get());
  }
  launch(true);
}

}  // namespace

void run_on_device(const ReduceTask& task) {
  const Rows& rows = task.terms.x.rows;
  run_passes(task.terms.device, task.recipe, rows.count, [&](const Pass& pass) {
    const TeamPlan plan = plan_teams(pass.accelerator, rows, true);
    const std::int64_t slices = plan.teams.slices;
    const auto partials = slices > 1 ? pass.allocate_states(rows.count * slices) : nullptr;
    SbReduceParams params{
        device_terms(task.terms), plan.teams, task.recipe, task.first, task.step, 0, 0};
    pass.accelerator.launch(pass.kernel(kReduceTerms), plan.groups, params,
                            {task.terms.x.base, task.terms.y.base, nullptr, nullptr, partials.get(),
                             task.out, pass.refused});
    if (slices == 1) return;
    const TeamPlan merging = plan_teams(pass.accelerator, packed_rows(rows.count, slices), false);
    params.teams = merging.teams;
    params.partials = slices;
    pass.accelerator.launch(
        pass.kernel(kReduceTerms), merging.groups, params,
        {nullptr, nullptr, nullptr, partials.get(), nullptr, task.out, pass.refused});
  });
}

void run_on_device(const ScanTask& task) {
  constexpr std::int64_t kShortestChunk = 32;
  const Rows& rows = task.terms.x.rows;
  run_passes(task.terms.device, task.recipe, rows.count, [&](const Pass& pass) {
    // Exact states are large, so fewer threads share the work.
    const std::int64_t threads =
        pass.accelerator.resident_threads() / (pass.state == SB_EXACT_STATE ? 8 : 1);
    const std::int64_t chunk =
        std::max(kShortestChunk, ceil_div(rows.length, ceil_div(threads, rows.count)));
    const std::int64_t chunks = ceil_div(rows.length, chunk);
    const auto states = chunks > 1 ? pass.allocate_states(rows.count * chunks) : nullptr;
    const auto launch = [&](bool emit) {
      pass.accelerator.launch(
          pass.kernel("ops/sum/scan_terms.cl"), ceil_div(rows.count * chunks, kGroupSize),
          SbScanParams{device_terms(task.terms), task.recipe, chunk, chunks, emit ? 1 : 0},
          {task.terms.x.base, states.get(), task.terms.y.base, pass.refused});
    };
    if (states) {
      launch(false);
      scan_states(pass, task.recipe, rows.count, chunks, states.get());
    }
    launch(true);
  });
}

void run_on_device(const ScatterTask& task) {
  const Groups groups(task.index, task.destinations);
  std::vector<std::int64_t> table;
  table.reserve(2 * groups.count() + task.index.size());
  std::int64_t longest = 0;
  for (std::int64_t group = 0; group < groups.count(); ++group) {
    table.push_back(integer_at(task.index, groups.positions[groups.begin(group)]));
    longest = std::max(longest, groups.ends[group] - groups.begin(group));
  }
  table.insert(table.end(), groups.ends.begin(), groups.ends.end());
  table.insert(table.end(), groups.positions.begin(), groups.positions.end());
  const Tensor resident = to_device(table, task.terms.device);

  // Teams are sized for a typical group, unless that would leave the largest to too few threads.
  Rows rows = task.terms.x.rows;
  rows.count *= groups.count();
  rows.length =
      std::min<std::int64_t>(std::max(task.index.size() / groups.count(), longest / 16), 1 << 20);
  run_passes(task.terms.device, task.recipe, rows.count, [&](const Pass& pass) {
    const TeamPlan plan = plan_teams(pass.accelerator, rows, false);
    pass.accelerator.launch(
        pass.kernel(kReduceTerms), plan.groups,
        SbReduceParams{device_terms(task.terms), plan.teams, task.recipe, 0, 0, 0, groups.count()},
        {task.terms.x.base, nullptr, memory_of(resident), nullptr, nullptr, task.terms.y.base,
         pass.refused});
  });
}

}  // namespace samebits
