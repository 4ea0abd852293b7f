#include <algorithm>
#include <array>
#include <bit>

#include "core/text.hpp"
#include "device/caller.hpp"
#include "device/cuda_api.hpp"
#include "device/driver.hpp"
#include "device/nvrtc.hpp"

namespace samebits {
namespace {

using namespace cuda_api;

const Functions& api() {
  static const auto* const functions = new Functions;
  return *functions;
}

void check(Status status, const char* step) {
  if (status == 0) return;
  if (status == kOutOfMemory)
    throw MemoryError(concat("the CUDA device ran out of memory while ", step));
  const char* name = nullptr;
  api().cuGetErrorName(status, &name);
  throw DeviceError(
      concat("CUDA error ", name == nullptr ? std::to_string(status) : name, " while ", step));
}

int device_at(int index) {
  int device = 0;
  check(api().cuDeviceGet(&device, index), "listing devices");
  return device;
}

int attribute(int device, int question) {
  int answer = 0;
  check(api().cuDeviceGetAttribute(&answer, question, device), "describing the device");
  return answer;
}

int architecture_of(int device) {
  return 10 * attribute(device, kCapabilityMajor) + attribute(device, kCapabilityMinor);
}

/// 12050 for CUDA 12.5.
int driver_version() {
  int version = 0;
  check(api().cuDriverGetVersion(&version), "asking for the driver's version");
  return version;
}

Nvrtc compiler_for(int device) { return {driver_version() / 1000, architecture_of(device)}; }

Handle stream_handle(cuda::Stream stream) { return std::bit_cast<Handle>(stream); }
Handle our_stream() { return stream_handle(cuda::kOurStream); }
Address address_of(const void* buffer) { return std::bit_cast<Address>(buffer); }

/// Pushed and popped around each call, so that the caller's current device never changes.
class CurrentContext {
 public:
  explicit CurrentContext(Handle context) {
    check(api().cuCtxPushCurrent_v2(context), "entering its context");
    // In the default mode, a call for another stream would spoil any graph that is being captured.
    api().cuThreadExchangeStreamCaptureMode(&capture_mode_);
  }
  ~CurrentContext() {  // NOLINT(bugprone-exception-escape): the constructor loaded api().
    api().cuThreadExchangeStreamCaptureMode(&capture_mode_);
    Handle popped = nullptr;
    api().cuCtxPopCurrent_v2(&popped);
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;

 private:
  int capture_mode_ = kRelaxedCapture;
};

/// The driver keeps a destroyed event until the waits on it are over.
class CudaEvent final : public Event {
 public:
  explicit CudaEvent(Handle context) : context_(context) {
    const CurrentContext current(context_);
    check(api().cuEventCreate(&event_, kEventWithoutTiming), "creating an event");
  }
  CudaEvent(Handle context, Handle stream) : CudaEvent(context) {
    const CurrentContext current(context_);
    check(api().cuEventRecord(event_, stream), "recording an event");
  }
  ~CudaEvent() override { ask(&Functions::cuEventDestroy_v2); }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;

  [[nodiscard]] Handle handle() const { return event_; }
  [[nodiscard]] bool has_passed() const noexcept override {
    return ask(&Functions::cuEventQuery) != kNotReady;
  }
  void wait() const noexcept override { ask(&Functions::cuEventSynchronize); }

 private:
  Status ask(Status (*Functions::*function)(Handle)) const noexcept {
    try {
      const CurrentContext current(context_);
      return (api().*function)(event_);
    } catch (const std::exception&) {
      return 0;  // A device that has failed has nothing left to run.
    }
  }

  Handle context_;
  Handle event_ = nullptr;
};

class CudaDriver final : public Driver {
 public:
  CudaDriver(int index, int device)
      : name_(Device::Kind::cuda, index),
        nvrtc_(compiler_for(device)),
        has_memory_pools_(attribute(device, kHasMemoryPools) != 0),
        traits_{.language = Language::cuda,
                .identity = concat("NVRTC ", nvrtc_.version(), ' ', join(nvrtc_.options(), " ")),
                .compute_units = attribute(device, kMultiprocessors),
                .float64 = true,
                .exact_division = true} {
    // The primary context is the one that PyTorch and CuPy allocate in.
    check(api().cuDevicePrimaryCtxRetain(&context_, device), "opening the device");
  }

  [[nodiscard]] const DeviceTraits& traits() const override { return traits_; }

  void* allocate(std::int64_t bytes) override {
    const CurrentContext current(context_);
    Address address = 0;
    check(has_memory_pools_ ? api().cuMemAllocAsync(&address, bytes, our_stream())
                            : api().cuMemAlloc_v2(&address, bytes),
          "allocating");
    return std::bit_cast<void*>(address);
  }

  void release(void* buffer) override {
    const CurrentContext current(context_);
    // The plain call may wait for the whole device.
    if (has_memory_pools_)
      return check(api().cuMemFreeAsync(address_of(buffer), our_stream()), "freeing memory");
    check(api().cuStreamSynchronize(our_stream()), "waiting for its work");
    check(api().cuMemFree_v2(address_of(buffer)), "freeing memory");
  }

