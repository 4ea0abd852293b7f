#include "ops/expansion/backends.hpp"

namespace samebits {

template <>
GrowKernel grow_kernel<Isa::portable>(DType type) {
  return loops::grow_block_of<AsWritten>(type);
}

}  // namespace samebits
