#pragma once

#include <span>
#include <string_view>

namespace samebits {

struct EmbeddedFile {
  /// Relative to src/.
  std::string_view path;
  std::string_view text;
};

/// Kernel text and other data, sorted by path. cmake/Embed.cmake writes the definition.
std::span<const EmbeddedFile> embedded_files();

/// Throws std::out_of_range for a path that the build did not embed.
std::string_view embedded_text(std::string_view path);

}  // namespace samebits
