#pragma once

#include <optional>
#include <string>

// Compiled kernels, in SAMEBITS_CACHE_DIR or else the user's cache folder. The cache only saves
// time, so no fault of it is an error: a damaged entry is a miss and a failed write is dropped.
namespace samebits::disk_cache {

/// Whether the user named the folder.
bool is_chosen();

std::optional<std::string> read(const std::string& key);

void write(const std::string& key, const std::string& binary);

}  // namespace samebits::disk_cache
