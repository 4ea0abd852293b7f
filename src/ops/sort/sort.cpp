// The checked entry points of the sorts and of the selections that a sort defines.

#include "samebits/sort.hpp"

#include "core/entry_point.hpp"
#include "core/text.hpp"
#include "device/placement.hpp"
#include "ops/sort/backends.hpp"

namespace samebits {
namespace {

enum class Wanted : std::uint8_t { values, indices, both };

void require_k(std::int64_t k, std::int64_t least, std::int64_t length) {
  if (k < least || k > length) {
    throw ValueError(
        concat("k must be from ", least, " to ", length, ", the length of the axis; got ", k));
  }
}

/// A call that gives several results along one axis.
class Along {
 public:
  Along(const View& x, std::int64_t axis, Order order, std::optional<Device> device)
      : codec_(codec_of(x.dtype(), order)),
        axis_(resolve_axis(axis, x.rank())),
        placement_(x, device),
        input_(placement_.stage(x)),
        rows_(rows_of(input_, resolve_axes(Axes(axis), x.rank()))) {}

  [[nodiscard]] std::int64_t length() const { return rows_.length; }

  /// Each row gets `length` results. An output that is not wanted is the other one again.
  template <class Task>
  [[nodiscard]] Selected run(std::int64_t length, Wanted wanted) const {
    Shape shape = input_.shape();
    if (input_.rank() > 0) shape[axis_] = length;
    if (input_.rank() == 0 && length == 0) shape = {0};
    const Tensor first =
        placement_.allocate(wanted == Wanted::indices ? DType::int64 : input_.dtype(), shape);
    const Tensor second = wanted == Wanted::both ? placement_.allocate(DType::int64, shape) : first;
    if (first.size() > 0) {
      placement_.run(Task{input_,
                          rows_,
                          codec_,
                          {wanted == Wanted::indices ? nullptr : memory_of(first),
                           wanted == Wanted::values ? nullptr : memory_of(second), length,
                           shape.empty() ? 1 : first.strides()[axis_]}});
    }
    const Tensor delivered = placement_.deliver(first);
    return {delivered, wanted == Wanted::both ? placement_.deliver(second) : delivered};
  }

 private:
  KeyCodec codec_;
  int axis_;
  Placement placement_;
  Tensor input_;
  Rows rows_;
};

Tensor whole_sort(std::string_view name, const View& x, const SortOptions& options, Wanted wanted) {
  return entry_point(name, [&] {
    const Along call(x, options.axis, options.descending ? Order::descending : Order::ascending,
                     options.device);
    return call.run<SortTask>(call.length(), wanted).values;
  });
}

Selected running(std::string_view name, const View& x, const RunningOptions& options, Order order) {
  return entry_point(name, [&] {
    const Along call(x, options.axis, order, options.device);
    return call.run<RunningTask>(call.length(), Wanted::both);
  });
}

/// Entry `k`, or without it the median.
Selected one_entry(const View& x, std::optional<std::int64_t> k, const RankOptions& options) {
  const KeyCodec codec = codec_of(x.dtype());
  const AxisSet axes = resolve_axes(options.axis ? Axes(*options.axis) : Axes(), x.rank());
  const Placement placement(x, options.device);
  Tensor input = placement.stage(x);
  Rows rows = rows_of(input, axes);
  require_elements(rows, x.shape());
  if (k) require_k(*k, 1, rows.length);
  if (rows.reduced.size() > 1) {
    input = to_device(input, input.device());
    rows = rows_of(input, axes);
  }
  const Shape shape = reduced_shape(x.shape(), axes, options.keepdims);
  const Tensor values = placement.allocate(x.dtype(), shape);
  const Tensor indices = placement.allocate(DType::int64, shape);
  if (rows.count > 0) {
    placement.run(SortTask{input,
                           rows,
                           codec,
                           {memory_of(values), memory_of(indices), 1, 1},
                           k ? *k - 1 : (rows.length - 1) / 2,
                           !k && codec.floating});
  }
  return {placement.deliver(values), placement.deliver(indices)};
}

}  // namespace

Tensor sort(const View& x, const SortOptions& options) {
  return whole_sort("sort", x, options, Wanted::values);
}

Tensor argsort(const View& x, const SortOptions& options) {
  return whole_sort("argsort", x, options, Wanted::indices);
}

Selected topk(const View& x, std::int64_t k, const TopkOptions& options) {
  return entry_point("topk", [&] {
    const Along call(x, options.axis, options.largest ? Order::descending : Order::ascending,
                     options.device);
    require_k(k, 0, call.length());
    return call.run<SortTask>(k, Wanted::both);
  });
}

Selected kthvalue(const View& x, std::int64_t k, const RankOptions& options) {
  return entry_point("kthvalue", [&] { return one_entry(x, k, options); });
}

Selected median_low(const View& x, const RankOptions& options) {
  return entry_point("median_low", [&] { return one_entry(x, std::nullopt, options); });
}

Selected cummax(const View& x, const RunningOptions& options) {
  return running("cummax", x, options, Order::ascending);
}

Selected cummin(const View& x, const RunningOptions& options) {
  return running("cummin", x, options, Order::numbers_reversed);
}

}  // namespace samebits
