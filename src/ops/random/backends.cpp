#include "ops/random/backends.hpp"

#include "core/arithmetic.hpp"
#include "core/thread_pool.hpp"
#include "device/accelerator.hpp"
#include "ops/elementwise/backends.hpp"

namespace samebits {

void run_reference(const RandomTask& task) {
  const SbType type = real_type(task.out.dtype());
  for (std::int64_t i = 0; i < task.out.size(); ++i) {
    const std::int64_t word = type.bytes == 8 ? 2 * i : i;
    const SbRandomBlock block = sb_philox(task.key, word / 4);
    store_bits(task.out.mutable_bytes(), i, type.bytes,
               type.bytes == 1
                   ? sb_random_flag(block.words[word % 4], task.threshold)
                   : sb_random_element(block.words[word % 4], block.words[word % 4 | 1], type));
  }
}

void run_on_cpu(const RandomTask& task, Isa isa) {
  const RandomKernels kernels = visit_isa(isa, []<Isa kIsa>() { return random_kernels<kIsa>(); });
  constexpr std::int64_t kTaskElements = 1 << 16;
  const std::int64_t size = task.out.size();
  const std::int64_t per_batch = kRandomBatch * task.per_block();
  const DType type = task.out.dtype();
  parallel_for_ranges(size, kTaskElements, threads_for(8 * static_cast<double>(size)),
                      [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
                        alignas(64) SbRandomBlock batch[kRandomBatch];
                        for (std::int64_t i = begin; i < end; i += per_batch) {
                          kernels.blocks(task.key, i / task.per_block(), batch);
                          void* out = task.out.mutable_bytes() + i * size_of(type);
                          const std::int64_t count = std::min(per_batch, end - i);
                          if (type == DType::boolean) {
                            kernels.flags(batch, task.threshold, out, count);
                          } else {
                            kernels.elements(batch, type, out, count);
                          }
                        }
                      });
}

void run_on_device(const RandomTask& task) {
  SbRandomParams params{task.key, type_code(task.out.dtype()), task.out.size(), task.threshold, 0,
                        0};
  const View* stored = task.stored_key;
  if (stored != nullptr) {
    params.seed_place = stored->location().offset;
    params.offset_place = params.seed_place + stored->strides()[0];
  }
  Accelerator::of(task.out.device())
      .launch({"ops/random/fill_random.cl"},
              ceil_div(task.out.size(), task.per_block() * kGroupSize), params,
              {stored != nullptr ? stored->location().base : nullptr, task.out.location().base});
}

}  // namespace samebits
