#include "device/buffer_pool.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "core/text.hpp"

namespace samebits {

void* BufferPool::take(std::int64_t bytes) {
  // The limit keeps a pending receive, which may be waiting for this very thread, from hanging it.
  constexpr std::chrono::seconds kPatience{5};
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  std::unique_lock lock(mutex_);
  void* buffer = reuse(bytes);
  while (buffer == nullptr) {
    reclaim_lent();
    try {
      buffer = reuse(bytes);
      if (buffer == nullptr) buffer = allocate(bytes);
    } catch (const MemoryError& error) {
      if (fenced_.empty() || std::chrono::steady_clock::now() > deadline)
        throw MemoryError(concat(error.what(), ' ', bytes, " bytes"));
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      lock.lock();
    }
  }
  taken_.insert(buffer);
  return buffer;
}

void BufferPool::give_back(void* buffer, std::int64_t bytes) {
  const std::lock_guard lock(mutex_);
  taken_.erase(buffer);
  if (lent_.erase(buffer) > 0) return unfenced_.push_back({buffer, bytes});
  add_idle({buffer, bytes});
  trim(kIdleBytes, kIdleCount);
}

void BufferPool::mark_lent(const void* buffer) {
  const std::lock_guard lock(mutex_);
  if (taken_.contains(buffer)) lent_.insert(buffer);
}

void* BufferPool::reuse(std::int64_t bytes) {
  const auto newest = std::ranges::find(idle_.rbegin(), idle_.rend(), bytes, &Idle::bytes);
  if (newest == idle_.rend()) return nullptr;
  void* buffer = newest->buffer;
  idle_bytes_ -= bytes;
  idle_.erase(std::next(newest).base());
  return buffer;
}

void* BufferPool::allocate(std::int64_t bytes) {
  trim(kIdleBytes, kIdleCount);
  try {
    return driver_.allocate(bytes);
  } catch (const MemoryError&) {
    if (idle_.empty()) throw;
    trim(0, 0);
    return driver_.allocate(bytes);
  }
}

void BufferPool::add_idle(const Idle& idle) {
  idle_.push_back(idle);
  idle_bytes_ += idle.bytes;
}

void BufferPool::reclaim_lent() {
  if (!unfenced_.empty())
    fenced_.push_back({driver_.record_device_event(), std::exchange(unfenced_, {})});
  for (; !fenced_.empty() && fenced_.front().fence->has_passed(); fenced_.pop_front()) {
    for (const Idle& idle : fenced_.front().buffers) add_idle(idle);
  }
}

void BufferPool::trim(std::int64_t bytes, std::size_t count) {
  while (idle_bytes_ > bytes || idle_.size() > count) {
    const Idle oldest = idle_.front();
    idle_.pop_front();
    idle_bytes_ -= oldest.bytes;
    driver_.release(oldest.buffer);
  }
}

}  // namespace samebits
