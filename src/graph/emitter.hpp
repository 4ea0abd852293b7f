#pragma once

#include <string>

#include "graph/group.hpp"

namespace samebits::graph {

/// The functions and macros that fused.h expects of a group, in the kernels' dialect. They depend
/// on its operations and working types, but on no shape, layout or number.
std::string emit(const Group& group, const std::vector<Node>& nodes);

/// What a kernel that takes `count` sets of a group's arrays needs beside that.
std::string emit_batch(const Group& group, std::int64_t count);

}  // namespace samebits::graph
