#pragma once

#include <cstdint>

#include "samebits/tensor.hpp"

// Our CUDA work runs on the legacy default stream of the device's primary context. These calls
// order it against other streams without blocking the host.
namespace samebits::cuda {

/// A `cudaStream_t`; 1 is the legacy default stream and 2 the per-thread one.
using Stream = std::uintptr_t;

inline constexpr Stream kOurStream = 1;

/// Makes our later work on `device` wait for what `producer` holds now.
void wait_for(Device device, Stream producer);

/// Makes later work on `consumer` wait for `result`. From then on its memory is reused only after
/// the whole device has been idle, so any stream may still be reading it when it is dropped.
void hand_over(const Tensor& result, Stream consumer);

/// The device that holds a CUDA address.
Device device_of(const void* address);

}  // namespace samebits::cuda
