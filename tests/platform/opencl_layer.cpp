// A layer for the OpenCL loader, which hides the bits of LAYER_HIDDEN_FP_CONFIG from what a device
// says of its float32 arithmetic.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

#include "standin/fault.hpp"

namespace {

cl_icd_dispatch below;
cl_icd_dispatch ours;

cl_int get_device_info(cl_device_id device, cl_device_info question, std::size_t size, void* answer,
                       std::size_t* needed) {
  const cl_int status = below.clGetDeviceInfo(device, question, size, answer, needed);
  if (question == CL_DEVICE_SINGLE_FP_CONFIG && answer != nullptr) {
    *static_cast<cl_device_fp_config*>(answer) &=
        ~std::stoull(standin::setting("LAYER_HIDDEN_FP_CONFIG"));
  }
  return status;
}

}  // namespace

// Parameters are named in our style, not the header's.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_int clGetLayerInfo(cl_layer_info question, std::size_t /*size*/, void* answer,
                      std::size_t* needed) {
  if (question != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (answer != nullptr) *static_cast<cl_layer_api_version*>(answer) = CL_LAYER_API_VERSION_100;
  if (needed != nullptr) *needed = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* our_entries,
                   const cl_icd_dispatch** dispatch) {
  *our_entries = std::min<cl_uint>(entries, sizeof below / sizeof(void*));
  std::memcpy(&below, target, *our_entries * sizeof(void*));
  ours = below;
  ours.clGetDeviceInfo = get_device_info;
  *dispatch = &ours;
  return CL_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
