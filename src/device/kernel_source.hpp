#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "device/driver.hpp"

namespace samebits {

/// One specialisation of a kernel: by type and operation, never by shape.
struct Kernel {
  /// The embedded file, such as "ops/select/find_extremes.cl". It defines one kernel of its name.
  std::string_view file;
  /// Macros defined ahead of the text.
  std::vector<std::pair<std::string_view, int>> constants = {};
  /// What stands in place of the file's `#include "generated"`.
  std::string generated = {};

  [[nodiscard]] std::string name() const;

  friend bool operator<(const Kernel& a, const Kernel& b) {
    return std::tie(a.file, a.constants, a.generated) < std::tie(b.file, b.constants, b.generated);
  }
};

/// The complete text for a compiler: constants, prelude, and the file with its includes expanded.
std::string kernel_source(const Kernel& kernel, const DeviceTraits& traits);

/// Identifies all kernel text and compiler options of this build, for records of GPU runs.
std::string kernel_hash();

}  // namespace samebits
