#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace samebits {

/// FIPS 180-4.
class Sha256 {
 public:
  Sha256();
  void add(const void* data, std::size_t bytes);
  void add(std::string_view text) { add(text.data(), text.size()); }

  /// The digest in hex. Nothing may be added afterwards.
  std::string finish();

 private:
  static constexpr std::size_t kBlockBytes = 64;

  std::array<std::uint32_t, 8> state_;
  std::array<std::uint8_t, kBlockBytes> block_ = {};
  std::uint64_t length_ = 0;
};

std::string sha256(std::string_view bytes);

}  // namespace samebits
