// The definition of reading and writing by index.

#include <cstring>

#include "ops/gather/backends.hpp"

namespace samebits {

void run_reference(const GatherTask& task) {
  const std::int64_t size = size_of(task.dense.dtype());
  for (std::int64_t element = 0; element < task.dense.size(); ++element) {
    const PerOperand at = offsets_at(task.loops, task.loops.size(), element);
    const std::int64_t partner = at[0] + task.offset_of(task.index.data<std::int64_t>()[at[1]]);
    std::byte* indexed = MutableView(task.indexed).mutable_bytes() + partner * size;
    std::byte* dense = MutableView(task.dense).mutable_bytes() + at[kOut] * size;
    std::memcpy(task.puts ? indexed : dense, task.puts ? dense : indexed, size);
  }
}

}  // namespace samebits
