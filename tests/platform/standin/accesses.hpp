#pragma once

#include <span>
#include <string>
#include <vector>

namespace standin {

/// Sets all that the running kernel may touch. Every load and store is checked, to the byte.
void confine(const std::string& kernel, std::vector<std::span<const char>> writable,
             std::vector<std::span<const char>> read_only);

}  // namespace standin
