#pragma once

namespace samebits {

inline constexpr int kMaxThreads = 1024;

/// Sets how many threads a CPU operation may use, from 1 to kMaxThreads. It never changes a result.
void set_num_threads(int count);

/// The last setting; before any, SAMEBITS_NUM_THREADS, or else the cores this process may run on.
int get_num_threads();

}  // namespace samebits
