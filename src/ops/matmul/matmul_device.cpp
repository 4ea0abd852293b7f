// Plans and launches the matrix product, the same way for CUDA and OpenCL.

#include "core/arithmetic.hpp"
#include "device/accelerator.hpp"
#include "ops/matmul/backends.hpp"

namespace samebits {
namespace {

/// A tile's side is this many times the span of one thread.
constexpr std::int64_t kThreadsAcross = 16;
constexpr int kSmallSpan = 4;
constexpr int kLargeSpan = 8;

std::int64_t tiles_along(std::int64_t length, int span) {
  return ceil_div(length, kThreadsAcross * span);
}

/// Large tiles load half as much for each result, but leave more of their threads idle at an edge,
/// and may be too few for the device.
int span_for(const MatmulTask& task, const DeviceTraits& traits) {
  constexpr std::int64_t kLeastForLargeTiles = 192;
  // So brief a product gains little from more tiles, and lets small cases reach the large ones.
  constexpr std::int64_t kShallow = 16;
  if (task.out.dtype() == DType::float64 || std::min(task.rows, task.columns) < kLeastForLargeTiles)
    return kSmallSpan;
  const std::int64_t tiles =
      task.matrices() * tiles_along(task.rows, kLargeSpan) * tiles_along(task.columns, kLargeSpan);
  return tiles >= traits.compute_units || task.depth <= kShallow ? kLargeSpan : kSmallSpan;
}

/// Split-K gives each chain its own work-group. It is used where the results are too few to give
/// each compute unit a full tile, and the chains are enough to repay a second launch.
std::int64_t slices_for(const MatmulTask& task, const DeviceTraits& traits, int real_bytes) {
  constexpr std::int64_t kSide = kThreadsAcross * kSmallSpan;
  constexpr std::int64_t kLeastChains = 3;
  constexpr std::int64_t kMostPartialBytes = std::int64_t{256} << 20;
  const std::int64_t chains = ceil_div(task.depth, SB_CHAIN);
  const bool splits = task.out.size() < traits.compute_units * kSide * kSide &&
                      chains >= kLeastChains &&
                      chains <= kMostPartialBytes / real_bytes / task.out.size();
  return splits ? chains : 1;
}

}  // namespace

void run_on_device(const MatmulTask& task) {
  Accelerator& accelerator = Accelerator::of(task.out.device());
  const DType type = task.out.dtype();
  if (type == DType::float64) accelerator.require_float64(type);
  const int real_bytes = type == DType::float64 ? 8 : 4;
  const int span = span_for(task, accelerator.traits());
  const Kernel kernel{
      "ops/matmul/multiply_tiles.cl",
      {{"SB_TYPE", type_code(type)}, {"SB_BYTES", size_of(type)}, {"SB_SPAN", span}}};
  SbProductParams params{.batch = {},
                         .rows = task.rows,
                         .columns = task.columns,
                         .depth = task.depth,
                         .tiles_down = tiles_along(task.rows, span),
                         .tiles_across = tiles_along(task.columns, span),
                         .slices = slices_for(task, accelerator.traits(), real_bytes),
                         .x = task.steps[0],
                         .y = task.steps[1],
                         .bias = task.steps[kBias],
                         .out = task.steps[kOut]};
  const int host_loops = describe_loops(task.batch, params.batch);
  params.batch.out.type = type_code(type);
  const std::int64_t tiles = params.batch.end * params.tiles_down * params.tiles_across;
  const std::int64_t results = params.batch.end * task.rows * task.columns;
  const auto partials =
      params.slices > 1 ? accelerator.allocate(params.slices * results * real_bytes) : nullptr;
  const std::array<Location, kOut + 1> places = {
      task.x.location(), task.y.location(),
      task.bias != nullptr ? task.bias->location() : Location(), task.out.location()};
  for (std::int64_t step = 0; step < task.matrices() / params.batch.end; ++step) {
    const PerOperand offsets = offsets_at(task.batch, host_loops, step);
    for (int i = 0; i <= kOut; ++i)
      map_operand(params.batch, i).origin = places.at(i).offset + offsets.at(i);
    accelerator.launch(
        kernel, tiles * params.slices, params,
        {places[0].base, places[1].base, places[kBias].base, partials.get(), places[kOut].base});
    if (!partials) continue;
    accelerator.launch({"ops/matmul/add_chains.cl", {{"SB_REAL_BYTES", real_bytes}}},
                       ceil_div(results, kGroupSize), params,
                       {partials.get(), places[kBias].base, places[kOut].base});
  }
}

}  // namespace samebits
