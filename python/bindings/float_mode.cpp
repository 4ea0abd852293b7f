// Our floating-point mode, for the threads that run PyTorch's comparisons.

#include "core/float_mode.hpp"

#include <bit>

#include "bindings.hpp"

namespace samebits::python {
namespace {

/// Returns whether that is a change.
bool hold_or_restore(std::optional<DefaultFloatMode>& mode, bool held) {
  if (held == mode.has_value()) return false;
  if (held) {
    mode.emplace();
  } else {
    mode.reset();
  }
  return true;
}

bool hold_float_mode(bool held) {
  thread_local std::optional<DefaultFloatMode> mode;
  return hold_or_restore(mode, held);
}

/// `gomp_parallel` is the address of that function in the OpenMP runtime whose team is meant.
void hold_float_mode_in_team(std::uintptr_t gomp_parallel, bool held) {
  using Parallel = void (*)(void (*work)(void*), void* data, unsigned threads, unsigned flags);
  const auto work = [](void* data) {
    thread_local std::optional<DefaultFloatMode> mode;
    hold_or_restore(mode, *static_cast<bool*>(data));
  };
  // No count of threads means the team that the caller's next parallel loop gets.
  std::bit_cast<Parallel>(gomp_parallel)(work, &held, 0, 0);
}

}  // namespace

void bind_float_mode(nb::module_& module) {
  module.def("hold_float_mode", hold_float_mode, "held"_a);
  module.def("hold_float_mode_in_team", hold_float_mode_in_team, "gomp_parallel"_a, "held"_a);
}

}  // namespace samebits::python
