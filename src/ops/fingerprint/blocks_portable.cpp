#include "ops/fingerprint/blocks.hpp"

namespace samebits::fingerprints {

template <>
AddBlock adder_for<Isa::portable>(DType type, bool with_statistics) {
  return built_adder<AsWritten>(type, with_statistics);
}

}  // namespace samebits::fingerprints
