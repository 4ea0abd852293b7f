#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "fault.hpp"

namespace standin {

using Graph = std::vector<std::function<void()>>;

/// Work runs as late as CUDA allows: only when somebody waits for it. A missing wait therefore
/// always gives wrong data. No stream waits for another unless told to, as with PyTorch's.
class Stream {
 public:
  explicit Stream(int device) : device_(device) {}

  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] bool idle() const { return queue_.empty(); }
  /// How much work the stream has been given so far, which is what an event records.
  [[nodiscard]] std::size_t position() const { return done_ + queue_.size(); }
  [[nodiscard]] bool has_run_to(std::size_t position) const { return done_ >= position; }

  [[nodiscard]] bool is_capturing() const { return captured_.has_value(); }

  /// STANDIN_EAGER runs it at once, for a client whose own work does not queue.
  void enqueue(std::function<void()> work) {
    if (captured_) return captured_->push_back(std::move(work));
    queue_.push_back(std::move(work));
    if (!setting("STANDIN_EAGER").empty()) finish();
  }

  void begin_capture() { captured_.emplace(); }
  Graph end_capture() { return std::exchange(captured_, std::nullopt).value_or(Graph()); }

  void run_to(std::size_t position) {
    for (; done_ < position; ++done_) {
      queue_.front()();
      queue_.pop_front();
    }
  }

  void finish() {
    require(!captured_, "waiting for a stream that is being captured");
    run_to(position());
  }

 private:
  int device_;
  std::size_t done_ = 0;
  std::deque<std::function<void()>> queue_;
  std::optional<Graph> captured_;
};

}  // namespace standin
