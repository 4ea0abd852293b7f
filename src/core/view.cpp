#include <cstdint>
#include <limits>

#include "core/text.hpp"
#include "samebits/tensor.hpp"

namespace samebits {
namespace {

bool offsets_fit(const View& view) {
  __extension__ using Wide = __int128;
  const auto magnitude = [](Wide value) { return value < 0 ? -value : value; };
  const Wide limit = std::numeric_limits<std::int64_t>::max() / 4 / size_of(view.dtype());
  Wide reach = magnitude(view.location().offset);
  for (int axis = 0; axis < view.rank() && reach <= limit; ++axis) {
    reach += magnitude(view.strides()[axis]) * (view.shape()[axis] - 1);
  }
  return reach <= limit;
}

}  // namespace

View::View(const Location& location, DType dtype, const Shape& shape, const Strides& strides)
    : location_(location),
      dtype_(dtype),
      shape_(shape),
      strides_(strides),
      size_(element_count(shape)) {
  if (strides.size() != shape.size()) {
    throw ValueError(concat("expected one stride per axis of shape ", shape, ", got ", strides));
  }
  if (size_ == 0) return;
  if (location.base == nullptr) throw ValueError(concat("a view of shape ", shape, " is null"));
  if (!offsets_fit(*this)) {
    throw ValueError(concat("shape ", shape, " with strides ", strides, " overflows an offset"));
  }
  const auto alignment = static_cast<std::uintptr_t>(size_of(dtype) / (is_complex(dtype) ? 2 : 1));
  if (device().kind() != Device::Kind::opencl &&
      (reinterpret_cast<std::uintptr_t>(location.base) & (alignment - 1)) != 0) {
    throw ValueError(concat(dtype, " elements must be aligned to ", alignment, " bytes"));
  }
}

bool View::is_contiguous() const {
  if (size_ == 0) return true;
  std::int64_t expected = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape_[axis] != 1 && strides_[axis] != expected) return false;
    expected *= shape_[axis];
  }
  return true;
}

const std::byte* View::bytes() const {
  if (!device().is_host()) {
    throw DeviceError(concat("the elements are on ", device(), "; fetch them with to_device"));
  }
  return static_cast<const std::byte*>(location_.base) + location_.offset * size_of(dtype_);
}

void View::require_dtype(DType expected) const {
  if (dtype_ != expected) {
    throw TypeError(concat("the elements are ", dtype_, " but were accessed as ", expected));
  }
}

}  // namespace samebits
