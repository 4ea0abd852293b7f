#pragma once

#include <optional>

#include "samebits/tensor.hpp"

namespace samebits {

/// Throws DeviceError unless the device is present and fit.
void require_device(Device device);

/// `x` where `device` can read it: itself if it is there already, else a copy.
Tensor reachable_from(Device device, const View& x);

/// Where one call computes, and where its results belong: with its first input.
class Placement {
 public:
  Placement(const View& first_input, std::optional<Device> requested);

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] bool is_reference() const { return device_.kind() == Device::Kind::reference; }

  [[nodiscard]] Tensor stage(const View& input) const { return reachable_from(device_, input); }
  [[nodiscard]] Tensor allocate(DType dtype, const Shape& shape) const;
  [[nodiscard]] Tensor deliver(const Tensor& result) const;

 private:
  Device home_;
  Device device_;
};

}  // namespace samebits
