#include "nn/windows.hpp"

#include "graph/indexing.hpp"

namespace samebits::layers {

Shape per_axis(std::string_view name, const Shape& given, int rank, std::int64_t least) {
  // Products of two settings then fit in 64 bits.
  constexpr std::int64_t kMost = std::numeric_limits<std::int32_t>::max();
  if (given.size() != 1 && given.size() != rank)
    throw ValueError(
        concat(name, " needs one value, or one for each of ", rank, " axes; got ", given));
  Shape values;
  for (int axis = 0; axis < rank; ++axis) {
    values.push_back(given[given.size() == 1 ? 0 : axis]);
    if (values.back() < least || values.back() > kMost)
      throw ValueError(concat(name, " must be from ", least, " to ", kMost, ", got ", given));
  }
  return values;
}

Shape joined(Shape outer, const Shape& inner) {
  for (const std::int64_t size : inner) outer.push_back(size);
  return outer;
}

Sliding::Sliding(const Shape& sizes, const std::optional<Shape>& strides,
                 const std::optional<Shape>& margins, const std::optional<Shape>& gaps)
    : kernel(per_axis("the kernel's size", sizes, sizes.size(), 1)),
      stride(per_axis("stride", strides.value_or(Shape{1}), sizes.size(), 1)),
      padding(per_axis("padding", margins.value_or(Shape{0}), sizes.size(), 0)),
      dilation(per_axis("dilation", gaps.value_or(Shape{1}), sizes.size(), 1)) {}

Shape Sliding::counts(const Shape& lengths, bool ceil_mode) const {
  Shape windows;
  for (int axis = 0; axis < rank(); ++axis) {
    const std::int64_t overhang = ceil_mode ? stride[axis] - 1 : 0;
    const std::int64_t room = lengths[axis] + 2 * padding[axis] + overhang - reach(axis, 1);
    if (room < 0) {
      throw ValueError(concat("a kernel of ", kernel, " with dilation ", dilation,
                              " does not fit in ", lengths, " with padding ", padding));
    }
    const std::int64_t last = room / stride[axis];
    const bool starts_outside = ceil_mode && last * stride[axis] >= lengths[axis] + padding[axis];
    windows.push_back(starts_outside ? last : last + 1);
  }
  return windows;
}

void Sliding::append_places(graph::Restride& how, int first) const {
  for (int axis = 0; axis < rank(); ++axis) how.strides.push_back({first + axis, dilation[axis]});
}

void Sliding::append_windows(graph::Restride& how, int first) const {
  for (int axis = 0; axis < rank(); ++axis) how.strides.push_back({first + axis, stride[axis]});
}

Value Sliding::padded(const Value& x, const Shape& windows, const Term& fill) const {
  Shape before;
  while (before.size() < x.rank() - rank()) before.push_back(0);
  Shape after = before;
  for (int axis = 0; axis < rank(); ++axis) {
    const std::int64_t end = padding[axis] + x.length(axis - rank());
    before.push_back(padding[axis]);
    after.push_back(std::max<std::int64_t>(reach(axis, windows[axis]) - end, 0));
  }
  return pad(x, before, after, fill);
}

}  // namespace samebits::layers
