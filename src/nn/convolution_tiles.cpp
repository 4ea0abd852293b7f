// A convolution as one node that never holds all its columns. The CPU has kernels for it, and a
// device runs the definition on slabs of results that do not depend on each other.

#include "core/arithmetic.hpp"
#include "device/placement.hpp"
#include "graph/program.hpp"
#include "graph/reference.hpp"
#include "nn/convolution.hpp"
#include "nn/kernels/convolution.hpp"
#include "numeric/element.hpp"

namespace samebits::layers {
namespace {

using graph::Tensors;

/// So many elements of columns keep a GPU busy.
constexpr std::int64_t kSlabElements = std::int64_t{1} << 24;

/// Calls `visit(first, count)` for parts of an axis, along which each step has so many elements of
/// columns. The reference takes it whole.
template <class Visit>
void for_each_slab(std::int64_t length, std::int64_t elements, Device device, const Visit& visit) {
  const std::int64_t step =
      device.is_host() ? length : std::clamp<std::int64_t>(kSlabElements / elements, 1, length);
  for (std::int64_t first = 0; first < length; first += step)
    visit(first, std::min(step, length - first));
}

/// What a node remembers of its convolution. The weight comes to it as filters.
class Tiled {
 public:
  explicit Tiled(const Convolution& of)
      : sliding_(of.sliding()), taps_(element_count(sliding_.kernel)) {}

  void to_coarse(const Tensors& in, const Tensor& out, Device device) const {
    const std::optional<View> bias = in.size() > 2 ? std::optional<View>(in[2]) : std::nullopt;
    const kernels::ConvolutionTask task{in[0], out, in[1], sliding_, device};
    if (graph::has_cpu_kernels(device)) {
      if (!convolve_depthwise(task, bias) && !convolve_directly(task, bias)) convolve(task, bias);
      return;
    }
    const Shape& shape = out.shape();
    const std::int64_t per_line = task.groups() * task.depth() * element_count(from_axis(shape, 3));
    for_each_slab(
        shape[0], per_line * shape[2], device, [&](std::int64_t sample, std::int64_t samples) {
          for_each_slab(
              shape[2], per_line * samples, device, [&](std::int64_t line, std::int64_t lines) {
                graph::Call call;
                const MutableView part(slice_of(slice_of(out, 0, sample, samples), 2, line, lines));
                const Value fine = call.input(slice_of(in[0], 0, sample, samples));
                const Value y =
                    with_filters(call.input(in[1]))
                        .to_coarse(fine, from_axis(part.shape(), 2), call.input(bias), line);
                call.write({cast(y, out.dtype())}, {part}, device);
              });
        });
  }

  void to_fine(const Tensors& in, const Tensor& out, Device device) const {
    const kernels::ConvolutionTask task{out, in[0], in[1], sliding_, device};
    if (graph::has_cpu_kernels(device)) {
      const double zero = 0;
      copy_into(out, broadcast_to(View({&zero}, out.dtype(), {}, {}), out.shape()));
      return convolve_transposed(task);
    }
    for_each_channel_slab(task, [&](const View& fine, const View& coarse, const View& filters) {
      graph::Call call;
      const Value x = call.input(coarse);
      call.write({with_filters(call.input(filters)).to_fine(x, from_axis(fine.shape(), 2))},
                 {MutableView(fine)}, device);
    });
  }

  void to_filters(const Tensors& in, const Tensor& out, Device device) const {
    const kernels::ConvolutionTask task{in[0], in[1], out, sliding_, device};
    if (graph::has_cpu_kernels(device)) return filter_gradient(task);
    for_each_channel_slab(task, [&](const View& fine, const View& coarse, const View& filters) {
      graph::Call call;
      const Value x = call.input(fine);
      const Convolution of =
          with_filters(broadcast(Term(0).as(x.dtype(), x.graph()), filters.shape()));
      call.write({reshape(of.to_weight(x, call.input(coarse)), filters.shape())},
                 {MutableView(filters)}, device);
    });
  }

 private:
  [[nodiscard]] Convolution with_filters(const Value& filters) const {
    const Shape channels = {filters.length(0) * filters.length(1), filters.length(2) / taps_};
    return {reshape(filters, joined(channels, sliding_.kernel)), sliding_, filters.length(0)};
  }

  /// A slab is some whole groups, or else some fine channels of one.
  template <class Visit>
  void for_each_channel_slab(const kernels::ConvolutionTask& task, const Visit& visit) const {
    const std::int64_t fine = task.fine_per_group();
    const std::int64_t coarse = task.coarse_per_group();
    const std::int64_t per_channel = taps_ * task.places();
    for_each_slab(task.groups(), fine * per_channel, task.device,
                  [&](std::int64_t group, std::int64_t groups) {
                    for_each_slab(
                        fine, groups * per_channel, task.device,
                        [&](std::int64_t first, std::int64_t count) {
                          visit(slice_of(task.fine, 1, group * fine + first, groups * count),
                                slice_of(task.coarse, 1, group * coarse, groups * coarse),
                                slice_of(slice_of(task.filters, 0, group, groups), 2, first * taps_,
                                         count * taps_));
                        });
                  });
  }

  Sliding sliding_;
  std::int64_t taps_;
};

Value tiled(const Convolution& of, const char* name, const Values& operands,
            const graph::ArrayType& result,
            void (Tiled::*compute)(const Tensors&, const Tensor&, Device) const) {
  return written(of.weight().graph(), name, operands, result, std::bind_front(compute, Tiled(of)));
}

bool any_is_empty(const Convolution& of, const Value& x, const Shape& grid) {
  return std::min({of.weight().size(), x.size(), element_count(grid)}) == 0;
}

}  // namespace

Value to_coarse_by_tiles(const Convolution& of, const Value& fine, const Shape& coarse,
                         const std::optional<Value>& bias) {
  if (any_is_empty(of, fine, coarse)) return of.to_coarse(fine, coarse, bias);
  const Precision precision(fine);
  Values operands = {fine, precision.widen(of.filters())};
  if (bias) operands.push_back(precision.widen(*bias));
  return tiled(of, "convolution", operands,
               {fine.dtype(), joined({fine.length(0), of.coarse_channels()}, coarse)},
               &Tiled::to_coarse);
}

Value to_fine_by_tiles(const Convolution& of, const Value& coarse, const Shape& fine) {
  if (any_is_empty(of, coarse, fine)) return of.to_fine(coarse, fine);
  const Precision precision(coarse);
  return tiled(of, "transposed_convolution", {coarse, precision.widen(of.filters())},
               {precision.working(), joined({coarse.length(0), of.fine_channels()}, fine)},
               &Tiled::to_fine);
}

Value to_weight_by_tiles(const Convolution& of, const Value& fine, const Value& coarse) {
  if (any_is_empty(of, fine, grid_of(coarse))) return of.to_weight(fine, coarse);
  const graph::ArrayType filters = of.filters().node().type;
  return reshape(tiled(of, "filter_gradient", {fine, coarse}, filters, &Tiled::to_filters),
                 of.weight().shape());
}

}  // namespace samebits::layers
