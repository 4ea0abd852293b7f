#include "ops/gather/gather.hpp"

#include "core/text.hpp"
#include "core/visit.hpp"
#include "device/accelerator.hpp"
#include "device/placement.hpp"
#include "ops/gather/backends.hpp"
#include "samebits/select.hpp"

namespace samebits {
namespace {

void move_along_axis(const View& indexed, const View& index, const View& dense, int axis, bool puts,
                     Device device) {
  if (dense.size() == 0) return;
  const Extent along{indexed.shape()[axis], indexed.strides()[axis]};
  if (along.size == 0)
    throw IndexError(concat("axis ", axis, " is empty, so no index is in range"));
  const std::array inputs = {Tensor(slice_of(indexed, axis, 0, 1), nullptr),
                             Tensor(index, nullptr)};
  Placement(dense, device)
      .run(GatherTask{indexed, index, dense, joint_loops(inputs, dense), along, puts});
}

}  // namespace

std::optional<std::string> index_out_of_range(const View& index, std::int64_t length,
                                              Device device) {
  if (index.size() == 0) return std::nullopt;
  if (!device.is_host() && Accelerator::of(device).asserts_on_device()) {
    assert_in_range(index, length);
    return std::nullopt;
  }
  // As unsigned numbers, negative indices are the largest.
  const DType bits = visit_width(size_of(index.dtype()),
                                 []<class T>() { return dtype_of<std::make_unsigned_t<T>>; });
  const View as_unsigned(index.location(), bits, index.shape(), index.strides());
  const Tensor worst = to_device(max(as_unsigned, {.device = device}), Device());
  const std::int64_t largest = integer_at(View(worst.location(), index.dtype(), {}, {}), 0);
  if (static_cast<std::uint64_t>(largest) < static_cast<std::uint64_t>(length)) return std::nullopt;
  return is_signed_integer(index.dtype()) ? std::to_string(largest)
                                          : std::to_string(static_cast<std::uint64_t>(largest));
}

void require_in_range(const View& index, std::int64_t length, int axis, Device device) {
  if (const std::optional<std::string> stray = index_out_of_range(index, length, device)) {
    throw IndexError(
        concat("index ", *stray, " is out of range for axis ", axis, " of size ", length));
  }
}

void take_along_axis(const Tensor& out, const View& x, const View& index, int axis, Device device) {
  move_along_axis(x, index, out, axis, false, device);
}

void put_along_axis(const Tensor& out, const View& source, const View& index, int axis,
                    Device device) {
  move_along_axis(out, index, source, axis, true, device);
}

}  // namespace samebits
