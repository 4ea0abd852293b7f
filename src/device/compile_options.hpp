#pragma once

#include <string>
#include <vector>

namespace samebits {

/// Every numerical switch is stated, as NVRTC contracts by default. `architecture` is 90 for sm_90.
inline std::vector<std::string> nvrtc_options(int architecture, bool stops_at_ptx = false) {
  return {(stops_at_ptx ? "--gpu-architecture=compute_" : "--gpu-architecture=sm_") +
              std::to_string(architecture),
          "--std=c++17",
          "--fmad=false",
          "--ftz=false",
          "--prec-div=true",
          "--prec-sqrt=true"};
}

/// Contraction has no switch here; the prelude turns it off.
inline std::string opencl_options(bool exact_division) {
  return exact_division ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                        : "-cl-std=CL1.2 -w";
}

}  // namespace samebits
