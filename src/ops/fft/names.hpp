#pragma once

#include "core/text.hpp"
#include "samebits/fft.hpp"

namespace samebits::fft {

inline Norm parse_norm(std::string_view name) {
  return parse_choice<Norm>("norm", name,
                            std::array<std::string_view, 3>{"backward", "ortho", "forward"});
}

}  // namespace samebits::fft
