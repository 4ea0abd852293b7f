#include "ops/fft/table_cache.hpp"

#include <pthread.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>

#include "device/accelerator.hpp"
#include "device/resident.hpp"

namespace samebits::fft {
namespace {

std::int64_t bytes_of(const Tensor& table) { return table.size() * size_of(table.dtype()); }

class Cache {
 public:
  /// Never destroyed, since the drivers that own its buffers may go first.
  static Cache& instance() {
    static Cache* const cache = [] {
      const auto unlock = [] { instance().mutex_.unlock(); };
      pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
      return new Cache;
    }();
    return *cache;
  }

  std::optional<Tensor> find(const TableKey& key) {
    const std::lock_guard lock(mutex_);
    const auto found = position_of(key);
    if (found == entries_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found);
    return found->second;
  }

  void keep(const TableKey& key, const Tensor& table) {
    Entries dropped;  // Freed after the lock, as a driver may take its time.
    const std::lock_guard lock(mutex_);
    if (bytes_of(table) > kMostCachedBytes || position_of(key) != entries_.end()) return;
    entries_.emplace_front(key, table);
    bytes_ += bytes_of(table);
    while (bytes_ > kMostCachedBytes || entries_.size() > kMostCachedTables) {
      bytes_ -= bytes_of(entries_.back().second);
      dropped.splice(dropped.end(), entries_, std::prev(entries_.end()));
    }
  }

 private:
  using Entries = std::list<std::pair<TableKey, Tensor>>;

  Entries::iterator position_of(const TableKey& key) {
    return std::find_if(entries_.begin(), entries_.end(),
                        [&](const auto& entry) { return entry.first == key; });
  }

  std::mutex mutex_;
  /// The most recently used first.
  Entries entries_;
  std::int64_t bytes_ = 0;
};

}  // namespace

Tensor cached_table(const TableKey& key, const std::function<Tensor()>& make) {
  if (const auto found = Cache::instance().find(key)) return use_resident(*found);
  // Made outside the lock. Two threads may both make a table, and then theirs are equal.
  const Tensor table = make_resident(key.device, make);
  if (!CompileOnly::is_active()) Cache::instance().keep(key, table);
  return use_resident(table);
}

}  // namespace samebits::fft
