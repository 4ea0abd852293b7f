// Allocation of tensors and copies between devices.

#include "device/placement.hpp"

#include "core/arithmetic.hpp"
#include "core/entry_point.hpp"
#include "core/gather.hpp"
#include "core/host_memory.hpp"
#include "core/layout.hpp"
#include "core/thread_pool.hpp"
#include "device/rows.hpp"
#include "numeric/element.hpp"

namespace samebits {
namespace {

std::shared_ptr<const void> allocate_on(Device device, DType dtype, const Shape& shape) {
  const std::int64_t bytes = byte_count(element_count(shape), size_of(dtype));
  if (device.is_host()) return std::shared_ptr<std::byte[]>(allocate_host_bytes(bytes));
  return Accelerator::of(device).allocate(bytes);
}

/// Copies between the host and an accelerator, in either direction, keeping the strides.
Tensor transfer(const View& x, Device target) {
  const Span span = span_of(x);
  const std::int64_t size = size_of(x.dtype());
  Tensor copy(x.dtype(), {span.count}, target);
  if (span.count > 0 && target.is_host()) {
    Accelerator::of(x.device())
        .download(copy.mutable_bytes(), x.location().base,
                  (x.location().offset + span.first) * size, span.count * size);
  } else if (span.count > 0) {
    Accelerator::of(target).upload(const_cast<void*>(copy.location().base),
                                   x.bytes() + span.first * size, span.count * size);
  }
  return {View({copy.location().base, -span.first, target}, x.dtype(), x.shape(), x.strides()),
          copy.owner()};
}

/// `packed` is contiguous, and in the same memory as `strided`.
void copy_elements(const View& strided, const View& packed, bool unpack) {
  const int size = size_of(strided.dtype());
  if (!strided.device().is_host()) {
    const int words = parts_of(strided.dtype());
    return Accelerator::of(strided.device())
        .launch({"device/copy_elements.cl"}, ceil_div(strided.size(), kGroupSize),
                SbCopyParams{device_rows(rows_of(strided, 0), strided), packed.location().offset,
                             words, size / words, unpack ? 1 : 0},
                {strided.location().base, packed.location().base});
  }
  constexpr std::int64_t kBatch = 1 << 16;
  const Extents extents = extents_of(strided);
  std::byte* there = MutableView(strided).mutable_bytes();
  std::byte* here = MutableView(packed).mutable_bytes();
  const auto copy = [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    if (!unpack) return gather(here + begin * size, there, size, extents, begin, end);
    for_each_run(
        extents, begin, end, kBatch,
        [&](std::int64_t step, std::int64_t offset, std::int64_t count) {
          scatter(there + offset * size, {count, extents.back().stride}, here + step * size, size);
        });
  };
  parallel_for_ranges(strided.size(), kBatch,
                      threads_for(static_cast<double>(strided.size()) * size), copy);
}

/// A contiguous copy in the same memory.
Tensor packed(const View& x, Device label) {
  Tensor copy(x.dtype(), x.shape(), label);
  copy_elements(x, copy, false);
  return copy;
}

}  // namespace

Tensor::Tensor(DType dtype, const Shape& shape, Device device)
    : Tensor(dtype, shape, device, allocate_on(device, dtype, shape)) {}

Tensor::Tensor(DType dtype, const Shape& shape, Device device, std::shared_ptr<const void> memory)
    : MutableView(View({memory.get(), 0, device}, dtype, shape, contiguous_strides(shape))),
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

void copy_into(const MutableView& to, const View& from) {
  const Tensor source = reachable_from(to.device(), from);
  if (to.is_contiguous()) return copy_elements(source, to, false);
  copy_elements(to, source.is_contiguous() ? source : packed(source, source.device()), true);
}

Tensor to_device(const View& x, Device device) {
  return entry_point("to_device", [&] {
    require_device(device);
    if (share_memory(x.device(), device)) return packed(x, device);
    return reachable_from(device, x.is_contiguous() ? Tensor(x, nullptr) : packed(x, x.device()));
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
