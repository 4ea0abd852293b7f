#pragma once

#include <string>

#include "device/cuda_api.hpp"

namespace samebits {

/// Another place to look for NVRTC, such as where pip put it. It counts until CUDA's first use.
void add_nvrtc_directory(const std::string& directory);

class Nvrtc {
 public:
  /// Opens the file that SAMEBITS_NVRTC names, or else the newest NVRTC whose code a driver of this
  /// major version can load. Throws DeviceError.
  explicit Nvrtc(int driver_major);

  [[nodiscard]] std::string version() const;

  /// Machine code for sm_<architecture>.
  [[nodiscard]] std::string compile(const std::string& source, const std::string& name,
                                    int architecture) const;

 private:
  cuda_api::NvrtcFunctions api_;
};

}  // namespace samebits
