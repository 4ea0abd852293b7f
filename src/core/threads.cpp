#include "samebits/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <thread>

#include "core/text.hpp"
#include "core/thread_pool.hpp"

namespace samebits {
namespace {

std::atomic<int> chosen_threads = 0;

int usable_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

int default_threads() {
  const char* setting = std::getenv("SAMEBITS_NUM_THREADS");
  if (setting == nullptr || *setting == '\0') return std::clamp(usable_cores(), 1, kMaxThreads);
  const std::int64_t count = parse_integer(setting).value_or(0);
  if (count < 1 || count > kMaxThreads) {
    throw ValueError(
        concat("SAMEBITS_NUM_THREADS must be from 1 to ", kMaxThreads, ", got '", setting, "'"));
  }
  return static_cast<int>(count);
}

}  // namespace

void set_num_threads(int count) {
  if (count < 1 || count > kMaxThreads) {
    throw ValueError(concat("set_num_threads: expected 1 to ", kMaxThreads, ", got ", count));
  }
  chosen_threads = count;
}

int get_num_threads() {
  if (const int count = chosen_threads; count != 0) return count;
  static const int initial = default_threads();
  return initial;
}

int threads_for(double bytes) {
  constexpr double kBytesPerThread = 256 << 10;
  return static_cast<int>(std::clamp<double>(bytes / kBytesPerThread, 1, get_num_threads()));
}

}  // namespace samebits
