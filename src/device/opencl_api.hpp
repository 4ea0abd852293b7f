#pragma once

// The part of OpenCL 1.2 that we call, declared here so that the build needs no OpenCL headers.

#include <cstddef>
#include <cstdint>

#include "device/shared_library.hpp"

namespace samebits::opencl_api {

using Status = std::int32_t;
using Handle = void*;
using Uint = std::uint32_t;
using Bitfield = std::uint64_t;
using Size = std::size_t;

// Our name, the header's name, the value.
#define SAMEBITS_OPENCL_CONSTANTS(X)                             \
  X(kAllocationFailure, CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)    \
  X(kOutOfHostMemory, CL_OUT_OF_HOST_MEMORY, -6)                 \
  X(kInvalidBufferSize, CL_INVALID_BUFFER_SIZE, -61)             \
  X(kAllDeviceTypes, CL_DEVICE_TYPE_ALL, 0xFFFFFFFF)             \
  X(kPlatformName, CL_PLATFORM_NAME, 0x0902)                     \
  X(kComputeUnits, CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002)          \
  X(kMaxGroupSize, CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)        \
  X(kSingleConfig, CL_DEVICE_SINGLE_FP_CONFIG, 0x101B)           \
  X(kLittleEndian, CL_DEVICE_ENDIAN_LITTLE, 0x1026)              \
  X(kCompilerAvailable, CL_DEVICE_COMPILER_AVAILABLE, 0x1028)    \
  X(kDeviceName, CL_DEVICE_NAME, 0x102B)                         \
  X(kDriverVersion, CL_DRIVER_VERSION, 0x102D)                   \
  X(kDeviceVersion, CL_DEVICE_VERSION, 0x102F)                   \
  X(kDevicePlatform, CL_DEVICE_PLATFORM, 0x1031)                 \
  X(kDoubleConfig, CL_DEVICE_DOUBLE_FP_CONFIG, 0x1032)           \
  X(kSubnormals, CL_FP_DENORM, 1 << 0)                           \
  X(kInfinityAndNan, CL_FP_INF_NAN, 1 << 1)                      \
  X(kRoundToNearest, CL_FP_ROUND_TO_NEAREST, 1 << 2)             \
  X(kExactDivision, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 1 << 7) \
  X(kReadWrite, CL_MEM_READ_WRITE, 1)                            \
  X(kBinarySizes, CL_PROGRAM_BINARY_SIZES, 0x1165)               \
  X(kBinaries, CL_PROGRAM_BINARIES, 0x1166)                      \
  X(kBuildLog, CL_PROGRAM_BUILD_LOG, 0x1183)

#define SAMEBITS_OPENCL_FUNCTIONS(X)                                                            \
  X(clGetPlatformIDs, Status(Uint, Handle*, Uint*))                                             \
  X(clGetPlatformInfo, Status(Handle, Uint, Size, void*, Size*))                                \
  X(clGetDeviceIDs, Status(Handle, Bitfield, Uint, Handle*, Uint*))                             \
  X(clGetDeviceInfo, Status(Handle, Uint, Size, void*, Size*))                                  \
  X(clCreateContext, Handle(const std::intptr_t*, Uint, const Handle*, void*, void*, Status*))  \
  X(clCreateCommandQueue, Handle(Handle, Handle, Bitfield, Status*))                            \
  X(clCreateBuffer, Handle(Handle, Bitfield, Size, void*, Status*))                             \
  X(clReleaseMemObject, Status(Handle))                                                         \
  X(clEnqueueWriteBuffer,                                                                       \
    Status(Handle, Handle, Uint, Size, Size, const void*, Uint, const Handle*, Handle*))        \
  X(clEnqueueReadBuffer,                                                                        \
    Status(Handle, Handle, Uint, Size, Size, void*, Uint, const Handle*, Handle*))              \
  X(clFinish, Status(Handle))                                                                   \
  X(clCreateProgramWithSource, Handle(Handle, Uint, const char**, const Size*, Status*))        \
  X(clCreateProgramWithBinary,                                                                  \
    Handle(Handle, Uint, const Handle*, const Size*, const unsigned char**, Status*, Status*))  \
  X(clBuildProgram, Status(Handle, Uint, const Handle*, const char*, void*, void*))             \
  X(clGetProgramInfo, Status(Handle, Uint, Size, void*, Size*))                                 \
  X(clGetProgramBuildInfo, Status(Handle, Handle, Uint, Size, void*, Size*))                    \
  X(clReleaseProgram, Status(Handle))                                                           \
  X(clCreateKernel, Handle(Handle, const char*, Status*))                                       \
  X(clSetKernelArg, Status(Handle, Uint, Size, const void*))                                    \
  X(clEnqueueNDRangeKernel, Status(Handle, Handle, Uint, const Size*, const Size*, const Size*, \
                                   Uint, const Handle*, Handle*))

SAMEBITS_OPENCL_CONSTANTS(SAMEBITS_DEFINE_CONSTANT)

struct Functions {
#ifdef __APPLE__
  SharedLibrary library{"/System/Library/Frameworks/OpenCL.framework/OpenCL"};
#else
  SharedLibrary library{"libOpenCL.so.1"};
#endif
  SAMEBITS_OPENCL_FUNCTIONS(SAMEBITS_BIND_FUNCTION)
};

}  // namespace samebits::opencl_api
