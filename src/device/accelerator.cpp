#include "device/accelerator.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/sha256.hpp"
#include "core/text.hpp"
#include "device/disk_cache.hpp"

namespace samebits {

Accelerator::Accelerator(Device device, std::unique_ptr<Driver> driver)
    : device_(device), driver_(std::move(driver)), traits_(driver_->traits()), buffers_(*driver_) {
  // For devices whose float64 is very slow. The integer kernels give the same bits.
  if (std::getenv("SAMEBITS_NO_DEVICE_FLOAT64") != nullptr) traits_.float64 = false;
}

void Accelerator::require_float64(DType type) const {
  if (!traits_.float64)
    throw DeviceError(concat(device_, " has no float64, which this takes for ", type));
}

std::shared_ptr<const void> Accelerator::allocate(std::int64_t bytes) {
  bytes = std::max<std::int64_t>(bytes, 1);  // Drivers refuse empty buffers.
  return {buffers_.take(bytes), [this, bytes](void* buffer) {
            try {
              if (!lost_in_fork(device_.kind())) buffers_.give_back(buffer, bytes);
            } catch (const std::exception&) {
              // The device failed or is shutting down; its next use will say so.
            }
          }};
}

void Accelerator::launch(const Kernel& kernel, std::int64_t groups,
                         std::span<const std::byte> params,
                         std::initializer_list<const void*> buffers) {
  if (groups == 0) return;
  if (groups > std::numeric_limits<std::int32_t>::max()) {
    throw DeviceError(
        concat("the input needs ", groups, " work-groups; ", device_, " runs at most 2^31 - 1"));
  }
  driver_->launch(compiled(kernel), groups, params, {buffers.begin(), buffers.size()});
}

void* Accelerator::compiled(const Kernel& kernel) {
  const std::lock_guard lock(compiling_);
  const auto found = kernels_.find(kernel);
  if (found != kernels_.end()) return found->second;
  return kernels_.emplace(kernel, load_or_compile(kernel)).first->second;
}

void* Accelerator::load_or_compile(const Kernel& kernel) {
  const std::string source = kernel_source(kernel, traits());
  if (traits().has_own_cache && !disk_cache::is_chosen())
    return driver_->compile(source, kernel.name(), nullptr);
  const std::string key = sha256(traits().identity + source);
  if (const auto cached = disk_cache::read(key)) {
    try {
      return driver_->load(*cached, kernel.name());
    } catch (const DeviceError&) {
      // A driver may reject what it once built; the source still serves.
    }
  }
  std::string binary;
  void* handle = driver_->compile(source, kernel.name(), &binary);
  disk_cache::write(key, binary);
  return handle;
}

}  // namespace samebits
