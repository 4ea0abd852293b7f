#pragma once

#include <cstddef>
#include <deque>
#include <functional>

namespace standin {

/// Work runs as late as CUDA allows: only when somebody waits for it. A missing wait therefore
/// always gives wrong data. No stream waits for another unless told to, as with PyTorch's.
class Stream {
 public:
  explicit Stream(int device) : device_(device) {}

  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] bool idle() const { return queue_.empty(); }
  /// How much work the stream has been given so far, which is what an event records.
  [[nodiscard]] std::size_t position() const { return done_ + queue_.size(); }

  void enqueue(std::function<void()> work) { queue_.push_back(std::move(work)); }

  void run_to(std::size_t position) {
    for (; done_ < position; ++done_) {
      queue_.front()();
      queue_.pop_front();
    }
  }

  void finish() { run_to(position()); }

 private:
  int device_;
  std::size_t done_ = 0;
  std::deque<std::function<void()>> queue_;
};

}  // namespace standin
