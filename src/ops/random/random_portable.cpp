#include "ops/random/backends.hpp"

namespace samebits {

template <>
RandomKernels random_kernels<Isa::portable>() {
  return {[](SbKey key, std::uint64_t first, SbRandomBlock* batch) {
            for (std::int64_t i = 0; i < kRandomBatch; ++i) batch[i] = sb_philox(key, first + i);
          },
          loops::random_elements, loops::random_flags};
}

}  // namespace samebits
