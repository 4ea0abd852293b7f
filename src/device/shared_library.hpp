#pragma once

#include <dlfcn.h>

#include <string>

#include "core/text.hpp"

namespace samebits {

/// A library opened at run time, so that one build works with or without it. It is never closed:
/// drivers keep threads of their own.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& path)
      : path_(path), handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw DeviceError(dlerror());
  }

  template <class Function>
  Function* find_or_null(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, name));
  }

  template <class Function>
  Function* find(const char* name) const {
    auto* function = find_or_null<Function>(name);
    if (function == nullptr) throw DeviceError(concat(path_, " is too old: it lacks ", name));
    return function;
  }

 private:
  std::string path_;
  void* handle_;
};

}  // namespace samebits

// Applied to a list of (name, signature) inside a struct with a member `library`, this declares
// each function and looks it up. The same lists are checked against the vendors' headers in tests.
#define SAMEBITS_BIND_FUNCTION(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = library.find<__VA_ARGS__>(#name);
#define SAMEBITS_BIND_IF_PRESENT(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = library.find_or_null<__VA_ARGS__>(#name);

#define SAMEBITS_DEFINE_CONSTANT(name, vendor_name, value) inline constexpr auto name = value;
