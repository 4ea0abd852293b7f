#include "ops/expansion/backends.hpp"

#include "core/thread_pool.hpp"
#include "device/accelerator.hpp"
#include "device/placement.hpp"
#include "ops/elementwise/backends.hpp"

namespace samebits {

void run_reference(const GrowTask& task) {
  const SbType type = real_type(task.terms.dtype());
  const std::int64_t count = task.terms.size();
  auto* highs = reinterpret_cast<double*>(task.pairs.mutable_bytes());
  for (std::int64_t i = 0; i < count; ++i) {
    const double term = sb_to_double(load_bits(task.terms.bytes(), i, type.bytes), type);
    if (sb_grow(highs + i, highs + count + i, term) == 0) task.refused.push_back(i);
  }
}

void run_on_cpu(const GrowTask& task, Isa isa) {
  const DType type = task.terms.dtype();
  const GrowKernel grow = visit_isa(isa, [&]<Isa kIsa>() { return grow_kernel<kIsa>(type); });
  constexpr std::int64_t kTaskElements = 1 << 16;
  const std::int64_t count = task.terms.size();
  const std::byte* terms = task.terms.bytes();
  const std::int64_t size = size_of(type);
  auto* highs = reinterpret_cast<double*>(task.pairs.mutable_bytes());
  std::vector<std::vector<std::int64_t>> lists(ceil_div(count, kTaskElements));
  const auto grow_range = [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    alignas(64) std::int64_t marks[kGrowBlock];
    for (std::int64_t first = begin; first < end; first += kGrowBlock) {
      const std::int64_t width = std::min(kGrowBlock, end - first);
      if (!grow(highs + first, highs + count + first, terms + first * size, width, marks)) continue;
      for (std::int64_t i = 0; i < width; ++i) {
        if (marks[i] != 0) lists[begin / kTaskElements].push_back(first + i);
      }
    }
  };
  parallel_for_ranges(count, kTaskElements, threads_for(20 * static_cast<double>(count)),
                      grow_range);
  for (const auto& list : lists) task.refused.insert(task.refused.end(), list.begin(), list.end());
}

void run_on_device(const GrowTask& task) {
  const Device device = task.pairs.device();
  Accelerator& accelerator = Accelerator::of(device);
  accelerator.require_float64(DType::float64);
  const std::int64_t count = task.terms.size();
  const Tensor marks(DType::uint8, {count}, device);
  const Tensor flag(DType::int32, {}, device);
  std::int32_t any_refused = 0;
  accelerator.upload(memory_of(flag), &any_refused, sizeof(any_refused));
  accelerator.launch(
      {"ops/expansion/grow_expansions.cl"}, ceil_div(count, kGroupSize),
      SbGrowParams{task.pairs.location().offset, task.terms.location().offset,
                   type_code(task.terms.dtype()), count},
      {task.pairs.location().base, task.terms.location().base, memory_of(marks), memory_of(flag)});
  accelerator.download(&any_refused, memory_of(flag), 0, sizeof(any_refused));
  if (any_refused == 0) return;
  const std::vector<std::uint8_t> on_host = to_vector<std::uint8_t>(marks);
  for (std::int64_t i = 0; i < count; ++i) {
    if (on_host[i] != 0) task.refused.push_back(i);
  }
}

}  // namespace samebits
