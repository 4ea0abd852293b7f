#pragma once

#include <new>
#include <stdexcept>
#include <string_view>

#include "core/float_mode.hpp"
#include "samebits/error.hpp"

namespace samebits {

/// Puts the operation's name on an error as it passes, so the outermost call names it.
template <class Body>
auto naming_errors(std::string_view operation, const Body& body) {
  try {
    return body();
  } catch (Error& error) {
    detail::name_operation(error, operation);
    throw;
  }
}

[[noreturn]] inline void report_no_memory() {
  throw MemoryError("cannot allocate its working memory");
}

/// Runs the body of a public function in the default floating-point mode, and names its errors.
template <class Body>
auto entry_point(std::string_view operation, const Body& body) {
  const DefaultFloatMode float_mode;
  return naming_errors(operation, [&] {
    try {
      return body();
    } catch (const std::bad_alloc&) {
      report_no_memory();
    } catch (const std::length_error&) {
      report_no_memory();
    }
  });
}

}  // namespace samebits
