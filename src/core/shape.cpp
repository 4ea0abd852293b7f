#include "samebits/shape.hpp"

#include "core/text.hpp"

namespace samebits {

void detail::refuse_rank(std::int64_t rank) {
  throw ValueError(concat("expected at most ", kMaxRank, " axes, got ", rank));
}

std::int64_t element_count(const Shape& shape) {
  // Empty axes are left out of the product so that every partial product is known to fit too.
  std::int64_t count = 1;
  bool empty = false;
  for (const std::int64_t size : shape) {
    if (size < 0) throw ValueError(concat("expected sizes of 0 or more, got shape ", shape));
    empty = empty || size == 0;
    if (size > 0 && __builtin_mul_overflow(count, size, &count)) {
      throw ValueError(concat("shape ", shape, " has more than 2^63 elements"));
    }
  }
  return empty ? 0 : count;
}

Strides contiguous_strides(const Shape& shape) {
  element_count(shape);
  Strides strides = shape;
  std::int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  return out << '[' << join(shape, ", ") << ']';
}

}  // namespace samebits
