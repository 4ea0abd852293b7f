#pragma once

#include <functional>
#include <span>

#include "memory.hpp"
#include "module.hpp"

namespace standin {

struct Launch {
  std::function<void()> work;
  /// Of the distinct allocations that it is given.
  std::size_t bytes;
};

/// Checks a launch. The arguments are one struct, then addresses.
Launch prepare_launch(const Module& module, const Memory& memory, unsigned groups, unsigned threads,
                      std::span<const char> arguments);

}  // namespace standin
