// The definition of the selections: one element at a time.

#include <map>

#include "ops/select/backends.hpp"

namespace samebits {
namespace {

std::int64_t element_offset(const Rows& rows, std::int64_t row, std::int64_t index) {
  return offset_at(rows.kept, row) + offset_at(rows.reduced, index);
}

template <class Task>
std::int64_t key_of(const Task& task, std::int64_t row, std::int64_t index) {
  return key_at(task.x.bytes(), element_offset(task.rows, row, index), task.codec);
}

template <class Task>
void store_value(const Task& task, std::int64_t row, std::int64_t index) {
  visit_width(task.codec.bytes, [&]<class Bits>() {
    store_as(task.values, row,
             load_as<Bits>(task.x.bytes(), element_offset(task.rows, row, index)));
  });
}

}  // namespace

void store_result(const ExtremeTask& task, std::int64_t row, const Extreme& extreme) {
  if (task.first != nullptr) store_as(task.first, row, extreme.first);
  if (task.last != nullptr) store_as(task.last, row, extreme.last);
  if (task.values != nullptr) store_value(task, row, extreme.first);
}

void store_result(const ModeTask& task, std::int64_t row, std::int64_t index, std::int64_t count) {
  store_value(task, row, index);
  store_as(task.indices, row, index);
  store_as(task.counts, row, count);
}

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
