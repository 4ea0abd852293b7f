#pragma once

#include "core/text.hpp"
#include "samebits/select.hpp"

namespace samebits {

inline Occurrence parse_occurrence(std::string_view option, std::string_view name) {
  return parse_choice<Occurrence>(option, name, std::array<std::string_view, 2>{"first", "last"});
}

inline ModeTies parse_mode_ties(std::string_view name) {
  return parse_choice<ModeTies>("ties", name,
                                std::array<std::string_view, 2>{"smallest", "largest"});
}

}  // namespace samebits
