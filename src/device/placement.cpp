// Allocation of tensors and copies between devices.

#include "device/placement.hpp"

#include "core/entry_point.hpp"
#include "core/host_memory.hpp"
#include "core/layout.hpp"
#include "cpu/isa.hpp"
#include "device/accelerator.hpp"

namespace samebits {
namespace {

bool share_memory(Device a, Device b) { return a == b || (a.is_host() && b.is_host()); }

std::shared_ptr<const void> allocate_on(Device device, DType dtype, const Shape& shape) {
  const std::int64_t bytes = byte_count(element_count(shape), size_of(dtype));
  if (device.is_host()) return {allocate_host_bytes(bytes), FreeHostMemory()};
  return Accelerator::of(device).allocate(bytes);
}

/// The stretch of memory that a view touches, in elements from its index zero.
struct Span {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

Span span_of(const View& x) {
  if (x.size() == 0) return {};
  Span span{.first = 0, .count = 1};
  for (int axis = 0; axis < x.rank(); ++axis) {
    const std::int64_t reach = x.strides()[axis] * (x.shape()[axis] - 1);
    span.first += std::min<std::int64_t>(reach, 0);
    span.count += std::abs(reach);
  }
  return span;
}

/// Copies between the host and an accelerator, in either direction, keeping the strides.
Tensor transfer(const View& x, Device target) {
  const Span span = span_of(x);
  const std::int64_t size = size_of(x.dtype());
  Tensor copy(x.dtype(), {span.count}, target);
  if (span.count > 0 && target.is_host()) {
    Accelerator::of(x.device())
        .driver()
        .download(copy.mutable_bytes(), x.location().base,
                  (x.location().offset + span.first) * size, span.count * size);
  } else if (span.count > 0) {
    Accelerator::of(target).driver().upload(const_cast<void*>(copy.location().base),
                                            x.bytes() + span.first * size, span.count * size);
  }
  return {View({copy.location().base, -span.first, target}, x.dtype(), x.shape(), x.strides()),
          copy.owner()};
}

Tensor packed(const View& host, Device label) {
  Tensor copy(host.dtype(), host.shape(), label);
  gather(copy.mutable_bytes(), host.bytes(), size_of(host.dtype()), extents_of(host), 0,
         host.size());
  return copy;
}

}  // namespace

Tensor::Tensor(DType dtype, const Shape& shape, Device device)
    : Tensor(dtype, shape, device, allocate_on(device, dtype, shape)) {}

Tensor::Tensor(DType dtype, const Shape& shape, Device device, std::shared_ptr<const void> memory)
    : View({memory.get(), 0, device}, dtype, shape, contiguous_strides(shape)),
      owner_(std::move(memory)) {}

void require_device(Device device) {
  if (device.is_host()) {
    isa_of(device);
  } else {
    Accelerator::of(device);
  }
}

Tensor reachable_from(Device device, const View& x) {
  if (share_memory(device, x.device())) return {x, nullptr};
  if (device.is_host()) return transfer(x, device);
  const Tensor host = reachable_from(Device(), x);
  // A thin slice of a large array is cheaper to pack than to send with all its gaps.
  return transfer(span_of(host).count / 4 > host.size() ? packed(host, Device()) : host, device);
}

Tensor to_device(const View& x, Device device) {
  return entry_point("to_device", [&] {
    require_device(device);
    if (x.is_contiguous() && x.device().is_host() != device.is_host()) return transfer(x, device);
    const Tensor copy = packed(reachable_from(Device(), x), device.is_host() ? device : Device());
    return device.is_host() ? copy : transfer(copy, device);
  });
}

Placement::Placement(const View& first_input, std::optional<Device> requested)
    : home_(first_input.device()), device_(requested.value_or(home_)) {
  require_device(device_);
}

Tensor Placement::allocate(DType dtype, const Shape& shape) const {
  return {dtype, shape, share_memory(home_, device_) ? home_ : device_};
}

Tensor Placement::deliver(const Tensor& result) const {
  return share_memory(home_, device_) ? result : reachable_from(home_, result);
}

}  // namespace samebits
