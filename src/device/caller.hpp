#pragma once

#include "samebits/streams.hpp"

namespace samebits {

/// That of this thread's innermost `cuda::OnStream`, or null unless it is for this device.
const cuda::Caller* caller_on(Device device);

/// Where this thread's work on a CUDA device goes.
cuda::Stream stream_on(Device device);

}  // namespace samebits
