#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

namespace standin {

/// Ends the process. An error code would not do: the caller may rightly swallow some of those.
[[noreturn]] inline void fault(const std::string& what) {
  constexpr int kExitStatus = 86;
  std::fprintf(stderr, "stand-in fault: %s\n", what.c_str());
  std::_Exit(kExitStatus);
}

inline void require(bool condition, const char* otherwise) {
  if (!condition) fault(otherwise);
}

/// The environment variable that a test may have set.
inline std::string setting(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

}  // namespace standin
