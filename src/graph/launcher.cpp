// Launches the generated kernels, the same way for CUDA and OpenCL.

#include <algorithm>
#include <cstring>

#include "core/arithmetic.hpp"
#include "device/packets.hpp"
#include "device/rows.hpp"
#include "graph/emitter.hpp"
#include "graph/fused.h"
#include "graph/row_reducer.hpp"
#include "ops/elementwise/backends.hpp"

namespace samebits::graph {
namespace {

/// A kernel's parameters, field by field. The structs of fused.h have no size on the host.
using Words = std::vector<std::int64_t>;
using Buffers = std::vector<const void*>;

template <class Fields>
void append(Words& words, const Fields& fields) {
  static_assert(sizeof(Fields) % sizeof(std::int64_t) == 0);
  words.resize(words.size() + sizeof(Fields) / sizeof(std::int64_t));
  std::memcpy(&words.back() + 1 - sizeof(Fields) / sizeof(std::int64_t), &fields, sizeof(Fields));
}

/// SbGiven.
Words given_words(const GroupTask& task) {
  Words words;
  for (const Tensor* array : task.arrays) words.push_back(type_code(array->dtype()));
  words.insert(words.end(), task.scalars.begin(), task.scalars.end());
  words.push_back(0);
  return words;
}

void append_buffers(Buffers& buffers, const GroupTask& task) {
  for (const Tensor* array : task.arrays) buffers.push_back(array->location().base);
}

/// The loops as the first array that moves along a row sees them, which decides the teams' shape.
Rows rows_of_main_array(const GroupLoops& loops) {
  const auto& inner = loops.reduced.back().strides;
  const auto main = std::ranges::find_if(inner, [](std::int64_t stride) { return stride != 0; });
  const auto array = main == inner.end() ? 0 : main - inner.begin();
  Rows rows;
  for (const ArrayLoop& loop : loops.kept) {
    rows.kept.push_back({loop.size, loop.strides.at(array)});
    rows.count *= loop.size;
  }
  for (const ArrayLoop& loop : loops.reduced) {
    rows.reduced.push_back({loop.size, loop.strides.at(array)});
    rows.length *= loop.size;
  }
  return rows;
}

/// No row is sliced, so where that leaves the device idle, fewer columns share a work-group.
TeamPlan whole_row_teams(const Accelerator& accelerator, const Rows& rows) {
  // Eight neighbouring floats still fill a sector of memory.
  constexpr std::int64_t kLeastColumns = 8;
  TeamPlan plan = plan_teams(accelerator, rows, false);
  std::int64_t& bits = plan.teams.team_bits;
  while (plan.teams.across_rows != 0 && plan.groups * kGroupSize < accelerator.resident_threads() &&
         kGroupSize >> bits > kLeastColumns && 16 << bits < rows.length)
    plan.groups = ceil_div(rows.count, kGroupSize >> ++bits);
  return plan;
}

/// Tasks of one source and equal types, each with these loops or else flat.
PacketPlan packets_for(std::span<const GroupTask* const> tasks, std::span<const ArrayLoop> loops) {
  std::int64_t elements = 0;
  for (const GroupTask* task : tasks) elements += element_count(task->group.domain);
  if (!deserves_packets(elements)) return {};
  const GroupTask& model = *tasks[0];
  std::vector<PacketArray> arrays;
  for (int i = 0; i < std::ssize(model.arrays); ++i) {
    const DType type = model.arrays[i]->dtype();
    PacketArray array{type_code(type), size_of(type), i >= model.first_store(),
                      loops.back().strides.at(i)};
    for (const GroupTask* task : tasks) array.starts_at(*task->arrays[i]);
    for (const ArrayLoop& loop : loops.first(loops.size() - 1))
      array.repeats_every(loop.strides.at(i));
    arrays.push_back(array);
  }
  // Each element is a copy of the group's code.
  const bool has_maths = std::ranges::any_of(model.group.instructions, [](const Instruction& one) {
    return one.kind == Instruction::Kind::map && is_maths(one.detail);
  });
  return plan_packets(arrays, static_cast<int>(loops.size()), loops.back().size, has_maths ? 4 : 8);
}

struct Launch {
  Kernel kernel;
  std::int64_t groups = 0;
  Words words = {};
  Buffers buffers = {};

  [[nodiscard]] std::int64_t bytes() const { return 8 * (std::ssize(words) + std::ssize(buffers)); }

