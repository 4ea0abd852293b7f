// On the CPU a formula runs a block at a time, so that what lies between its steps stays in cache.

#include "core/arithmetic.hpp"
#include "core/thread_pool.hpp"
#include "device/placement.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/formula/formula.hpp"

namespace samebits::formulas {
namespace {

constexpr std::int64_t kBlockElements = 1 << 14;

/// Shorter runs through memory would waste what the processor fetches.
constexpr std::int64_t kShortestRun = 256;

/// The shape of a block, which holds the whole of `axes`.
Shape block_of(const Shape& shape, AxisSet axes) {
  Shape block = shape;
  std::int64_t size = element_count(shape);
  std::int64_t inner = size;
  for (int axis = 0; axis < shape.size() && size > kBlockElements; ++axis) {
    inner /= shape[axis];
    if (has_axis(axes, axis)) continue;
    size /= shape[axis];
    const bool is_outermost = size == inner;
    const std::int64_t wanted =
        std::max(kBlockElements / size, is_outermost ? 1 : ceil_div(kShortestRun, inner));
    block[axis] = std::clamp<std::int64_t>(wanted, 1, shape[axis]);
    size *= block[axis];
  }
  return block;
}

/// What block number `number` covers of an array that broadcasts to `shape`.
View part_of(View x, const Shape& shape, const Shape& block, std::int64_t number) {
  for (int axis = shape.size() - 1, own = x.rank() - 1; own >= 0; --axis, --own) {
    const std::int64_t blocks = ceil_div(shape[axis], block[axis]);
    const std::int64_t first = number % blocks * block[axis];
    number /= blocks;
    if (blocks > 1 && x.shape()[own] > 1)
      x = slice_of(x, own, first, std::min(block[axis], shape[axis] - first));
  }
  return x;
}

/// Operations run where their input lives, and each CPU path counts as a place.
Tensor living_on(Device device, const View& x, DType working) {
  const Tensor there = reachable_from(device, x);
  const View named({there.location().base, there.location().offset, device}, x.dtype(), x.shape(),
                   there.strides());
  return x.dtype() == working ? Tensor(named, there.owner()) : astype(named, working);
}

void store(const Tensor& result, const MutableView& target) {
  const DType type = target.dtype();
  if (share_memory(result.device(), target.device())) {
    if (coincides(result, target)) return;
    if (result.dtype() != type && result.shape() == target.shape()) {
      convert(result, type, {.out = target});
      return;
    }
  }
  const Tensor stored = result.dtype() == type ? result : astype(result, type);
  copy_into(target, broadcast_to(stored, target.shape()));
}

}  // namespace

void evaluate(Formula formula, const std::vector<Operand>& operands,
              const std::vector<View>& outputs, AxisSet axes, DType working, Device device) {
  require_device(device);
  const Shape& shape = outputs.at(0).shape();
  if (outputs[0].size() == 0) return;
  const auto is_near = [&](const View& x) { return share_memory(x.device(), device); };
  const bool near = std::all_of(outputs.begin(), outputs.end(), is_near);
  const Shape block = near && device.is_host() ? block_of(shape, axes) : shape;
  std::int64_t blocks = 1;
  Shape reduced;
  for (int axis = 0; axis < shape.size(); ++axis) {
    blocks *= ceil_div(shape[axis], block[axis]);
    if (has_axis(axes, axis)) reduced.push_back(axis - shape.size());
  }

  // Neighbouring blocks go to one thread, which then has the output's pages to itself.
  const int threads = threads_for(16 * static_cast<double>(outputs[0].size()));
  const std::int64_t per_task = ceil_div(blocks, 8 * std::int64_t{threads});
  parallel_for_ranges(
      blocks, per_task, threads, [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
        for (std::int64_t i = begin; i < end; ++i) {
          Given given{operands, Axes(reduced)};
          Tensors alive;
          alive.reserve(operands.size());
          for (Operand& operand : given.operands) {
            if (const View* array = std::get_if<View>(&operand.value()))
              operand =
                  alive.emplace_back(living_on(device, part_of(*array, shape, block, i), working));
          }
          if (near && outputs[0].dtype() == working)
            given.out.emplace(part_of(outputs[0], shape, block, i));
          const Tensors results = formula(given);
          for (std::size_t slot = 0; slot < outputs.size(); ++slot)
            store(results.at(slot), MutableView(part_of(outputs[slot], shape, block, i)));
        }
      });
}

}  // namespace samebits::formulas
