#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "core/arithmetic.hpp"

namespace samebits {

/// How many threads are worth waking for work that takes about as long as reading `bytes` once.
int threads_for(double bytes);

using Task = std::function<void(std::int64_t task, int worker)>;

void run_on_pool(std::int64_t tasks, int threads, const Task& body);

/// Calls `body(task, worker)` for each task in [0, tasks), in any order, with `worker` below
/// `threads`. Calls with the same worker never overlap. If the pool is busy with another caller,
/// this one does all its own work. The first exception is rethrown.
template <class Body>
void parallel_for(std::int64_t tasks, int threads, const Body& body) {
  if (threads > 1 && tasks > 1) return run_on_pool(tasks, threads, std::cref(body));
  for (std::int64_t task = 0; task < tasks; ++task) body(task, 0);
}

/// Splits `count` items into tasks of `per_task`, and calls `body(begin, end, worker)` for each as
/// `parallel_for` would.
template <class Body>
void parallel_for_ranges(std::int64_t count, std::int64_t per_task, int threads, const Body& body) {
  parallel_for(ceil_div(count, per_task), threads, [&](std::int64_t task, int worker) {
    body(task * per_task, std::min(count, (task + 1) * per_task), worker);
  });
}

}  // namespace samebits
