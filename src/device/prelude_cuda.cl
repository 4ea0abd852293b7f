// What kernel text may use beyond C, for CUDA. Each name has a twin in prelude_opencl.cl.

typedef signed char sb_i8;
typedef unsigned char sb_u8;
typedef short sb_i16;
typedef unsigned short sb_u16;
typedef int sb_i32;
typedef unsigned int sb_u32;
typedef long long sb_i64;
typedef unsigned long long sb_u64;
typedef uint4 sb_bytes16;

#define SB_FUNCTION static __device__ __forceinline__
#define SB_OUTLINED static __device__ __noinline__
#define SB_TABLE static __device__ const
#define SB_IN_TABLE const
#define SB_UNROLLED _Pragma("unroll")
#define SB_ROLLED _Pragma("unroll 1")
#define SB_KERNEL extern "C" __global__ __launch_bounds__(SB_GROUP_SIZE) void
// Room for four work-groups is 64 registers, so a rare slow route spills rather than take more.
#define SB_LEAN_KERNEL extern "C" __global__ __launch_bounds__(SB_GROUP_SIZE, 4) void
#define SB_GLOBAL
#define SB_LOCAL
#define SB_SHARED __shared__

// Lets a kernel take the address of its parameters without a copy per thread.
#if __CUDA_ARCH__ >= 700
#define SB_PARAMS const __grid_constant__
#else
#define SB_PARAMS const
#endif

SB_FUNCTION sb_i32 sb_thread() { return (sb_i32)threadIdx.x; }
SB_FUNCTION sb_i64 sb_group() { return (sb_i64)blockIdx.x; }
SB_FUNCTION void sb_barrier() { __syncthreads(); }
SB_FUNCTION void sb_local_max(sb_i32* place, sb_i32 value) { atomicMax(place, value); }
SB_FUNCTION void sb_global_max(sb_i32* place, sb_i32 value) { atomicMax(place, value); }
SB_FUNCTION sb_u32 sb_local_add(sb_u32* place, sb_u32 value) { return atomicAdd(place, value); }
SB_FUNCTION sb_u32 sb_global_add(sb_u32* place, sb_u32 value) { return atomicAdd(place, value); }

/// Replaces each thread's words by those of thread `source`, which is in the same aligned block of
/// `reach` threads. The whole work-group calls it with one `reach`, and with `count` words of room
/// for each thread. It need not be a barrier.
SB_FUNCTION void sb_shuffle(sb_u64* words, sb_i32 count, sb_i32 source, sb_i32 reach,
                            sb_u64* room) {
  if (reach <= 32) {
    SB_UNROLLED
    for (sb_i32 i = 0; i < count; ++i) words[i] = __shfl_sync(0xffffffff, words[i], source & 31);
    return;
  }
  SB_UNROLLED
  for (sb_i32 i = 0; i < count; ++i) room[i * SB_GROUP_SIZE + sb_thread()] = words[i];
  sb_barrier();
  SB_UNROLLED
  for (sb_i32 i = 0; i < count; ++i) words[i] = room[i * SB_GROUP_SIZE + source];
  sb_barrier();
}

SB_FUNCTION sb_bytes16 sb_load16(const void* aligned) { return __ldg((const uint4*)aligned); }

SB_FUNCTION sb_i32 sb_leading_zeros(sb_u64 x) { return __clzll((sb_i64)x); }
SB_FUNCTION sb_u64 sb_multiply_high(sb_u64 a, sb_u64 b) { return __umul64hi(a, b); }

SB_FUNCTION float sb_float(sb_u32 bits) { return __uint_as_float(bits); }
SB_FUNCTION sb_u32 sb_float_bits(float x) { return __float_as_uint(x); }
SB_FUNCTION float sb_fma_float(float a, float b, float c) { return fmaf(a, b, c); }
SB_FUNCTION float sb_sqrt_float(float x) { return sqrtf(x); }

#if SB_FLOAT64
SB_FUNCTION double sb_double(sb_u64 bits) { return __longlong_as_double((sb_i64)bits); }
SB_FUNCTION sb_u64 sb_double_bits(double x) { return (sb_u64)__double_as_longlong(x); }
SB_FUNCTION double sb_fma_double(double a, double b, double c) { return fma(a, b, c); }
SB_FUNCTION double sb_sqrt_double(double x) { return sqrt(x); }
#endif
