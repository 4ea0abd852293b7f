#include "ops/elementwise/arithmetic_loops.hpp"
#include "ops/elementwise/conversion_loops.hpp"
#include "ops/elementwise/piecewise_loops.hpp"

namespace samebits {

template <>
RunKernel arithmetic_kernel<Isa::portable>(int operation, DType type) {
  return loops::arithmetic<AsWritten>(operation, type);
}

template <>
RunKernel piecewise_kernel<Isa::portable>(int operation, DType type) {
  return loops::piecewise<AsWritten>(operation, type);
}

template <>
RunLoop conversion_loop<Isa::portable>(DType from, DType to) {
  return loops::conversion<AsWritten>(from, to);
}

template <>
RunLoop filling_loop<Isa::portable>(int size) {
  return loops::filling<AsWritten>(size);
}

template <>
RunLoop storing_loop<Isa::portable>(DType from) {
  return loops::storing<AsWritten>(from);
}

}  // namespace samebits
