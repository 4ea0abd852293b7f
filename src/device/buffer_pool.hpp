#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <unordered_set>

#include "device/driver.hpp"

namespace samebits {

/// Keeps dropped device buffers for the next request of the same size, since allocating and freeing
/// stall a GPU. All our work is on one in-order queue, so a buffer may be reused at once, unless it
/// was lent to another library's streams.
class BufferPool {
 public:
  explicit BufferPool(Driver& driver) : driver_(driver) {}

  void* take(std::int64_t bytes);
  void give_back(void* buffer, std::int64_t bytes);

  /// Does nothing for memory that is not ours.
  void mark_lent(const void* buffer);

 private:
  struct Idle {
    void* buffer;
    std::int64_t bytes;
  };

  static constexpr std::int64_t kIdleBytes = std::int64_t{512} << 20;
  static constexpr std::size_t kIdleCount = 256;

  void trim(std::int64_t bytes, std::size_t count);

  Driver& driver_;
  std::mutex mutex_;
  std::unordered_set<const void*> taken_;
  std::unordered_set<const void*> lent_;
  /// Oldest first.
  std::deque<Idle> idle_;
  std::int64_t idle_bytes_ = 0;
};

}  // namespace samebits
