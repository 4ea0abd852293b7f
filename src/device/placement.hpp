#pragma once

#include <optional>

#include "cpu/isa.hpp"
#include "samebits/tensor.hpp"

namespace samebits {

inline bool share_memory(Device a, Device b) { return a == b || (a.is_host() && b.is_host()); }

/// The buffer of a new tensor, as a back end takes it.
inline void* memory_of(const Tensor& result) { return const_cast<void*>(result.location().base); }

/// Throws DeviceError unless the device is present and fit.
void require_device(Device device);

/// `x` where `device` can read it: itself if it is there already, else a copy.
Tensor reachable_from(Device device, const View& x);

/// Between any devices. Both have one type and shape, and do not overlap.
void copy_into(const MutableView& to, const View& from);

/// Where one call computes, and where its results belong: with its first input.
class Placement {
 public:
  Placement(const View& first_input, std::optional<Device> requested);

  [[nodiscard]] Device device() const { return device_; }

  [[nodiscard]] Tensor stage(const View& input) const { return reachable_from(device_, input); }
  [[nodiscard]] Tensor allocate(DType dtype, const Shape& shape) const;
  [[nodiscard]] Tensor deliver(const Tensor& result) const;

  /// Hands a task to the overload, beside the task's type, that serves the device.
  template <class Task>
  void run(const Task& task) const {
    if (device_.kind() == Device::Kind::reference) return run_reference(task);
    if (device_.is_host()) return run_on_cpu(task, isa_of(device_));
    run_on_device(task);
  }

 private:
  Device home_;
  Device device_;
};

}  // namespace samebits
