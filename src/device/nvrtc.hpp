#pragma once

#include <string>
#include <vector>

#include "device/cuda_api.hpp"

namespace samebits {

/// Another place to look for NVRTC, such as where pip put it. It counts until CUDA's first use.
void add_nvrtc_directory(const std::string& directory);

/// The compiler for one kind of card.
class Nvrtc {
 public:
  /// Opens the file that SAMEBITS_NVRTC names, or else the newest NVRTC that knows sm_<card> and
  /// whose code a driver of this major version can load. A card that is newer than all of them gets
  /// PTX, which its driver finishes. Throws DeviceError.
  Nvrtc(int driver_major, int card);

  [[nodiscard]] std::string version() const;
  [[nodiscard]] std::vector<std::string> options() const;

  /// What the driver loads.
  [[nodiscard]] std::string compile(const std::string& source, const std::string& name) const;

 private:
  cuda_api::NvrtcFunctions api_;
  int card_;
  /// The card's architecture, or else the newest older one.
  int target_;
};

}  // namespace samebits
