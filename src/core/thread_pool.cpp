#include "core/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "core/float_mode.hpp"

namespace samebits {
namespace {

class Job {
 public:
  Job(std::int64_t tasks, const Task& body) : tasks_(tasks), body_(body) {}

  void work(int worker) noexcept {
    const DefaultFloatMode float_mode;
    try {
      for (std::int64_t task = next_++; task < tasks_; task = next_++) body_(task, worker);
    } catch (...) {
      next_ = tasks_;
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  const std::int64_t tasks_;
  const Task& body_;
  std::atomic<std::int64_t> next_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

/// The caller starts on its job at once, and waits only for the workers that joined in time.
class Pool {
 public:
  void run(Job& job, int helpers) {
    if (busy_.exchange(true)) return job.work(0);
    hire(helpers);
    post(&job, helpers);
    job.work(0);
    post(nullptr, 0);
    while (working_ != 0) std::this_thread::yield();
    busy_ = false;
  }

 private:
  // Waking a sleeper costs tens of microseconds, so workers stay up between close calls.
  static constexpr std::chrono::microseconds kStayAwake{1000};

  void hire(int helpers) {
    try {
      for (; hired_ < helpers; ++hired_) std::thread(&Pool::serve, this).detach();
    } catch (const std::exception&) {
      // Out of threads or memory: those that exist take all the tasks.
    }
  }

  void post(Job* job, int helpers) {
    {
      const std::lock_guard lock(mutex_);
      job_ = job;
      wanted_ = helpers;
    }
    for (int i = 0; i < helpers; ++i) wake_.notify_one();
  }

  [[noreturn]] void serve() {
    while (true) {
      const auto bedtime = std::chrono::steady_clock::now() + kStayAwake;
      while (wanted_ == 0 && std::chrono::steady_clock::now() < bedtime) {
        std::this_thread::yield();
      }
      std::unique_lock lock(mutex_);
      if (wanted_ == 0) wake_.wait(lock);
      if (wanted_ == 0) continue;
      const int worker = wanted_--;
      Job& job = *job_;
      ++working_;
      lock.unlock();
      job.work(worker);
      --working_;
    }
  }

  std::atomic<bool> busy_ = false;
  int hired_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  Job* job_ = nullptr;
  std::atomic<int> wanted_ = 0;
  std::atomic<int> working_ = 0;
};

// Never destroyed: workers may outlive static destructors. A forked child has none of the threads
// and may have inherited a held lock, so it starts afresh in the same place.
Pool* const pool = [] {
  pthread_atfork(nullptr, nullptr, [] { new (pool) Pool; });
  return new Pool;
}();

}  // namespace

void run_on_pool(std::int64_t tasks, int threads, const Task& body) {
  Job job(tasks, body);
  if (pool == nullptr) {
    job.work(0);  // Called from another file's static initialiser.
  } else {
    pool->run(job, static_cast<int>(std::min<std::int64_t>(threads, tasks)) - 1);
  }
  job.rethrow_failure();
}

}  // namespace samebits
