#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace samebits {

class Error;

namespace detail {
inline void name_operation(Error& error, std::string_view operation);
}

/// Base of every error of ours. `what()` reads "operation: what was expected and what came".
class Error : public std::exception {
 public:
  explicit Error(std::string detail) : detail_(std::move(detail)), message_(detail_) {}

  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }

 private:
  friend void detail::name_operation(Error& error, std::string_view operation);

  std::string detail_;
  std::string message_;
};

inline void detail::name_operation(Error& error, std::string_view operation) {
  error.message_ = std::string(operation) + ": " + error.detail_;
}

/// An element type that the operation does not take.
class TypeError : public Error {
 public:
  using Error::Error;
};

/// A bad shape or argument.
class ValueError : public Error {
 public:
  using Error::Error;
};

/// An axis or index out of range.
class IndexError : public Error {
 public:
  using Error::Error;
};

/// The host or a device has no room for a result or for scratch space.
class MemoryError : public Error {
 public:
  using Error::Error;
};

/// A device that is unknown, absent or unfit, or whose driver failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace samebits
