#include "core/embedded.hpp"

#include <stdexcept>

#include "core/text.hpp"

namespace samebits {

std::string_view embedded_text(std::string_view path) {
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.path == path) return file.text;
  }
  throw std::out_of_range(concat(path, " is not embedded in this build"));
}

}  // namespace samebits
