#pragma once

#include <functional>
#include <span>

#include "memory.hpp"
#include "module.hpp"

namespace standin {

/// Checks a launch and returns the work to queue. The arguments are one struct, then addresses.
std::function<void()> prepare_launch(const Module& module, const Memory& memory, unsigned groups,
                                     unsigned threads, std::span<const char> arguments);

}  // namespace standin
