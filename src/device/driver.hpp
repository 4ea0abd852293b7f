#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "samebits/error.hpp"
#include "samebits/streams.hpp"

namespace samebits {

/// Every kernel runs in work-groups of this many threads and within 32 KiB of local memory, which
/// all GPUs allow.
inline constexpr int kGroupSize = 256;

enum class Language : std::uint8_t { cuda, opencl };

struct DeviceTraits {
  Language language = Language::opencl;
  /// Everything but the source that a compiled kernel depends on.
  std::string identity;
  int compute_units = 1;
  bool float64 = false;
  /// Whether float32 division and square root are correctly rounded.
  bool exact_division = false;
  /// PoCL keeps what it compiles, and compiles a kernel a second time if asked for its binary.
  bool has_own_cache = false;
  /// What the driver itself says that it lacks, in the words of `arithmetic_faults`.
  std::vector<std::string> declared_faults = {};
};

/// A point in a device's queue. It also counts as passed once the device has failed.
class Event {
 public:
  virtual ~Event() = default;

  [[nodiscard]] virtual bool has_passed() const noexcept = 0;
  virtual void wait() const noexcept = 0;
};

/// All that we ask of CUDA or OpenCL: one device with one in-order queue, for which a thread's
/// `cuda::OnStream` may put another. Buffers and kernels are opaque handles. Every call is safe
/// from any thread and throws DeviceError or MemoryError.
class Driver {
 public:
  virtual ~Driver() = default;

  [[nodiscard]] virtual const DeviceTraits& traits() const = 0;

  /// Both are for the device's own queue, whatever the thread's.
  virtual void* allocate(std::int64_t bytes) = 0;
  /// Queued work may still be using the buffer.
  virtual void release(void* buffer) = 0;
  /// Both return once the host memory may be reused or read.
  virtual void upload(void* buffer, const void* from, std::int64_t bytes) = 0;
  virtual void download(void* to, const void* buffer, std::int64_t offset, std::int64_t bytes) = 0;
  /// Waits for our queue.
  virtual void finish() = 0;

  /// Compiles kernel `name`. If `binary` is not null, it receives what `load` takes.
  virtual void* compile(const std::string& source, const std::string& name,
                        std::string* binary) = 0;
  virtual void* load(const std::string& binary, const std::string& name) = 0;
  /// A kernel's parameters are one struct, then buffers, of which any may be null.
  virtual void launch(void* kernel, std::int64_t groups, std::span<const std::byte> params,
                      std::span<const void* const> buffers) = 0;

  // Only CUDA shares memory with other libraries, so only it needs the rest.

  /// Makes `waiting` wait for what `running` holds now.
  virtual void order_streams(cuda::Stream /*running*/, cuda::Stream /*waiting*/) {}
  /// The end of what our queue holds now.
  virtual std::unique_ptr<Event> record_event() { throw DeviceError("only CUDA has events"); }
  /// The end of all work on the device, other libraries' too.
  virtual std::unique_ptr<Event> record_device_event() { return record_event(); }
  /// Whether what is queued goes into a CUDA graph, so that the host cannot wait for it.
  [[nodiscard]] virtual bool is_capturing() const { return false; }
};

/// The devices of one kind, and if there are none, why.
struct Discovery {
  std::vector<std::string> descriptions;
  std::string obstacle;
};

Discovery discover_cuda();
std::unique_ptr<Driver> open_cuda(int index);
int cuda_index_of(const void* address);

Discovery discover_opencl();
std::unique_ptr<Driver> open_opencl(int index);

}  // namespace samebits
