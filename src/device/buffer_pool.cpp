#include "device/buffer_pool.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace samebits {

void* BufferPool::take(std::int64_t bytes) {
  const std::lock_guard lock(mutex_);
  void* buffer = nullptr;
  const auto reusable = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Idle& idle) {
    return idle.bytes == bytes && !lent_.contains(idle.buffer);
  });
  if (reusable != idle_.rend()) {
    buffer = reusable->buffer;
    idle_bytes_ -= bytes;
    idle_.erase(std::next(reusable).base());
  }
  while (buffer == nullptr) {
    try {
      buffer = driver_.allocate(bytes);
    } catch (const MemoryError& error) {
      if (idle_.empty()) throw MemoryError(concat(error.what(), ' ', bytes, " bytes"));
      trim(0, 0);
    }
  }
  taken_.insert(buffer);
  return buffer;
}

void BufferPool::give_back(void* buffer, std::int64_t bytes) {
  const std::lock_guard lock(mutex_);
  taken_.erase(buffer);
  idle_.push_back({buffer, bytes});
  idle_bytes_ += bytes;
  trim(kIdleBytes, kIdleCount);
}

void BufferPool::mark_lent(const void* buffer) {
  const std::lock_guard lock(mutex_);
  if (taken_.contains(buffer)) lent_.insert(buffer);
}

void BufferPool::trim(std::int64_t bytes, std::size_t count) {
  while (idle_bytes_ > bytes || idle_.size() > count) {
    const Idle oldest = idle_.front();
    if (lent_.contains(oldest.buffer)) {
      // One wait clears every idle buffer for reuse.
      driver_.synchronize();
      for (const Idle& idle : idle_) lent_.erase(idle.buffer);
    }
    idle_.pop_front();
    idle_bytes_ -= oldest.bytes;
    driver_.release(oldest.buffer);
  }
}

}  // namespace samebits
