#include "cpu/simd.hpp"
#include "ops/expansion/backends.hpp"

namespace samebits {

template <>
GrowKernel grow_kernel<simd::kIsa>(DType type) {
  return loops::grow_block_of<simd::Vectorised>(type);
}

}  // namespace samebits
