#include <algorithm>
#include <bit>
#include <optional>

#include "core/arithmetic.hpp"
#include "device/accelerator.hpp"
#include "ops/fft/backends.hpp"
#include "ops/fft/stages.hpp"
#include "ops/fft/table_cache.hpp"

namespace samebits::fft {
namespace {

Accelerator& accelerator_for(const LineWork& work) {
  Accelerator& accelerator = Accelerator::of(work.device);
  if (work.type == DType::complex128) accelerator.require_float64(work.type);
  return accelerator;
}

Kernel kernel_for(std::string_view file, DType type) {
  return {file, {{"SB_REAL_BYTES", size_of(type) / 2}}};
}

std::int64_t scale_bits(DType type, double scale) {
  return type == DType::complex64 ? sb_float_bits(static_cast<float>(scale))
                                  : std::bit_cast<std::int64_t>(scale);
}

/// Cuts the stages into the fewest passes of at most `most` points, as evenly as it can.
std::vector<std::span<const int>> passes_of(std::span<const int> stages, std::int64_t most) {
  const auto cut = [&](std::int64_t limit) {
    std::vector<std::span<const int>> passes = {stages.first(0)};
    for (const int& radix : stages) {
      if (product_of(passes.back()) * radix > limit && !passes.back().empty())
        passes.emplace_back(&radix, 0);
      passes.back() = {passes.back().data(), passes.back().size() + 1};
    }
    return passes;
  };
  const std::size_t fewest = cut(most).size();
  while (most > 16 && cut(most / 2).size() == fewest) most /= 2;
  return cut(most);
}

/// The table has, for each sweep, its roots and then each of its twiddles at every point.
template <class Real>
Tensor make_table(const std::vector<Sweep>& sweeps, std::int64_t length, std::int64_t size) {
  Tensor table(dtype_of<std::complex<Real>>, {size});
  const UnitRoots<Real> roots(length);
  auto* to = table.mutable_data<std::complex<Real>>();
  for (const Sweep& sweep : sweeps) {
    for (int k = 0; k < sweep.radix; ++k) *to++ = roots[k * (length / sweep.radix)];
    for (int which = 0; which < sweep.twiddle_count(); ++which) {
      for (std::int64_t k = 0; k < sweep.span; ++k)
        *to++ = roots[twiddle_of(sweep, which, k, length)];
    }
  }
  return table;
}

}  // namespace

void run_on_device(const DirectTask& task) {
  Accelerator& accelerator = accelerator_for(task);
  const std::int64_t tile_points = SB_FFT_TILE_BYTES / size_of(task.type);
  const bool across = task.in.lie_side_by_side(task.count) && task.out.lie_side_by_side(task.count);
  // Unless a tile holds whole lines, its rows must be 64 bytes long for accesses to coalesce.
  const bool whole = !across && task.length <= tile_points;
  const std::vector<int> stages = stages_of(task.length);

  std::vector<SbPassParams> passes;
  std::vector<Sweep> sweeps;
  std::int64_t span = 1;
  std::int64_t table_size = 0;
  for (const auto part : passes_of(stages, whole ? tile_points : SB_FFT_TILE_BYTES / 64)) {
    SbPassParams pass{};
    pass.count = task.count;
    pass.length = task.length;
    pass.span = span;
    pass.points = product_of(part);
    pass.column_bits =
        ceil_log2(std::min<std::int64_t>(tile_points / pass.points, kGroupSize) + 1) - 1;
    pass.across_lines = across ? 1 : 0;
    for (const Sweep& sweep : sweeps_of(part, span)) {
      pass.sweeps[pass.sweep_count++] = {sweep.radix, table_size + sweep.radix, table_size};
      table_size += sweep.radix + sweep.twiddle_count() * sweep.span;
      sweeps.push_back(sweep);
    }
    span *= pass.points;
    passes.push_back(pass);
  }
  const Tensor table = cached_table(
      {whole ? Table::one_pass : Table::more_passes, task.length, task.type, task.device}, [&] {
        return visit_parts(task.type, [&]<class Real>() {
          return make_table<Real>(sweeps, task.length, table_size);
        });
      });

  Lines from = task.in;
  std::optional<Tensor> held;
  for (SbPassParams& pass : passes) {
    const bool last = &pass == &passes.back();
    const Shape shape = across ? Shape{task.length, task.count} : Shape{task.count, task.length};
    const auto middle = last ? std::nullopt : std::optional(Tensor(task.type, shape, task.device));
    const Lines to = middle ? Lines::along(*middle, across ? 0 : 1) : task.out;
    pass.in = from;
    pass.out = to;
    pass.scale_bits = scale_bits(task.type, last ? task.scale : 1);
    pass.read_along = pass.points == task.length && !from.lie_side_by_side(task.count) ? 1 : 0;
    pass.write_along = pass.span == 1 && !to.lie_side_by_side(task.count) ? 1 : 0;
    accelerator.launch(
        kernel_for("ops/fft/fft_pass.cl", task.type),
        ceil_div(task.count * (task.length / pass.points), std::int64_t{1} << pass.column_bits),
        pass, {from.buffer, table.location().base, to.buffer});
    from = to;
    held = middle;
  }
}

void run_on_device(const StepTask& task) {
  accelerator_for(task).launch(kernel_for("ops/fft/fft_step.cl", task.type),
                               ceil_div(task.count * task.length, kGroupSize),
                               SbStepParams{task.in, task.out, task.kind, task.count, task.length,
                                            scale_bits(task.type, task.scale)},
                               {task.in.buffer, task.table, task.out.buffer});
}

}  // namespace samebits::fft
