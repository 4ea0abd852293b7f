#pragma once

#include <span>

#include "kernel_interface.hpp"

namespace standin {

/// Runs a launch, one work-group at a time, each thread on a fiber that yields only at a barrier.
void run_grid(const StandinKernel& kernel, const char* arguments, unsigned groups,
              unsigned threads);

/// The memory that holds every thread's private variables.
std::span<const char> fiber_stacks();

}  // namespace standin
