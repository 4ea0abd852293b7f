#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "device/buffer_pool.hpp"
#include "device/driver.hpp"
#include "device/kernel_source.hpp"
#include "samebits/dtype.hpp"

namespace samebits {

/// A CUDA or OpenCL device as operations see it: pooled memory, and kernels compiled on first use.
class Accelerator {
 public:
  /// Opens the device on first use and tests its arithmetic. Throws DeviceError.
  static Accelerator& of(Device device);

  Accelerator(Device device, std::unique_ptr<Driver> driver);

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] Driver& driver() { return *driver_; }
  [[nodiscard]] const DeviceTraits& traits() const { return traits_; }

  /// Throws DeviceError unless the device has float64, which an operation needs for `type`.
  void require_float64(DType type) const;

  /// How many threads keep the whole device busy.
  [[nodiscard]] std::int64_t resident_threads() const {
    return std::int64_t{traits().compute_units} * 8 * kGroupSize;
  }

  std::shared_ptr<const void> allocate(std::int64_t bytes);
  void mark_lent(const void* buffer) { buffers_.mark_lent(buffer); }

  /// `Params` is a struct of 64-bit fields from a header that the kernel includes too.
  template <class Params>
  void launch(const Kernel& kernel, std::int64_t groups, const Params& params,
              std::initializer_list<const void*> buffers) {
    static_assert(std::has_unique_object_representations_v<Params> && sizeof(Params) % 8 == 0 &&
                      sizeof(Params) <= 960,
                  "OpenCL promises only 1024 bytes of arguments");
    launch(kernel, groups, std::as_bytes(std::span(&params, 1)), buffers);
  }

 private:
  void launch(const Kernel& kernel, std::int64_t groups, std::span<const std::byte> params,
              std::initializer_list<const void*> buffers);
  void* compiled(const Kernel& kernel);
  void* load_or_compile(const Kernel& kernel);

  Device device_;
  std::unique_ptr<Driver> driver_;
  DeviceTraits traits_;
  BufferPool buffers_;
  std::mutex compiling_;
  std::map<Kernel, void*> kernels_;
};

/// Whether a parent process had started the drivers for this kind of device. They do not survive
/// fork.
bool lost_in_fork(Device::Kind kind);

}  // namespace samebits
