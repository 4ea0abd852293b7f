#include "cpu/simd.hpp"
#include "judge/diff/screen.hpp"

namespace samebits::judging {

template <>
BlockKernels screen_for<simd::kIsa>(DType type) {
  return built_screen<simd::Vectorised>(type);
}

}  // namespace samebits::judging
