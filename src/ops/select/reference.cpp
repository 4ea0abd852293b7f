// The definition of the selections: one element at a time.

#include <map>

#include "ops/select/backends.hpp"

namespace samebits {
namespace {

template <class Task>
std::int64_t key_of(const Task& task, std::int64_t row, std::int64_t index) {
  return key_at(task.x.bytes(), element_offset(task.rows, row, index), task.codec);
}

}  // namespace

void run_reference(const ExtremeTask& task) {
  for (std::int64_t row = 0; row < task.rows.count; ++row) {
    Extreme best{key_of(task, row, 0), 0, 0};
    for (std::int64_t i = 1; i < task.rows.length; ++i) {
      const std::int64_t key = key_of(task, row, i);
      if (key > best.key) best = {key, i, i};
      if (key == best.key) best.last = i;
    }
    store_result(task, row, best);
  }
}

void run_reference(const ModeTask& task) {
  struct Seen {
    std::int64_t count = 0;
    std::int64_t index = 0;
  };
  for (std::int64_t row = 0; row < task.rows.count; ++row) {
    std::map<std::int64_t, Seen> by_key;
    for (std::int64_t i = 0; i < task.rows.length; ++i) {
      Seen& seen = by_key[key_of(task, row, i)];
      if (seen.count++ == 0 || task.index == Occurrence::last) seen.index = i;
    }
    Seen best;
    for (const auto& [key, seen] : by_key) {
      if (seen.count > best.count || (seen.count == best.count && task.ties == ModeTies::largest))
        best = seen;
    }
    store_result(task, row, best.index, best.count);
  }
}

}  // namespace samebits
