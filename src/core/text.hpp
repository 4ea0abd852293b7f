#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "samebits/error.hpp"

namespace samebits {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());  // Digests and kernel texts must not follow the user's locale.
  (out << ... << parts);
  return out.str();
}

template <class Range>
std::string join(const Range& items, std::string_view separator) {
  std::string text;
  for (const auto& item : items) text += concat(text.empty() ? "" : separator, item);
  return text;
}

/// Unlike a stream, it does not follow the rounding mode.
inline std::string format_number(double x, int digits = 3) {
  if (std::isnan(x)) return "nan";
  std::array<char, 32> text = {};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), x, std::chars_format::general, digits).ptr};
}

/// The whole text as a decimal integer.
inline std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// The enumerator whose entry in `names` is `name`.
template <class Enum, class Failure = ValueError, std::size_t kCount>
Enum parse_choice(std::string_view option, std::string_view name,
                  const std::array<std::string_view, kCount>& names) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    throw Failure(concat(option, " must be one of ", join(names, ", "), "; got '", name, "'"));
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace samebits
