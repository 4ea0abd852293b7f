// What kernel text may use beyond C, for OpenCL 1.2. Each name has a twin in prelude_cuda.cl.

#pragma OPENCL FP_CONTRACT OFF

typedef char sb_i8;
typedef uchar sb_u8;
typedef short sb_i16;
typedef ushort sb_u16;
typedef int sb_i32;
typedef uint sb_u32;
typedef long sb_i64;
typedef ulong sb_u64;
typedef uint4 sb_bytes16;

// Mesa's rusticl crashes on a barrier in a function that is not inlined.
#define SB_FUNCTION static inline __attribute__((always_inline))
#define SB_OUTLINED static __attribute__((noinline))
#define SB_TABLE __constant
#define SB_IN_TABLE __constant
#define SB_UNROLLED _Pragma("unroll")
#define SB_ROLLED _Pragma("unroll 1")
#define SB_KERNEL __kernel __attribute__((reqd_work_group_size(SB_GROUP_SIZE, 1, 1))) void
#define SB_LEAN_KERNEL SB_KERNEL
#define SB_GLOBAL __global
#define SB_LOCAL __local
#define SB_SHARED __local
#define SB_PARAMS const

SB_FUNCTION sb_i32 sb_thread(void) { return (sb_i32)get_local_id(0); }
SB_FUNCTION sb_i64 sb_group(void) { return (sb_i64)get_group_id(0); }
SB_FUNCTION void sb_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE); }
SB_FUNCTION void sb_local_max(__local sb_i32* place, sb_i32 value) { atomic_max(place, value); }
SB_FUNCTION void sb_global_max(__global sb_i32* place, sb_i32 value) { atomic_max(place, value); }
SB_FUNCTION sb_u32 sb_local_add(__local sb_u32* place, sb_u32 value) {
  return atomic_add(place, value);
}
SB_FUNCTION sb_u32 sb_global_add(__global sb_u32* place, sb_u32 value) {
  return atomic_add(place, value);
}

SB_FUNCTION void sb_shuffle(sb_u64* words, sb_i32 count, sb_i32 source, sb_i32 reach,
                            __local sb_u64* room) {
  for (sb_i32 i = 0; i < count; ++i) room[i * SB_GROUP_SIZE + sb_thread()] = words[i];
  sb_barrier();
  for (sb_i32 i = 0; i < count; ++i) words[i] = room[i * SB_GROUP_SIZE + source];
  sb_barrier();
}

SB_FUNCTION sb_bytes16 sb_load16(const __global void* aligned) {
  return *(const __global uint4*)aligned;
}

SB_FUNCTION sb_i32 sb_leading_zeros(sb_u64 x) { return (sb_i32)clz(x); }
SB_FUNCTION sb_u64 sb_multiply_high(sb_u64 a, sb_u64 b) { return mul_hi(a, b); }

SB_FUNCTION float sb_float(sb_u32 bits) { return as_float(bits); }
SB_FUNCTION sb_u32 sb_float_bits(float x) { return as_uint(x); }
SB_FUNCTION float sb_fma_float(float a, float b, float c) { return fma(a, b, c); }
SB_FUNCTION float sb_sqrt_float(float x) { return sqrt(x); }

#if SB_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
SB_FUNCTION double sb_double(sb_u64 bits) { return as_double(bits); }
SB_FUNCTION sb_u64 sb_double_bits(double x) { return as_ulong(x); }
SB_FUNCTION double sb_fma_double(double a, double b, double c) { return fma(a, b, c); }
SB_FUNCTION double sb_sqrt_double(double x) { return sqrt(x); }
#endif
