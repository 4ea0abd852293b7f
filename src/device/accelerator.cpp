#include "device/accelerator.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "core/embedded.hpp"
#include "core/sha256.hpp"
#include "core/text.hpp"
#include "device/arithmetic_probe.hpp"
#include "device/caller.hpp"
#include "device/disk_cache.hpp"
#include "device/store_words.h"

namespace samebits {
namespace {

thread_local bool compile_only = false;

}  // namespace

CompileOnly::CompileOnly() { compile_only = true; }
CompileOnly::~CompileOnly() { compile_only = false; }
bool CompileOnly::is_active() { return compile_only; }

Accelerator::Accelerator(Device device, std::unique_ptr<Driver> driver)
    : device_(device), driver_(std::move(driver)), traits_(driver_->traits()), buffers_(*driver_) {
  // For devices whose float64 is very slow. The integer kernels give the same bits.
  if (std::getenv("SAMEBITS_NO_DEVICE_FLOAT64") != nullptr) traits_.float64 = false;
}

void Accelerator::require_float64(DType type) const {
  if (!traits_.float64)
    throw Float64Refusal(concat(device_, " has no float64, which this takes for ", type));
}

std::shared_ptr<const void> Accelerator::allocate(std::int64_t bytes) {
  bytes = std::max<std::int64_t>(bytes, 1);  // Drivers refuse empty buffers.
  if (const cuda::Caller* caller = caller_on(device_)) return caller->allocate(bytes);
  return {buffers_.take(bytes), [this, bytes](void* buffer) {
            try {
              if (!lost_in_fork(device_.kind())) buffers_.give_back(buffer, bytes);
            } catch (const std::exception&) {
              // The device failed or is shutting down; its next use will say so.
            }
          }};
}

void Accelerator::upload(void* buffer, const void* from, std::int64_t bytes) {
  // A graph would copy from the host at each replay, when the bytes are long gone.
  if (traits_.language != Language::cuda || (bytes > kSmallUpload && !driver_->is_capturing())) {
    if (!compile_only) driver_->upload(buffer, from, bytes);
    return;
  }
  for (SbStoredWords piece{}; piece.first_byte < bytes; piece.first_byte += piece.bytes) {
    piece.bytes = std::min<std::int64_t>(bytes - piece.first_byte, sizeof piece.words);
    std::memcpy(piece.words, static_cast<const std::byte*>(from) + piece.first_byte, piece.bytes);
    launch_with_bytes({"device/store_words.cl"}, 1, std::as_bytes(std::span(&piece, 1)),
                      std::array<const void*, 1>{buffer});
  }
}

bool Accelerator::asserts_on_device() const {
  const cuda::Caller* caller = caller_on(device_);
  return caller != nullptr && (caller->asserts_on_device || driver_->is_capturing());
}

void Accelerator::download(void* to, const void* buffer, std::int64_t offset, std::int64_t bytes) {
  if (!compile_only) return driver_->download(to, buffer, offset, bytes);
  std::memset(to, 0, bytes);
}

void Accelerator::launch_with_bytes(const Kernel& kernel, std::int64_t groups,
                                    std::span<const std::byte> params,
                                    std::span<const void* const> buffers) {
  if (groups == 0) return;
  if (groups > std::numeric_limits<std::int32_t>::max()) {
    throw DeviceError(
        concat("the input needs ", groups, " work-groups; ", device_, " runs at most 2^31 - 1"));
  }
  void* handle = compiled(kernel);
  if (!compile_only) driver_->launch(handle, groups, params, buffers);
}

void* Accelerator::compiled(const Kernel& kernel) {
  std::unique_lock finding(kernels_mutex_);
  Compiled& entry = kernels_[kernel];
  finding.unlock();
  const std::lock_guard compiling(entry.mutex);
  if (entry.handle == nullptr) entry.handle = load_or_compile(kernel);
  return entry.handle;
}

void* Accelerator::load_or_compile(const Kernel& kernel) {
  const std::string source = kernel_source(kernel, traits());
  if (traits().has_own_cache && !disk_cache::is_chosen())
    return driver_->compile(source, kernel.name(), nullptr);
  // What a compiler made is trusted only as far as the probe that had admitted it.
  const std::string key = sha256(concat(traits().identity, embedded_text(kProbeFile), source));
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
