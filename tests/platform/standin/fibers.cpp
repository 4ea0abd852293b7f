// Fibers start by makecontext, but switch by _longjmp, which saves a system call each time.
// A fortified _longjmp refuses to change stacks.
#undef _FORTIFY_SOURCE

#include "fibers.hpp"

#include <setjmp.h>  // NOLINT(modernize-deprecated-headers): _setjmp is POSIX, not C++.
#include <ucontext.h>

#include <algorithm>
#include <array>

#include "fault.hpp"

namespace standin {
namespace {

constexpr unsigned kMostThreads = 1024;
constexpr unsigned kWarpSize = 32;
// Not a power of two, so that the tops of the stacks spread over the cache.
constexpr std::size_t kStackBytes = (std::size_t{64} << 10) + 320;

struct Fiber {
  jmp_buf paused;
  bool started = false;
  bool finished = false;
  unsigned long long offered = 0;
};

struct Meeting {
  unsigned arrived = 0;
  unsigned held = 0;
};

alignas(64) std::array<char, kMostThreads * kStackBytes> stacks;
std::array<Fiber, kMostThreads> fibers;
jmp_buf scheduler;

const StandinKernel* running_kernel;
const char* running_arguments;
StandinPlace place;
Meeting barrier;
std::array<Meeting, kMostThreads / kWarpSize> warps;
bool progressed;

void yield() {
  if (_setjmp(fibers[place.thread.x].paused) == 0) _longjmp(scheduler, 1);
}

[[noreturn]] void serve() {
  for (;;) {
    running_kernel->run(running_arguments);
    fibers[place.thread.x].finished = progressed = true;
    yield();
  }
}

void resume(unsigned thread) {
  place.thread.x = thread;
  if (_setjmp(scheduler) != 0) return;
  Fiber& fiber = fibers[place.thread.x];
  if (fiber.started) _longjmp(fiber.paused, 1);
  fiber.started = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = &stacks[place.thread.x * kStackBytes];
  context.uc_stack.ss_size = kStackBytes;
  context.uc_link = nullptr;
  makecontext(&context, serve, 0);
  setcontext(&context);
}

void meet(Meeting& meeting, unsigned expected) {
  progressed = true;
  const unsigned held = meeting.held;
  if (++meeting.arrived == expected) meeting = {.arrived = 0, .held = held + 1};
  while (meeting.held == held) yield();
}

/// Calls `read` on the warp's fibers while each of them offers its value.
template <class Read>
auto exchange(unsigned mask, unsigned long long value, Read read) {
  require(mask == ~0U, "only whole warps may exchange values");
  const std::size_t warp = place.thread.x / kWarpSize;
  fibers[place.thread.x].offered = value;
  meet(warps[warp], kWarpSize);
  const auto result = read(&fibers[warp * kWarpSize]);
  meet(warps[warp], kWarpSize);
  return result;
}

void run_group(bool backwards) {
  const unsigned threads = place.threads.x;
  std::fill(running_kernel->shared_begin, running_kernel->shared_end, '\x5a');
  for (unsigned thread = 0; thread < threads; ++thread) fibers[thread].finished = false;
  for (unsigned left = threads; left > 0;) {
    progressed = false;
    for (unsigned turn = 0; turn < threads; ++turn) {
      const unsigned thread = backwards ? threads - 1 - turn : turn;
      if (fibers[thread].finished) continue;
      resume(thread);
      left -= fibers[thread].finished ? 1 : 0;
    }
    require(progressed, "some threads wait at a barrier that others never reach");
  }
}

}  // namespace

void run_grid(const StandinKernel& kernel, const char* arguments, unsigned groups,
              unsigned threads) {
  running_kernel = &kernel;
  running_arguments = arguments;
  place = {.thread = {}, .group = {}, .threads = {threads, 1, 1}, .groups = {groups, 1, 1}};
  // The orders vary, as a kernel may rely on none.
  static unsigned launches = 0;
  ++launches;
  for (unsigned turn = 0; turn < groups; ++turn) {
    place.group.x = launches % 2 == 0 ? turn : groups - 1 - turn;
    run_group((launches / 2 + turn) % 2 == 0);
  }
}

std::span<const char> fiber_stacks() { return stacks; }

extern "C" {

StandinPlace standin_place() { return place; }

void standin_barrier() { meet(barrier, place.threads.x); }

unsigned long long standin_shuffle(unsigned mask, unsigned long long value, unsigned lane) {
  return exchange(mask, value, [&](const Fiber* warp) { return warp[lane].offered; });
}

unsigned standin_ballot(unsigned mask, unsigned long long value) {
  return exchange(mask, value, [](const Fiber* warp) {
    unsigned votes = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      votes |= (warp[lane].offered != 0 ? 1U : 0U) << lane;
    return votes;
  });
}

}  // extern "C"

}  // namespace standin
