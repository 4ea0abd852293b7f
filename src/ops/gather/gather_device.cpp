#include "core/arithmetic.hpp"
#include "device/rows.hpp"
#include "ops/gather/backends.hpp"
#include "ops/gather/indices.h"

namespace samebits {

void run_on_device(const GatherTask& task) {
  const int words = parts_of(task.dense.dtype());
  SbGatherParams params{.loops = {},
                        .along = {task.along.size, task.along.stride},
                        .words = words,
                        .word_bytes = size_of(task.dense.dtype()) / words,
                        .puts = task.puts ? 1 : 0};
  const int host_loops = describe_loops(task.loops, params.loops);
  for (std::int64_t step = 0; step < task.dense.size() / params.loops.end; ++step) {
    const PerOperand offsets = offsets_at(task.loops, host_loops, step);
    params.loops.x.origin = task.indexed.location().offset + offsets[0];
    params.loops.y.origin = task.index.location().offset + offsets[1];
    params.loops.out.origin = task.dense.location().offset + offsets[kOut];
    Accelerator::of(task.dense.device())
        .launch(
            {"ops/gather/move_by_index.cl"}, ceil_div(params.loops.end, kGroupSize), params,
            {task.indexed.location().base, task.index.location().base, task.dense.location().base});
  }
}

void assert_in_range(const View& index, std::int64_t length) {
  const int bytes = size_of(index.dtype());
  // The bits of a negative index must not pass for a large one.
  if (is_signed_integer(index.dtype()) && bytes < 8)
    length = std::min(length, std::int64_t{1} << (8 * bytes - 1));
  Accelerator::of(index.device())
      .launch({"ops/gather/assert_in_range.cl"}, ceil_div(index.size(), kGroupSize),
              SbRangeParams{device_rows(rows_of(index, 0), index), bytes, length},
              {index.location().base});
}

}  // namespace samebits
