#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "samebits/tensor.hpp"

// Our CUDA work runs in the device's primary context: on the legacy default stream, or on the one
// that an `OnStream` names. Nothing here blocks the host.
namespace samebits::cuda {

/// A `cudaStream_t`; 1 is the legacy default stream and 2 the per-thread one.
using Stream = std::uintptr_t;

inline constexpr Stream kOurStream = 1;

/// Gives device memory, aligned to 256 bytes, that work queued on the caller's stream may use at
/// once. It may be dropped while such work is queued, so only that stream may be given it again.
using Allocator = std::function<std::shared_ptr<const void>(std::int64_t bytes)>;

/// Where a caller wants our work.
struct Caller {
  Device device;
  Stream stream = kOurStream;
  Allocator allocate;
  /// An index out of range then fails an assertion on the device, which spares the wait that an
  /// IndexError takes. That is always so while the stream is being captured.
  bool asserts_on_device = false;
};

/// While one lives, this thread's operations on the caller's device run on its stream, and take
/// their results and scratch from its allocator. They can then be captured in a CUDA graph.
class OnStream {
 public:
  /// `caller` must outlive it. Null stands for our own stream and memory.
  explicit OnStream(const Caller* caller);
  ~OnStream();
  OnStream(const OnStream&) = delete;
  OnStream& operator=(const OnStream&) = delete;

 private:
  const Caller* outer_;
};

/// Makes our later work on `device` wait for what `producer` holds now.
void wait_for(Device device, Stream producer);

/// Makes later work on `consumer` wait for `result`. If its memory is ours, it is reused only after
/// all that the device held when it was dropped, so any stream may still be reading it then.
void hand_over(const Tensor& result, Stream consumer);

/// The device that holds a CUDA address. For null it is that of the current context, or the first.
Device device_of(const void* address);

}  // namespace samebits::cuda
