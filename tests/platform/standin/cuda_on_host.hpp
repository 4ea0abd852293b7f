#pragma once

// The part of CUDA C++ that the prelude may use, for the host compiler. A new primitive in
// prelude_cuda.cl needs its meaning here. The names are NVIDIA's, hence reserved.
// NOLINTBEGIN

#include "kernel_interface.hpp"

#define __CUDA_ARCH__ 900
#define __device__
#define __global__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// A section of its own, which the stand-in can find and spoil before each work-group.
#define __shared__ static __attribute__((section("standin_shared")))

#define threadIdx standin_place().thread
#define blockIdx standin_place().group
#define blockDim standin_place().threads
#define gridDim standin_place().groups

typedef __SIZE_TYPE__ size_t;

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

template <class T>
T __ldg(const T* place) {
  return *place;
}

inline void __syncthreads() { standin_barrier(); }
inline void __syncwarp(unsigned mask = ~0U) { standin_ballot(mask, 0); }
inline unsigned __ballot_sync(unsigned mask, int vote) { return standin_ballot(mask, vote); }
inline int __any_sync(unsigned mask, int vote) { return standin_ballot(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return standin_ballot(mask, vote) == mask; }

template <class T>
T __shfl_sync(unsigned mask, T value, int lane) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = standin_shuffle(mask, bits, lane & 31);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip) {
  return __shfl_sync(mask, value, threadIdx.x ^ flip);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned gap) {
  return __shfl_sync(mask, value, threadIdx.x + (threadIdx.x % 32 + gap < 32 ? gap : 0));
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned gap) {
  return __shfl_sync(mask, value, threadIdx.x - (threadIdx.x % 32 >= gap ? gap : 0));
}

// Threads take turns only at barriers, so plain code is atomic.
#define STANDIN_ATOMIC(name, combined)   \
  template <class T, class Value>        \
  T name(T* place, Value given) {        \
    const T old = *place, value = given; \
    *place = combined;                   \
    return old;                          \
  }
STANDIN_ATOMIC(atomicAdd, old + value)
STANDIN_ATOMIC(atomicSub, old - value)
STANDIN_ATOMIC(atomicAnd, (old & value))
STANDIN_ATOMIC(atomicOr, old | value)
STANDIN_ATOMIC(atomicXor, old ^ value)
STANDIN_ATOMIC(atomicMin, value < old ? value : old)
STANDIN_ATOMIC(atomicMax, value > old ? value : old)
STANDIN_ATOMIC(atomicExch, value)
inline void __threadfence() {}

inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}

inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }

static inline float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
static inline double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
static inline float sqrtf(float x) { return __builtin_sqrtf(x); }
static inline double sqrt(double x) { return __builtin_sqrt(x); }

/// Reads the arguments one by one; the second parameter's type lists those that are left.
template <class Kernel, class... Read>
void standin_call(Kernel kernel, void (*)(), const char*, const Read&... read) {
  kernel(read...);
}

template <class Kernel, class Next, class... Rest, class... Read>
void standin_call(Kernel kernel, void (*)(Next, Rest...), const char* bytes, const Read&... read) {
  standin_call(kernel, (void (*)(Rest...)) nullptr, bytes + sizeof(Next), read...,
               *(const Next*)bytes);
}

template <class... Parameters>
constexpr size_t standin_argument_bytes(void (*)(Parameters...)) {
  return (sizeof(Parameters) + ...);
}

// The linker defines these; the first two only if there is shared memory.
extern "C" __attribute__((weak)) char __start_standin_shared[], __stop_standin_shared[];
extern "C" __attribute__((visibility("hidden"))) char __ehdr_start[], _end[];

#define STANDIN_EXPORT(kernel)                                                \
  extern "C" const StandinKernel standin_kernel = {                           \
      [](const char* arguments) { standin_call(kernel, kernel, arguments); }, \
      standin_argument_bytes(kernel),                                         \
      __start_standin_shared,                                                 \
      __stop_standin_shared,                                                  \
      __ehdr_start,                                                           \
      _end};

// NOLINTEND