  void start(Accelerator& accelerator) const {
    accelerator.launch_with_bytes(kernel, groups, std::as_bytes(std::span(words)), buffers);
  }
};

/// Nothing if the kernel has no room for the task.
std::optional<Launch> single_launch(const GroupTask& task, const Accelerator& accelerator) {
  const Group& group = task.group;
  const GroupLoops loops(task);
  const Rows rows = rows_of_main_array(loops);
  std::vector<ArrayLoop> all = loops.kept;
  if (group.axes != 0) all.insert(all.end(), loops.reduced.begin(), loops.reduced.end());
  if (all.size() > SB_FUSED_LOOPS) return std::nullopt;

  const PacketPlan packets = group.axes == 0 ? packets_for(std::array{&task}, all) : PacketPlan();
  Launch launch{{"graph/fused_map.cl", {}, packets.text + group.source},
                ceil_div(rows.count, std::int64_t{kGroupSize} * packets.elements),
                given_words(task)};
  Words& words = launch.words;
  words.insert(words.end(), {rows.count, std::ssize(loops.kept), std::ssize(all)});
  for (const Tensor* array : task.arrays) words.push_back(array->location().offset);
  all.resize(SB_FUSED_LOOPS);
  for (const ArrayLoop& loop : all) {
    words.insert(words.end(), {loop.size, static_cast<std::int64_t>(inverse_of(loop.size))});
    words.insert(words.end(), loop.strides.begin(), loop.strides.begin() + task.arrays.size());
  }
  append_buffers(launch.buffers, task);

  if (group.axes != 0) {
    const TeamPlan teams = whole_row_teams(accelerator, rows);
    const DType type =
        std::ranges::find(group.instructions, Instruction::Kind::reduce, &Instruction::kind)->dtype;
    append(words, teams.teams);
    for (const Statistic statistic : {Statistic::sum, Statistic::mean, Statistic::var})
      append(words, describe(statistic, type, rows.length));
    const bool has_variance = std::ranges::any_of(group.instructions, [](const Instruction& one) {
      return one.kind == Instruction::Kind::reduce &&
             one.detail == static_cast<int>(Statistic::var);
    });
    const SbReduction widest =
        describe(has_variance ? Statistic::var : Statistic::sum, type, rows.length);
    launch.kernel.file = "graph/fused_rows.cl";
    launch.kernel.constants = {{"SB_ESTIMATE_WORDS", has_variance ? 6 : 3},
                               {"SB_TOTALS", sb_total_words(&widest)}};
    launch.groups = teams.groups;
  }
  return launch.bytes() <= accelerator.argument_bytes() ? std::optional(launch) : std::nullopt;
}

/// Whether element i of the loop is element i of each buffer.
bool is_flat(const GroupTask& task) {
  const GroupLoops loops(task);
  for (std::size_t i = 0; i < task.arrays.size(); ++i) {
    if (task.arrays[i]->location().offset != 0 ||
        (loops.kept[0].size > 1 && loops.kept[0].strides.at(i) != 1))
      return false;
  }
  return loops.kept.size() == 1;
}

/// The tasks are flat, and have equal types and scalars.
void launch_in_batches(std::span<const GroupTask* const> tasks, Accelerator& accelerator) {
  // More sets than this would take longer to choose among than a launch does.
  constexpr std::int64_t kMostSets = 64;
  const Group& group = tasks[0]->group;
  const Words given = given_words(*tasks[0]);
  const std::int64_t arrays = std::ssize(tasks[0]->arrays);
  const std::int64_t sets =
      std::min(kMostSets, (accelerator.argument_bytes() / 8 - std::ssize(given)) / (arrays + 1));
  ArrayLoop flat = {};
  flat.strides.fill(1);
  const PacketPlan packets = packets_for(tasks, {&flat, 1});
  const std::int64_t per_group = std::int64_t{kGroupSize} * packets.elements;
  const Kernel kernel{
      "graph/fused_batch.cl", {}, packets.text + group.source + emit_batch(group, sets)};
  for (std::int64_t first = 0; first < std::ssize(tasks); first += sets) {
    Launch launch{kernel, 0, given};
    for (const GroupTask* task : tasks.subspan(first, std::min(sets, std::ssize(tasks) - first))) {
      launch.words.push_back(launch.groups * per_group + element_count(task->group.domain));
      launch.groups = ceil_div(launch.words.back(), per_group);
      append_buffers(launch.buffers, *task);
    }
    const std::int64_t end = launch.words.back();
    launch.words.resize(given.size() + sets, end);
    launch.buffers.resize(arrays * sets);
    launch.start(accelerator);
  }
}

}  // namespace

bool fits_a_kernel(const GroupTask& task, Device device) {
  return single_launch(task, Accelerator::of(device)).has_value();
}

void run_on_device(std::span<const GroupTask> tasks, Device device) {
  Accelerator& accelerator = Accelerator::of(device);
  const auto launch_alone = [&](const GroupTask& task) {
    if (const std::optional<Launch> launch = single_launch(task, accelerator))
      launch->start(accelerator);
  };
  std::map<Words, std::vector<const GroupTask*>> alike;
  for (const GroupTask& task : tasks) {
    if (tasks.size() > 1 && is_flat(task)) {
      alike[given_words(task)].push_back(&task);
    } else {
      launch_alone(task);
    }
  }
  for (const auto& [given, batch] : alike)
    batch.size() > 1 ? launch_in_batches(batch, accelerator) : launch_alone(*batch[0]);
}

}  // namespace samebits::graph
