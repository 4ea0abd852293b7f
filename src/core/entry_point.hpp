#pragma once

#include <string_view>

#include "core/float_mode.hpp"
#include "samebits/error.hpp"

namespace samebits {

/// Runs the body of a public function in the default floating-point mode, and names its errors.
template <class Body>
auto entry_point(std::string_view operation, const Body& body) {
  const DefaultFloatMode float_mode;
  try {
    return body();
  } catch (Error& error) {
    error.name_operation(operation);
    throw;
  }
}

}  // namespace samebits
