// Finds CUDA and OpenCL devices and opens each once.

#include <pthread.h>

#include <atomic>
#include <optional>

#include "core/entry_point.hpp"
#include "core/text.hpp"
#include "cpu/isa.hpp"
#include "device/accelerator.hpp"
#include "device/arithmetic_probe.hpp"
#include "device/caller.hpp"

namespace samebits {
namespace {

/// The devices of one kind. Its driver is started only when one of them is asked for.
class Family {
 public:
  Family(Device::Kind kind, Discovery (*discover)(), std::unique_ptr<Driver> (*open)(int))
      : kind_(kind), discover_(discover), open_(open) {}

  [[nodiscard]] bool lost() const { return lost_; }
  void note_fork() { lost_ = started_.load(); }

  void list(std::vector<DeviceInfo>& devices) {
    if (lost_) return;
    const std::lock_guard lock(mutex_);
    int index = 0;
    for (const std::string& description : discovery().descriptions) {
      devices.push_back({Device(kind_, index++), description});
    }
  }

  void require(Device device) {
    if (lost_) {
      throw DeviceError(concat("device '", device,
                               "' cannot be used after fork, as the parent had started its driver; "
                               "start the process with spawn instead"));
    }
    const std::lock_guard lock(mutex_);
    const int count = static_cast<int>(discovery().descriptions.size());
    if (device.index() >= 0 && device.index() < count) return;
    throw DeviceError(concat(
        "device '", device, "' is absent: ",
        count == 0 ? discovery().obstacle : concat("the last is ", Device(kind_, count - 1))));
  }

  Accelerator& accelerator(Device device) {
    require(device);
    const std::lock_guard lock(mutex_);
    Opened& opened = opened_[device.index()];
    // The probe must really run, even if the caller is capturing a graph.
    const cuda::OnStream ours(nullptr);
    if (!opened.accelerator)
      opened.accelerator = std::make_unique<Accelerator>(device, open_(device.index()));
    if (!opened.faults) opened.faults = arithmetic_faults(*opened.accelerator);
    if (!opened.faults->empty()) {
      throw DeviceError(concat("device '", device, "' is refused, as it would give other bits: it ",
                               join(*opened.faults, "; it ")));
    }
    return *opened.accelerator;
  }

 private:
  struct Opened {
    std::unique_ptr<Accelerator> accelerator;
    std::optional<std::vector<std::string>> faults;
  };

  const Discovery& discovery() {
    if (discovery_) return *discovery_;
    started_ = true;
    try {
      discovery_ = discover_();
    } catch (const Error& error) {
      discovery_ = Discovery{.descriptions = {}, .obstacle = error.what()};
    }
    started_ = !discovery_->descriptions.empty();
    return *discovery_;
  }

  Device::Kind kind_;
  Discovery (*discover_)();
  std::unique_ptr<Driver> (*open_)(int);
  std::atomic<bool> started_ = false;
  std::atomic<bool> lost_ = false;
  std::mutex mutex_;
  std::optional<Discovery> discovery_;
  std::map<int, Opened> opened_;
};

/// Never destroyed: tensors may be dropped after static destructors have run.
Family& family(Device::Kind kind) {
  static auto* const cuda = new Family(Device::Kind::cuda, discover_cuda, open_cuda);
  static auto* const opencl = new Family(Device::Kind::opencl, discover_opencl, open_opencl);
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    cuda->note_fork();
    opencl->note_fork();
  });
  return kind == Device::Kind::cuda ? *cuda : *opencl;
}

Accelerator& cuda_accelerator(Device device) {
  if (device.kind() != Device::Kind::cuda)
    throw DeviceError(concat("expected a CUDA device, got ", device));
  return Accelerator::of(device);
}

}  // namespace

Accelerator& Accelerator::of(Device device) { return family(device.kind()).accelerator(device); }

bool lost_in_fork(Device::Kind kind) { return family(kind).lost(); }

std::vector<DeviceInfo> devices() {
  return entry_point("devices", [] {
    std::vector<DeviceInfo> found = cpu_devices();
    family(Device::Kind::opencl).list(found);
    family(Device::Kind::cuda).list(found);
    return found;
  });
}

void cuda::wait_for(Device device, Stream producer) {
  cuda_accelerator(device).driver().order_streams(producer, stream_on(device));
}

void cuda::hand_over(const Tensor& result, Stream consumer) {
  Accelerator& accelerator = cuda_accelerator(result.device());
  accelerator.mark_lent(result.location().base);
  accelerator.driver().order_streams(stream_on(result.device()), consumer);
}

Device cuda::device_of(const void* address) {
  family(Device::Kind::cuda).require(Device(Device::Kind::cuda));
  return Device(Device::Kind::cuda, cuda_index_of(address));
}

}  // namespace samebits
