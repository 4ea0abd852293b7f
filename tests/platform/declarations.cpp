// Compiles only if our declarations of CUDA, NVRTC and OpenCL agree with the vendors' headers.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <cuda.h>
#include <nvrtc.h>

#include <string_view>
#include <type_traits>
#include <utility>

#include "device/cuda_api.hpp"
#include "device/opencl_api.hpp"

namespace {

template <class T>
constexpr bool kIsInteger = std::is_integral_v<T> || std::is_enum_v<T>;

/// Whether two types travel alike: integers of one size, or pointers to such things. Our `void*`
/// may stand for a handle or a callback, but not for a pointer to a number or to a pointer.
template <class Ours, class Theirs>
constexpr bool alike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return alike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else if constexpr (kIsInteger<Ours> && kIsInteger<Theirs>) {
    return sizeof(Ours) == sizeof(Theirs);
  } else {
    return std::is_void_v<Ours> && !std::is_scalar_v<Theirs>;
  }
}

template <class Ours, class Theirs>
struct Signatures;

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
struct Signatures<OurResult(Ours...), TheirResult(Theirs...)> {
  static constexpr bool agree() {
    if constexpr (sizeof...(Ours) == sizeof...(Theirs)) {
      return alike<OurResult, TheirResult>() && (alike<Ours, Theirs>() && ...);
    } else {
      return false;
    }
  }
};

}  // namespace

#define SPELL(name) #name

// A name that the header turns into another would be looked up as an older function.
#define CHECK_FUNCTION(name, ...)                                                          \
  static_assert(std::string_view(#name) == SPELL(name), "mismatch: the symbol of " #name); \
  static_assert(Signatures<__VA_ARGS__, decltype(::name)>::agree(),                        \
                "mismatch: the signature of " #name);

#define CHECK_CONSTANT(name, vendor_name, value)                                     \
  static_assert(static_cast<long long>(name) == static_cast<long long>(vendor_name), \
                "mismatch: the value of " #name);

namespace samebits::cuda_api {
SAMEBITS_CUDA_CONSTANTS(CHECK_CONSTANT)
SAMEBITS_CUDA_FUNCTIONS(CHECK_FUNCTION)
#if CUDA_VERSION >= 12050
SAMEBITS_LATE_CUDA_FUNCTIONS(CHECK_FUNCTION)
#endif
SAMEBITS_NVRTC_FUNCTIONS(CHECK_FUNCTION)
}  // namespace samebits::cuda_api

namespace samebits::opencl_api {
SAMEBITS_OPENCL_CONSTANTS(CHECK_CONSTANT)
SAMEBITS_OPENCL_FUNCTIONS(CHECK_FUNCTION)
}  // namespace samebits::opencl_api
