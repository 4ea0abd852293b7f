#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "fault.hpp"
#include "image.hpp"

namespace standin {

/// A file that keeps what one NVRTC made of one text with one set of options. Compiling is most of
/// what the tests cost, and each runs in a fresh process, many of them without the library's cache.
class CachedImage {
 public:
  CachedImage(const std::string& compiler, const std::string& options, const std::string& source)
      : key_(compiler + '\0' + options + '\0' + source + '\0'),
        file_(std::filesystem::path(setting("STANDIN_IMAGES", STANDIN_IMAGES)) /
              std::to_string(std::hash<std::string>()(key_))) {}

  [[nodiscard]] std::optional<Image> read() const {
    std::ostringstream contents;
    contents << std::ifstream(file_, std::ios::binary).rdbuf();
    const std::string entry = std::move(contents).str();
    return entry.starts_with(key_) ? Image::parse(entry.c_str() + key_.size()) : std::nullopt;
  }

  void write(const Image& image) const {
    std::filesystem::create_directories(file_.parent_path());
    // Renamed into place, so that another process never reads half of it.
    const std::string draft = file_.string() + '.' + std::to_string(gettid());
    std::ofstream file(draft, std::ios::binary);
    require(static_cast<bool>(file << key_ << image.bytes() << std::flush),
            "an image was not saved");
    std::filesystem::rename(draft, file_);
  }

 private:
  std::string key_;
  std::filesystem::path file_;
};

}  // namespace standin
