#pragma once

#include "core/text.hpp"
#include "samebits/fft.hpp"

namespace samebits::fft {

/// The type in which an input of this type is transformed.
inline DType complex_type_for(DType type) {
  const bool single = type == DType::complex64 || (is_real_floating(type) && size_of(type) <= 4);
  return single ? DType::complex64 : DType::complex128;
}

inline Norm parse_norm(std::string_view name) {
  return parse_choice<Norm>("norm", name,
                            std::array<std::string_view, 3>{"backward", "ortho", "forward"});
}

}  // namespace samebits::fft
