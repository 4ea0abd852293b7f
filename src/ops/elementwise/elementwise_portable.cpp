#include "ops/elementwise/arithmetic_loops.hpp"
#include "ops/elementwise/conversion_loops.hpp"

namespace samebits {

template <>
RunKernel arithmetic_kernel<Isa::portable>(int operation, DType type) {
  return loops::arithmetic<AsWritten>(operation, type);
}

template <>
RunLoop conversion_loop<Isa::portable>(DType from, DType to) {
  return loops::conversion<AsWritten>(from, to);
}

}  // namespace samebits
