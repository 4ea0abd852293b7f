#include "device/output.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <vector>

#include "core/layout.hpp"
#include "core/text.hpp"

namespace samebits {
namespace {

bool overlaps_itself(const View& x) {
  if (x.size() == 0) return false;
  Extents loops = extents_of(x);
  std::sort(loops.begin(), loops.end(), [](const Extent& a, const Extent& b) {
    return std::abs(a.stride) < std::abs(b.stride);
  });
  std::int64_t reach = 0;
  bool nested = true;
  for (const Extent& loop : loops) {
    nested = nested && std::abs(loop.stride) > reach;
    reach += std::abs(loop.stride) * (loop.size - 1);
  }
  if (nested) return false;
  if (reach + 1 < x.size() || loops[0].stride == 0) return true;
  // Interleaved loops are rare enough to settle by listing every offset.
  std::vector<std::int64_t> offsets(x.size());
  for (std::int64_t i = 0; i < x.size(); ++i) offsets[i] = offset_at(loops, i);
  std::sort(offsets.begin(), offsets.end());
  return std::adjacent_find(offsets.begin(), offsets.end()) != offsets.end();
}

bool can_write_directly(const MutableView& out, Device device, DType dtype, const Shape& shape,
                        std::span<const View* const> inputs) {
  require_fit_output(out, dtype, shape);
  const auto overlaps = [own = addresses_of(out)](const View* input) {
    const Addresses other = addresses_of(*input);
    return own.begin < other.end && other.begin < own.end;
  };
  return share_memory(out.device(), device) && std::ranges::none_of(inputs, overlaps);
}

}  // namespace

Addresses addresses_of(const View& x) {
  const auto base = std::bit_cast<std::int64_t>(x.location().base);
  if (x.device().kind() == Device::Kind::opencl) return {base, base + 1};
  const Span span = span_of(x);
  const std::int64_t first = base + (x.location().offset + span.first) * size_of(x.dtype());
  return {first, first + span.count * size_of(x.dtype())};
}

void require_fit_output(const View& out, DType dtype, const Shape& shape) {
  if (out.dtype() != dtype)
    throw TypeError(concat("out is ", out.dtype(), " but the result is ", dtype));
  if (out.shape() != shape)
    throw ValueError(concat("out has shape ", out.shape(), " but the result has ", shape));
  if (overlaps_itself(out))
    throw ValueError(
        concat("out overlaps itself, with shape ", shape, " and strides ", out.strides()));
}

Output::Output(const Placement& placement, const std::optional<MutableView>& out, DType dtype,
               const Shape& shape, std::span<const View* const> inputs)
    : placement_(placement),
      out_(out),
      direct_(out && can_write_directly(*out, placement.device(), dtype, shape, inputs)),
      target_(direct_ ? Tensor(*out, nullptr) : placement.allocate(dtype, shape)) {}

Tensor Output::finish() const {
  if (!out_) return placement_.deliver(target_);
  if (!direct_) copy_into(*out_, target_);
  return {*out_, nullptr};
}

}  // namespace samebits
