#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "device/driver.hpp"

namespace samebits {

/// Keeps dropped device buffers for the next request of the same size. They serve one in-order
/// queue, so a buffer may be reused at once, unless it was lent to another library's streams. Such
/// a one is set aside until an event on the whole device has passed, which nobody waits for.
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

  struct Fenced {
    std::unique_ptr<Event> fence;
    std::vector<Idle> buffers;
  };

  static constexpr std::int64_t kIdleBytes = std::int64_t{512} << 20;
  static constexpr std::size_t kIdleCount = 256;

  void* reuse(std::int64_t bytes);
  void* allocate(std::int64_t bytes);
  void add_idle(const Idle& idle);
  void reclaim_lent();
  void trim(std::int64_t bytes, std::size_t count);

  Driver& driver_;
  std::mutex mutex_;
  std::unordered_set<const void*> taken_;
  std::unordered_set<const void*> lent_;
  /// Lent and dropped. The fence comes later, since it would spoil any graph being captured now.
  std::vector<Idle> unfenced_;
  /// Oldest first, as are the idle ones.
  std::deque<Fenced> fenced_;
  std::deque<Idle> idle_;
  std::int64_t idle_bytes_ = 0;
};

}  // namespace samebits
