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

/// While one lives, this thread's operations compile their kernels but leave the device alone: they
/// launch nothing, and read back zeros.
class CompileOnly {
 public:
  CompileOnly();
  ~CompileOnly();
  CompileOnly(const CompileOnly&) = delete;
  CompileOnly& operator=(const CompileOnly&) = delete;

  /// What is computed meanwhile means nothing, so no cache may keep it.
  static bool is_active();
};

/// A device may lack float64, and is none the worse for refusing it.
class Float64Refusal : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// A CUDA or OpenCL device as operations see it: pooled memory, and kernels compiled on first use.
class Accelerator {
 public:
  /// Opens the device on first use and tests its arithmetic. Throws DeviceError.
  static Accelerator& of(Device device);

  Accelerator(Device device, std::unique_ptr<Driver> driver);

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] Driver& driver() { return *driver_; }
  [[nodiscard]] const DeviceTraits& traits() const { return traits_; }

  /// Throws Float64Refusal unless the device has float64, which an operation needs for `type`.
  void require_float64(DType type) const;

  /// How many threads keep the whole device busy.
  [[nodiscard]] std::int64_t resident_threads() const {
    return std::int64_t{traits().compute_units} * 8 * kGroupSize;
  }

  /// From the caller's allocator, if this thread has one.
  std::shared_ptr<const void> allocate(std::int64_t bytes);

  /// On CUDA, an upload of up to so many bytes does not wait.
  static constexpr std::int64_t kSmallUpload = 16 << 10;

  void upload(void* buffer, const void* from, std::int64_t bytes);
  void download(void* to, const void* buffer, std::int64_t offset, std::int64_t bytes);
  void mark_lent(const void* buffer) { buffers_.mark_lent(buffer); }

  /// Whether a bad index must fail an assertion in a kernel, since the host is not to wait.
  [[nodiscard]] bool asserts_on_device() const;

  /// `Params` is a struct of 64-bit fields from a header that the kernel includes too.
  template <class Params>
  void launch(const Kernel& kernel, std::int64_t groups, const Params& params,
              std::initializer_list<const void*> buffers) {
    static_assert(std::has_unique_object_representations_v<Params> && sizeof(Params) % 8 == 0 &&
                      sizeof(Params) <= 960,
                  "OpenCL promises only 1024 bytes of arguments");
    launch_with_bytes(kernel, groups, std::as_bytes(std::span(&params, 1)), buffers);
  }

  /// For a generated kernel. The parameters and the buffers' addresses must fit `argument_bytes`.
  void launch_with_bytes(const Kernel& kernel, std::int64_t groups,
                         std::span<const std::byte> params, std::span<const void* const> buffers);

  /// What every device of its kind allows a kernel.
  [[nodiscard]] std::int64_t argument_bytes() const {
    return traits_.language == Language::cuda ? 4096 : 1024;
  }

 private:
  /// Its lock is held while it compiles, so that only those who need this very kernel wait.
  struct Compiled {
    std::mutex mutex;
    void* handle = nullptr;
  };

  void* compiled(const Kernel& kernel);
  void* load_or_compile(const Kernel& kernel);

  Device device_;
  std::unique_ptr<Driver> driver_;
  DeviceTraits traits_;
  BufferPool buffers_;
  std::mutex kernels_mutex_;
  std::map<Kernel, Compiled> kernels_;
};

/// Whether a parent process had started the drivers for this kind of device. They do not survive
/// fork.
bool lost_in_fork(Device::Kind kind);

}  // namespace samebits
