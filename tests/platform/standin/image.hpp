#pragma once

#include <cstring>
#include <optional>
#include <string>

namespace standin {

/// What the NVRTC wrapper returns in place of machine code: a mark, then these four texts, each
/// ended by a zero byte.
struct Image {
  std::string options;
  std::string source;
  std::string ptx;
  /// With the assembler's account of registers, shared memory and spills.
  std::string log;

  static constexpr const char* kMark = "stand-in";

  [[nodiscard]] std::string bytes() const {
    return std::string(kMark) + '\0' + options + '\0' + source + '\0' + ptx + '\0' + log + '\0';
  }

  /// PTX text given to the driver as it is, with no machine code made of it.
  [[nodiscard]] bool is_bare() const { return source.empty(); }

  /// Takes PTX text too.
  static std::optional<Image> parse(const char* bytes) {
    if (std::strstr(bytes, ".address_size 64") != nullptr) return Image{{}, {}, bytes, {}};
    if (std::strcmp(bytes, kMark) != 0) return std::nullopt;
    const auto next = [&] { return bytes += std::strlen(bytes) + 1; };
    return Image{next(), next(), next(), next()};
  }
};

}  // namespace standin
