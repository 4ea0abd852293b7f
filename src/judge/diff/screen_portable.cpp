#include "judge/diff/screen.hpp"

namespace samebits::judging {

template <>
BlockKernels screen_for<Isa::portable>(DType type) {
  return built_screen<AsWritten>(type);
}

}  // namespace samebits::judging
