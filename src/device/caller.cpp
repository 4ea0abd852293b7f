#include "device/caller.hpp"

#include "core/text.hpp"

namespace samebits {
namespace {

thread_local const cuda::Caller* innermost_caller = nullptr;

}  // namespace

cuda::OnStream::OnStream(const Caller* caller) : outer_(innermost_caller) {
  if (caller != nullptr && caller->device.kind() != Device::Kind::cuda)
    throw DeviceError(concat("expected a CUDA device, got ", caller->device));
  if (caller != nullptr && !caller->allocate) throw ValueError("a caller needs an allocator");
  innermost_caller = caller;
}

cuda::OnStream::~OnStream() { innermost_caller = outer_; }

const cuda::Caller* caller_on(Device device) {
  return innermost_caller != nullptr && innermost_caller->device == device ? innermost_caller
                                                                           : nullptr;
}

cuda::Stream stream_on(Device device) {
  const cuda::Caller* caller = caller_on(device);
  return caller != nullptr ? caller->stream : cuda::kOurStream;
}

}  // namespace samebits
