#pragma once

#include <span>

#include "address_space.hpp"

namespace standin::ptx {

/// Runs a launch, one work-group at a time, and each of its warps in turn up to the next barrier.
/// Only one thread of the host may be in here.
void run_grid(const Program& program, std::span<const char> arguments,
              std::span<const Buffer> buffers, unsigned groups, unsigned threads);

}  // namespace standin::ptx
