#include "core/thread_pool.hpp"

#include <atomic>
#include <cfenv>
#include <latch>
#include <numeric>
#include <thread>

#include "helpers.hpp"

namespace samebits {
namespace {

/// Sums task numbers in unsynchronised per-worker slots, which is safe only if the pool keeps its
/// word.
std::int64_t sum_of_tasks(std::int64_t tasks, int threads) {
  std::vector<std::int64_t> sums(threads);
  parallel_for(tasks, threads, [&](std::int64_t task, int worker) { sums.at(worker) += task; });
  return std::accumulate(sums.begin(), sums.end(), std::int64_t{0});
}

TEST(ThreadPool, RunsEveryTaskOnce) {
  for (int round = 0; round < 300; ++round) {
    ASSERT_EQ(sum_of_tasks(round, 1 + round % 8), round * (round - 1) / 2);
  }
}

TEST(ThreadPool, WorkersRunAtOnceInTheDefaultFloatMode) {
  std::fesetround(FE_DOWNWARD);
  std::latch all_arrived(12);
  std::atomic<int> rounding_to_nearest = 0;
  parallel_for(12, 12, [&](std::int64_t /*task*/, int /*worker*/) {
    all_arrived.arrive_and_wait();
    volatile float one = 1;
    if (one - 1e-20F == 1) ++rounding_to_nearest;
  });
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(rounding_to_nearest, 12);
}

TEST(ThreadPool, RethrowsAndCarriesOn) {
  const auto fail_once = [](std::int64_t task, int /*worker*/) {
    if (task == 37) throw ValueError("task 37");
  };
  EXPECT_THAT([&] { parallel_for(100, 4, fail_once); }, ThrowsMessage<ValueError>("task 37"));
  EXPECT_EQ(sum_of_tasks(100, 4), 4950);
}

TEST(ThreadPool, ServesManyCallersAndNestedCalls) {
  std::atomic<std::int64_t> total = 0;
  {
    std::vector<std::jthread> callers(4);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int round = 0; round < 50; ++round) {
          parallel_for(
              4, 3, [&](std::int64_t /*task*/, int /*worker*/) { total += sum_of_tasks(10, 2); });
        }
      });
    }
  }
  EXPECT_EQ(total, 4 * 50 * 4 * 45);
}

}  // namespace
}  // namespace samebits
