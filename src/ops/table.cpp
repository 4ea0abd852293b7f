#include "ops/table.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "samebits/error.hpp"

namespace samebits {

int primitive_named(std::string_view name) {
  const auto* found = std::ranges::find(kPrimitives, name, &Primitive::name);
  if (found == kPrimitives.end())
    throw ValueError(concat("no elementwise operation is named '", name, "'"));
  return found->operation;
}

}  // namespace samebits
