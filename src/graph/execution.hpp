#pragma once

#include "graph/plan.hpp"
#include "graph/program.hpp"

namespace samebits::graph {

/// As Program::run, with arguments that have been checked.
Tensors execute(const Program& program, const Plan& plan, std::span<const View> inputs,
                std::span<const std::optional<MutableView>> targets, Device device, Device home,
                const RunOptions& options);

}  // namespace samebits::graph
