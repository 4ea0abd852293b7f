#pragma once

// The parts of the CUDA driver and of NVRTC that we call, declared here so that the build needs no
// CUDA toolkit. Names are those of the exported symbols, which is why some end in _v2.

#include <cstddef>
#include <cstdint>

#include "device/shared_library.hpp"

namespace samebits::cuda_api {

using Status = int;
using Handle = void*;
using Address = std::uint64_t;
using Size = std::size_t;

// Our name, the header's name, the value.
#define SAMEBITS_CUDA_CONSTANTS(X)                                      \
  X(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY, 2)                          \
  X(kNotReady, CUDA_ERROR_NOT_READY, 600)                               \
  X(kRelaxedCapture, CU_STREAM_CAPTURE_MODE_RELAXED, 2)                 \
  X(kMultiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)     \
  X(kCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  X(kCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
  X(kHasMemoryPools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)   \
  X(kPointerDevice, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)             \
  X(kLaunchEnd, CU_LAUNCH_PARAM_END_AS_INT, 0)                          \
  X(kLaunchBlock, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, 1)             \
  X(kLaunchBlockSize, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, 2)            \
  X(kEventWithoutTiming, CU_EVENT_DISABLE_TIMING, 2)

#define SAMEBITS_CUDA_FUNCTIONS(X)                                                             \
  X(cuInit, Status(unsigned))                                                                  \
  X(cuDriverGetVersion, Status(int*))                                                          \
  X(cuGetErrorName, Status(Status, const char**))                                              \
  X(cuDeviceGetCount, Status(int*))                                                            \
  X(cuDeviceGet, Status(int*, int))                                                            \
  X(cuDeviceGetName, Status(char*, int, int))                                                  \
  X(cuDeviceGetAttribute, Status(int*, int, int))                                              \
  X(cuDevicePrimaryCtxRetain, Status(Handle*, int))                                            \
  X(cuCtxPushCurrent_v2, Status(Handle))                                                       \
  X(cuCtxPopCurrent_v2, Status(Handle*))                                                       \
  X(cuCtxGetDevice, Status(int*))                                                              \
  X(cuCtxSynchronize, Status())                                                                \
  X(cuMemAlloc_v2, Status(Address*, Size))                                                     \
  X(cuMemFree_v2, Status(Address))                                                             \
  X(cuMemAllocAsync, Status(Address*, Size, Handle))                                           \
  X(cuMemFreeAsync, Status(Address, Handle))                                                   \
  X(cuMemcpyHtoDAsync_v2, Status(Address, const void*, Size, Handle))                          \
  X(cuMemcpyDtoHAsync_v2, Status(void*, Address, Size, Handle))                                \
  X(cuPointerGetAttribute, Status(void*, int, Address))                                        \
  X(cuStreamSynchronize, Status(Handle))                                                       \
  X(cuStreamIsCapturing, Status(Handle, int*))                                                 \
  X(cuStreamWaitEvent, Status(Handle, Handle, unsigned))                                       \
  X(cuEventCreate, Status(Handle*, unsigned))                                                  \
  X(cuEventRecord, Status(Handle, Handle))                                                     \
  X(cuEventQuery, Status(Handle))                                                              \
  X(cuEventSynchronize, Status(Handle))                                                        \
  X(cuThreadExchangeStreamCaptureMode, Status(int*))                                           \
  X(cuEventDestroy_v2, Status(Handle))                                                         \
  X(cuModuleLoadData, Status(Handle*, const void*))                                            \
  X(cuModuleGetFunction, Status(Handle*, Handle, const char*))                                 \
  X(cuLaunchKernel, Status(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
                           unsigned, Handle, void**, void**))

// Drivers before 12.5 lack it.
#define SAMEBITS_LATE_CUDA_FUNCTIONS(X) X(cuCtxRecordEvent, Status(Handle, Handle))

#define SAMEBITS_NVRTC_FUNCTIONS(X)                                                         \
  X(nvrtcVersion, Status(int*, int*))                                                       \
  X(nvrtcGetNumSupportedArchs, Status(int*))                                                \
  X(nvrtcGetSupportedArchs, Status(int*))                                                   \
  X(nvrtcGetErrorString, const char*(Status))                                               \
  X(nvrtcCreateProgram,                                                                     \
    Status(Handle*, const char*, const char*, int, const char* const*, const char* const*)) \
  X(nvrtcDestroyProgram, Status(Handle*))                                                   \
  X(nvrtcCompileProgram, Status(Handle, int, const char* const*))                           \
  X(nvrtcGetProgramLogSize, Status(Handle, Size*))                                          \
  X(nvrtcGetProgramLog, Status(Handle, char*))                                              \
  X(nvrtcGetPTXSize, Status(Handle, Size*))                                                 \
  X(nvrtcGetPTX, Status(Handle, char*))                                                     \
  X(nvrtcGetCUBINSize, Status(Handle, Size*))                                               \
  X(nvrtcGetCUBIN, Status(Handle, char*))

SAMEBITS_CUDA_CONSTANTS(SAMEBITS_DEFINE_CONSTANT)

struct Functions {
  SharedLibrary library{"libcuda.so.1"};
  SAMEBITS_CUDA_FUNCTIONS(SAMEBITS_BIND_FUNCTION)
  SAMEBITS_LATE_CUDA_FUNCTIONS(SAMEBITS_BIND_IF_PRESENT)
};

struct NvrtcFunctions {
  SharedLibrary library;
  SAMEBITS_NVRTC_FUNCTIONS(SAMEBITS_BIND_FUNCTION)
};

}  // namespace samebits::cuda_api
