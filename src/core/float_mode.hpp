#pragma once

#include <cstdint>

namespace samebits {

/// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing. Afterwards
/// the caller has its own mode back.
class DefaultFloatMode {
 public:
  DefaultFloatMode();
  ~DefaultFloatMode();
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  std::uint64_t saved_;
};

}  // namespace samebits
