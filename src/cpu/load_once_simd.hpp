#pragma once

#include "cpu/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {

/// For a loaded vector with several uses. GCC would read it again for each of them, and a vector
/// that straddles two cache lines costs two reads each time.
template <class V>
HWY_INLINE V in_register(V vector) {
#if defined(__x86_64__) && !defined(__clang__)
  asm("" : "+v"(vector.raw));
#endif
  return vector;
}

template <class D>
HWY_INLINE hn::Vec<D> load_once(D d, const void* array, std::int64_t index,
                                std::int64_t bytes = 8192) {
  return in_register(load_streaming(d, array, index, bytes));
}

}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
