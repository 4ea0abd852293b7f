// A few dozen rows times a large matrix whose columns lie along memory, as a linear layer's weight
// does. To pack that matrix would take as long as the product. So the transposed product is taken,
// which reads it where it lies, with the rows of x across the lanes.

#include "core/gather.hpp"
#include "cpu/tiling.hpp"
#include "ops/matmul/backends.hpp"
#include "ops/matmul/kernels.hpp"

namespace samebits {
namespace {

template <class Real>
class ShortMultiplier {
 public:
  ShortMultiplier(const MatmulTask& task, Isa isa)
      : task_(task),
        kernels_(visit_isa(isa, []<Isa kIsa>() { return product_kernels<kIsa, Real>(); })),
        size_(size_of(task.out.dtype())),
        pitch_(round_up(task.rows, kernels_.columns)),
        panels_(allocate_host<Real>(pitch_ * task.depth)) {
    if (size_ < std::int64_t{sizeof(Real)}) {
      visit_isa(isa, [&]<Isa kIsa>() {
        widen_ = conversion_loop<kIsa>(task.out.dtype(), DType::float32);
        narrow_ = conversion_loop<kIsa>(DType::float32, task.out.dtype());
      });
    }
    const HostArray<Real> space = allocate_host<Real>(2 * task.rows * task.depth);
    const Lines x =
        lines_of(0, 0, {task.rows, task.steps[0].row}, task.steps[0].column, space.get());
    kernels_.pack_y(x.first, {task.rows, x.stride}, {task.depth, 1}, panels_.get());
  }

  void run() const {
    const int threads =
        threads_for(static_cast<double>(task_.columns * task_.depth) * sizeof(Real));
    const std::int64_t per_task =
        round_up(ceil_div(task_.columns, std::int64_t{4} * threads), kTile);
    WorkerScratch scratch(
        threads, 2 * (kTile * pitch_ + kernels_.rows * task_.depth) * std::int64_t{sizeof(Real)});
    parallel_for_ranges(task_.columns, per_task, threads,
                        [&](std::int64_t begin, std::int64_t end, int worker) {
                          for (std::int64_t left = begin; left < end; left += kTile)
                            multiply_tile(left, std::min(kTile, end - left),
                                          reinterpret_cast<Real*>(scratch.of(worker)));
                        });
  }

 private:
  /// So many columns are transposed back at once. It is a whole number of any kernel's rows.
  static constexpr std::int64_t kTile = 96;

  struct Lines {
    const Real* first;
    std::int64_t stride;
  };

  /// With consecutive elements of the working type. A copy needs twice their space.
  Lines lines_of(int factor, std::int64_t offset, Extent lines, std::int64_t step,
                 Real* space) const {
    const int misalignment = task_.misalignments.at(factor);
    const std::byte* first =
        (factor == 0 ? task_.x : task_.y).bytes() + offset * size_ + misalignment;
    if (step == 1 && widen_ == nullptr && misalignment == 0)
      return {reinterpret_cast<const Real*>(first), lines.stride};
    const std::int64_t count = lines.size * task_.depth;
    if (step != 1 || lines.stride != task_.depth || misalignment != 0) {
      auto* copy = reinterpret_cast<std::byte*>(widen_ != nullptr ? space + count : space);
      gather(copy, first, size_, lines, {task_.depth, step});
      first = copy;
    }
    if (widen_ != nullptr) widen_({first, nullptr, nullptr, space, count});
    return {space, task_.depth};
  }

  void multiply_tile(std::int64_t left, std::int64_t count, Real* scratch) const {
    const auto& [x, y, bias, out] = task_.steps;
    Real* totals = scratch;
    Real* results = scratch + kTile * pitch_;
    for (std::int64_t line = 0; line < count; line += kernels_.rows) {
      const Extent some{std::min(kernels_.rows, count - line), y.column};
      const Lines lines = lines_of(1, (left + line) * y.column, some, 1, results + kTile * pitch_);
      for (std::int64_t k = 0; k < task_.depth; k += SB_CHAIN) {
        kernels_.multiply_block({lines.first + k, lines.stride, &panels_[k * kernels_.columns],
                                 kernels_.columns, kernels_.columns * task_.depth, some.size,
                                 task_.rows, std::min<std::int64_t>(SB_CHAIN, task_.depth - k),
                                 totals + line * pitch_, pitch_, k == 0});
      }
    }
    gather(reinterpret_cast<std::byte*>(results), reinterpret_cast<const std::byte*>(totals),
           sizeof(Real), {task_.rows, 1}, {count, pitch_});
    for (std::int64_t row = 0; row < task_.rows; ++row, results += count) {
      kernels_.finish(results, biases_of<Real>(task_, row * bias.row + left * bias.column),
                      {count, bias.column});
      if (narrow_ != nullptr) narrow_({results, nullptr, nullptr, totals, count});
      scatter(task_.out.mutable_bytes() + (row * out.row + left * out.column) * size_,
              {count, out.column},
              reinterpret_cast<const std::byte*>(narrow_ != nullptr ? totals : results), size_);
    }
  }

  const MatmulTask& task_;
  ProductKernels<Real> kernels_;
  int size_;
  std::int64_t pitch_;
  HostArray<Real> panels_;
  RunLoop widen_ = nullptr;
  RunLoop narrow_ = nullptr;
};

}  // namespace

bool multiply_if_short(const MatmulTask& task, Isa isa) {
  // The panels of x are read again for each few columns, so they must stay in the second cache.
  constexpr std::int64_t kMostOfX = 1 << 16;
  constexpr std::int64_t kMostRows = 128;
  constexpr std::int64_t kLeastDepth = 128;
  if (task.matrices() > 1 || task.steps[1].row != 1 || task.rows <= RowProduct<float>::kMostRows ||
      task.rows > kMostRows || task.columns < 4 * task.rows || task.depth < kLeastDepth ||
      task.rows * task.depth > kMostOfX)
    return false;
  task.out.dtype() == DType::float64 ? ShortMultiplier<double>(task, isa).run()
                                     : ShortMultiplier<float>(task, isa).run();
  return true;
}

}  // namespace samebits
