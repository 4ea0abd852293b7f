// Writes one row's results on the host.

#include "ops/select/backends.hpp"

namespace samebits {
namespace {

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
  require_unchanged(index >= 0);
  store_value(task, row, index);
  store_as(task.indices, row, index);
  store_as(task.counts, row, count);
}

}  // namespace samebits