  void upload(void* buffer, const void* from, std::int64_t bytes) override {
    const CurrentContext current(context_);
    check(api().cuMemcpyHtoDAsync_v2(address_of(buffer), from, bytes, stream()),
          "copying to the device");
    finish();
  }

  void download(void* to, const void* buffer, std::int64_t offset, std::int64_t bytes) override {
    if (is_capturing())
      throw DeviceError("this call reads from the device, so it cannot go into a CUDA graph");
    const CurrentContext current(context_);
    check(api().cuMemcpyDtoHAsync_v2(to, address_of(buffer) + offset, bytes, stream()),
          "copying from the device");
    finish();
  }

  void finish() override {
    const CurrentContext current(context_);
    check(api().cuStreamSynchronize(stream()), "waiting for its work");
  }

  void* compile(const std::string& source, const std::string& name, std::string* binary) override {
    const std::string image = nvrtc_.compile(source, name);
    if (binary != nullptr) *binary = image;
    return load(image, name);
  }

  void* load(const std::string& binary, const std::string& name) override {
    const CurrentContext current(context_);
    Handle module = nullptr;
    Handle function = nullptr;
    check(api().cuModuleLoadData(&module, binary.data()), "loading a kernel");
    check(api().cuModuleGetFunction(&function, module, name.c_str()), "finding a kernel");
    return function;
  }

  void launch(void* kernel, std::int64_t groups, std::span<const std::byte> params,
              std::span<const void* const> buffers) override {
    // One block with its size. A list of pointers has none, so a mismatch would be read unnoticed.
    std::vector<std::byte> block(params.size() + buffers.size_bytes());
    std::ranges::copy(std::as_bytes(buffers), std::ranges::copy(params, block.begin()).out);
    Size size = block.size();
    const auto key = [](std::uintptr_t number) { return std::bit_cast<void*>(number); };
    std::array<void*, 5> extra = {key(kLaunchBlock), block.data(), key(kLaunchBlockSize), &size,
                                  key(kLaunchEnd)};
    const CurrentContext current(context_);
    check(api().cuLaunchKernel(kernel, static_cast<unsigned>(groups), 1, 1, kGroupSize, 1, 1, 0,
                               stream(), nullptr, extra.data()),
          "launching a kernel");
  }

  void order_streams(cuda::Stream running, cuda::Stream waiting) override {
    if (running == waiting) return;
    // Our stream would otherwise be drawn into the graph.
    if (is_captured(running) || is_captured(waiting)) {
      throw DeviceError(
          "a call can go into a CUDA graph only if all its arrays are PyTorch's, or all CuPy's");
    }
    const CudaEvent event(context_, stream_handle(running));
    const CurrentContext current(context_);
    check(api().cuStreamWaitEvent(stream_handle(waiting), event.handle(), 0),
          "ordering two streams");
  }

  std::unique_ptr<Event> record_event() override {
    return std::make_unique<CudaEvent>(context_, stream());
  }

  std::unique_ptr<Event> record_device_event() override {
    const CurrentContext current(context_);
    if (driver_version() < 12050) {
      check(api().cuCtxSynchronize(), "waiting for the device");
      return record_event();
    }
    auto event = std::make_unique<CudaEvent>(context_);
    check(api().cuCtxRecordEvent(context_, event->handle()), "recording an event");
    return event;
  }

  [[nodiscard]] bool is_capturing() const override { return is_captured(stream_on(name_)); }

 private:
  [[nodiscard]] Handle stream() const { return stream_handle(stream_on(name_)); }

  [[nodiscard]] bool is_captured(cuda::Stream stream) const {
    if (stream == cuda::kOurStream) return false;
    const CurrentContext current(context_);
    int status = 0;
    check(api().cuStreamIsCapturing(stream_handle(stream), &status), "asking about a stream");
    return status != 0;
  }

  Device name_;
  Nvrtc nvrtc_;
  bool has_memory_pools_;
  DeviceTraits traits_;
  Handle context_ = nullptr;
};

}  // namespace

Discovery discover_cuda() {
  check(api().cuInit(0), "starting the driver");
  int count = 0;
  check(api().cuDeviceGetCount(&count), "listing devices");
  Discovery found{.descriptions = {}, .obstacle = "the CUDA driver sees no GPU"};
  for (int index = 0; index < count; ++index) {
    const int device = device_at(index);
    std::array<char, 256> name = {};
    check(api().cuDeviceGetName(name.data(), name.size() - 1, device), "describing the device");
    found.descriptions.push_back(concat(name.data(), " (sm_", architecture_of(device), ", NVRTC ",
                                        compiler_for(device).version(), ')'));
  }
  return found;
}

std::unique_ptr<Driver> open_cuda(int index) {
  return std::make_unique<CudaDriver>(index, device_at(index));
}

int cuda_index_of(const void* address) {
  int index = 0;
  // An empty array has no address, and its library works in the current context, if there is one.
  if (address == nullptr) return api().cuCtxGetDevice(&index) == 0 ? index : 0;
  check(api().cuPointerGetAttribute(&index, kPointerDevice, address_of(address)),
        "locating an array");
  return index;
}

}  // namespace samebits
