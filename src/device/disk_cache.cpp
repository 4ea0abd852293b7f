#include "device/disk_cache.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/sha256.hpp"

namespace samebits::disk_cache {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kChecksumLength = 64;

/// Empty if there is nowhere to cache.
fs::path directory() {
  if (const char* chosen = std::getenv("SAMEBITS_CACHE_DIR")) return chosen;
  const char* caches = std::getenv("XDG_CACHE_HOME");
  if (caches != nullptr && *caches != '\0') return fs::path(caches) / "samebits";
  if (const char* home = std::getenv("HOME")) return fs::path(home) / ".cache" / "samebits";
  return {};
}

/// Covers the key too, so that an entry under the wrong name is a miss.
std::string checksum(const std::string& key, const std::string& binary) {
  return sha256(key + binary);
}

}  // namespace

bool is_chosen() { return std::getenv("SAMEBITS_CACHE_DIR") != nullptr && !directory().empty(); }

std::optional<std::string> read(const std::string& key) {
  if (directory().empty()) return std::nullopt;
  std::ostringstream contents;
  contents << std::ifstream(directory() / key, std::ios::binary).rdbuf();
  const std::string entry = contents.str();
  if (entry.size() <= kChecksumLength) return std::nullopt;
  std::string binary = entry.substr(kChecksumLength);
  if (!entry.starts_with(checksum(key, binary))) return std::nullopt;
  return binary;
}

void write(const std::string& key, const std::string& binary) {
  if (directory().empty() || binary.empty()) return;
  std::error_code failure;
  fs::create_directories(directory(), failure);
  // Renamed into place, so that another process never reads half an entry.
  const fs::path draft = directory() / (key + '.' + std::to_string(getpid()));
  std::ofstream(draft, std::ios::binary) << checksum(key, binary) << binary;
  fs::rename(draft, directory() / key, failure);
  if (failure) fs::remove(draft, failure);
}

}  // namespace samebits::disk_cache
