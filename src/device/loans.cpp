#include "device/loans.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include "device/accelerator.hpp"
#include "device/caller.hpp"

namespace samebits::loans {
namespace {

// The lender cannot reuse what we keep, so past these limits the host waits for the device.
constexpr std::int64_t kMostKeptBytes = std::int64_t{512} << 20;
constexpr std::size_t kMostKept = 1024;

// Events are polled, since a thread that blocks in the driver spins and cannot be called off.
constexpr std::chrono::milliseconds kPollingPeriod{10};

struct Kept {
  std::unique_ptr<Event> used;
  Owner owner;
  std::int64_t bytes;
};

/// One device's kept owners. Their events mostly share a stream, so they are let go oldest first.
class KeptOwners {
 public:
  [[nodiscard]] bool empty() const { return queue_.empty(); }
  [[nodiscard]] bool is_too_full() const {
    return bytes_ > kMostKeptBytes || queue_.size() > kMostKept;
  }

  void push(Kept kept) {
    queue_.push_back(std::move(kept));
    bytes_ += queue_.back().bytes;
  }

  Kept pop() {
    Kept oldest = std::move(queue_.front());
    queue_.pop_front();
    bytes_ -= oldest.bytes;
    return oldest;
  }

  void pop_passed(std::vector<Owner>& repaid) {
    while (!empty() && queue_.front().used->has_passed()) repaid.push_back(pop().owner);
  }

 private:
  std::deque<Kept> queue_;
  std::int64_t bytes_ = 0;
};

struct Ledger {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<int, KeptOwners> by_device;
  bool closed = false;
};

/// Never destroyed: a daemon thread may be in a call while static destructors run.
Ledger& ledger() {
  static auto* const one = new Ledger;
  return *one;
}

/// Leaves `kept` within its limits. Other threads go on while this one waits.
void trim(KeptOwners& kept, std::unique_lock<std::mutex>& lock, std::vector<Owner>& repaid) {
  kept.pop_passed(repaid);
  while (kept.is_too_full() || (ledger().closed && !kept.empty())) {
    Kept oldest = kept.pop();
    repaid.push_back(std::move(oldest.owner));
    lock.unlock();
    oldest.used->wait();
    lock.lock();
  }
}

void keep(Driver& driver, const Terms& terms, const Owner& owner, std::vector<Owner>& repaid) {
  std::unique_lock lock(ledger().mutex);
  KeptOwners& kept = ledger().by_device[terms.device.index()];
  const bool was_empty = kept.empty();
  kept.push({driver.record_event(), owner, terms.bytes});
  if (was_empty) ledger().changed.notify_all();
  trim(kept, lock, repaid);
}

}  // namespace

void begin(const Terms& terms) {
  if (terms.stream) cuda::wait_for(terms.device, *terms.stream);
}

void settle(const Terms& terms, const Owner& owner, std::vector<Owner>& repaid) noexcept {
  if (terms.is_guarded && terms.stream == stream_on(terms.device)) return;
  try {
    Driver& driver = Accelerator::of(terms.device).driver();
    if (terms.stream) {
      try {
        driver.order_streams(stream_on(terms.device), *terms.stream);
        // Nothing runs yet, and the arrays of a graph are its owner's to keep.
        if (driver.is_capturing()) return;
        return keep(driver, terms, owner, repaid);
      } catch (const std::exception&) {
        // Waiting needs neither an event nor the lender's stream.
      }
    }
    driver.finish();
  } catch (const std::exception&) {
    // A device that has failed reads nothing more, and its next use will say so.
  }
}

std::vector<Owner> await_repaid() {
  std::vector<Owner> repaid;
  std::unique_lock lock(ledger().mutex);
  const auto keeps_any = [] {
    return std::ranges::any_of(ledger().by_device,
                               [](const auto& entry) { return !entry.second.empty(); });
  };
  while (repaid.empty()) {
    ledger().changed.wait(lock, [&] { return ledger().closed || keeps_any(); });
    if (ledger().changed.wait_for(lock, kPollingPeriod, [] { return ledger().closed; })) break;
    for (auto& [index, kept] : ledger().by_device) kept.pop_passed(repaid);
  }
  return repaid;
}

std::vector<Owner> close() {
  std::vector<Owner> repaid;
  std::unique_lock lock(ledger().mutex);
  ledger().closed = true;
  ledger().changed.notify_all();
  for (auto& [index, kept] : ledger().by_device) trim(kept, lock, repaid);
  return repaid;
}

}  // namespace samebits::loans
