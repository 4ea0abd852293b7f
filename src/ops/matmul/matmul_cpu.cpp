// Cuts a product into regions for the threads, and each region into blocks that fit the caches.

#include <vector>

#include "core/arithmetic.hpp"
#include "core/gather.hpp"
#include "cpu/tiling.hpp"
#include "ops/matmul/backends.hpp"
#include "ops/matmul/kernels.hpp"

namespace samebits {
namespace {

template <class Real>
class Multiplier {
 public:
  Multiplier(const MatmulTask& task, Isa isa)
      : task_(task),
        kernels_(visit_isa(isa, []<Isa kIsa>() { return product_kernels<kIsa, Real>(); })),
        size_(size_of(task.out.dtype())),
        depth_(std::clamp<std::int64_t>(task.depth, 1, SB_CHAIN)) {
    if (size_ < std::int64_t{sizeof(Real)}) {
      visit_isa(isa, [&]<Isa kIsa>() {
        widen_ = conversion_loop<kIsa>(task.out.dtype(), DType::float32);
        narrow_ = conversion_loop<kIsa>(DType::float32, task.out.dtype());
      });
    }
    in_place_ = size_ == sizeof(Real) && (task.steps[kOut].column == 1 || task.columns == 1) &&
                (!has_few_columns() || task.columns % kernels_.columns == 0);
    plan_regions();
    if (has_few_rows()) unpack_rows();
  }

  /// Whether one deep product has too few results to give each thread some.
  [[nodiscard]] bool starves_threads() const {
    return task_.matrices() == 1 && down_ * across_ < threads_ && !is_staged(0) && !is_staged(1) &&
           task_.depth >= std::int64_t{16} * SB_CHAIN;
  }

  void run() const {
    const std::int64_t regions = task_.matrices() * down_ * across_;
    const std::int64_t per_task =
        std::max<std::int64_t>(regions / (16 * std::int64_t{threads_}), 1);
    WorkerScratch scratch(threads_, layout_.end * std::int64_t{sizeof(Real)});
    parallel_for_ranges(regions, per_task, threads_,
                        [&](std::int64_t begin, std::int64_t end, int worker) {
                          for (std::int64_t i = begin; i < end; ++i)
                            multiply_region(i, reinterpret_cast<Real*>(scratch.of(worker)));
                        });
  }

 private:
  /// Where the parts of a worker's scratch space start, after the panels of x.
  struct Layout {
    std::int64_t y_panels, totals, wide, narrow, end;
  };

  void plan_regions() {
    const auto [rows, columns, depth] =
        std::array<double, 3>{static_cast<double>(task_.rows), static_cast<double>(task_.columns),
                              static_cast<double>(task_.depth)};
    threads_ = threads_for(static_cast<double>(task_.matrices()) * sizeof(Real) *
                           (rows * columns * (depth / 16 + 1) + (rows + columns) * depth));
    // A region packs its own factors, which a larger one does less often for each result.
    down_ = ceil_div(task_.rows, in_place_ ? 1536 : 528);
    across_ = ceil_div(task_.columns, in_place_ ? RowProduct<Real>::kMostColumns : 1024);
    const auto resize = [&] {
      height_ = round_up(ceil_div(task_.rows, down_), kernels_.rows);
      width_ = round_up(ceil_div(task_.columns, across_), kernels_.columns);
    };
    for (resize(); height_ > kernels_.rows || width_ > kernels_.columns; resize()) {
      const std::int64_t regions = task_.matrices() * down_ * across_;
      if (regions % threads_ == 0 || regions >= 8 * std::int64_t{threads_}) break;
      ++(height_ > kernels_.rows && (height_ > width_ || width_ == kernels_.columns) ? down_
                                                                                     : across_);
    }
    down_ = ceil_div(task_.rows, height_);
    across_ = ceil_div(task_.columns, width_);
    const std::int64_t cached = kernels_.cached_bytes / (depth_ * std::int64_t{sizeof(Real)});
    block_ = round_up(ceil_div(width_, ceil_div(width_, cached)), kernels_.columns);

    const std::int64_t staged = is_staged(0) || is_staged(1) ? kStagedLines * depth_ + width_ : 0;
    std::int64_t end = 0;
    const auto after = [&](std::int64_t count) { return end += round_up(count, 16); };
    layout_ = {after(height_ * depth_), after(block_ * depth_),
               after(in_place_ ? 0 : height_ * width_), after(staged), after(staged)};
  }

  /// Whether a factor is copied before it is packed, to widen or to align it.
  [[nodiscard]] bool is_staged(int factor) const {
    return widen_ != nullptr || task_.misalignments.at(factor) != 0;
  }

  [[nodiscard]] const std::byte* element_of(int factor, std::int64_t offset) const {
    return (factor == 0 ? task_.x : task_.y).bytes() + offset * size_ +
           task_.misalignments.at(factor);
  }

  void pack(int factor, std::int64_t offset, Extent lines, Extent depth, Real* panels,
            Real* scratch) const {
    const auto kernel = factor == 0 ? kernels_.pack_x : kernels_.pack_y;
    const std::byte* first = element_of(factor, offset);
    if (!is_staged(factor))
      return kernel(reinterpret_cast<const Real*>(first), lines, depth, panels);
    auto* narrow = reinterpret_cast<std::byte*>(scratch + layout_.narrow);
    Real* wide = scratch + (widen_ != nullptr ? layout_.wide : layout_.narrow);
    for (std::int64_t line = 0; line < lines.size; line += kStagedLines) {
      const Extent some{std::min(kStagedLines, lines.size - line), lines.stride};
      const bool by_lines = std::abs(depth.stride) < std::abs(lines.stride);
      gather(narrow, first + line * lines.stride * size_, size_, by_lines ? some : depth,
             by_lines ? depth : some);
      if (widen_ != nullptr) widen_({narrow, nullptr, nullptr, wide, some.size * depth.size});
      kernel(wide, {some.size, by_lines ? depth.size : 1}, {depth.size, by_lines ? 1 : some.size},
             panels + line * depth.size);
    }
  }

  /// Rows that have to be copied first are those of one matrix, so that the copy stays small.
  [[nodiscard]] bool has_few_rows() const {
    const SbSteps& y = task_.steps[1];
    return kernels_.multiply_row != nullptr && task_.rows <= RowProduct<Real>::kMostRows &&
           task_.depth > 0 && task_.columns >= RowProduct<Real>::kFewestColumns &&
           (y.row == 1 || y.column == 1) && (has_plain_rows() || task_.matrices() == 1);
  }

  /// To pack x would then take about as long as the product, so it is read where it lies.
  [[nodiscard]] bool has_few_columns() const {
    return task_.columns <= kFewColumns && task_.depth > 0 && has_plain_rows() && !has_few_rows();
  }

  [[nodiscard]] bool has_plain_rows() const { return !is_staged(0) && task_.steps[0].column == 1; }

  void unpack_rows() {
    if (has_plain_rows()) return;
    const std::int64_t count = task_.rows * task_.depth;
    rows_of_x_ = allocate_host<Real>(2 * count);
    auto* copy = reinterpret_cast<std::byte*>(&rows_of_x_[widen_ != nullptr ? count : 0]);
    gather(copy, element_of(0, 0), size_, {task_.rows, task_.steps[0].row},
           {task_.depth, task_.steps[0].column});
    if (widen_ != nullptr) widen_({copy, nullptr, nullptr, rows_of_x_.get(), count});
  }

  void multiply_region(std::int64_t region, Real* scratch) const {
    const std::int64_t top = region / across_ % down_ * height_;
    const std::int64_t left = region % across_ * width_;
    const std::int64_t rows = std::min(height_, task_.rows - top);
    const std::int64_t columns = std::min(width_, task_.columns - left);
    const auto& [x, y, bias, out] = task_.steps;
    PerOperand at = offsets_at(task_.batch, task_.batch.size(), region / across_ / down_);
    at[0] += top * x.row;
    at[1] += left * y.column;
    at[kBias] += top * bias.row + left * bias.column;
    at[kOut] += top * out.row + left * out.column;
    Real* totals =
        in_place_ ? task_.out.template mutable_data<Real>() + at[kOut] : scratch + layout_.totals;
    const std::int64_t stride = in_place_ ? out.row : width_;
    if (has_few_rows() && columns >= RowProduct<Real>::kFewestColumns) {
      kernels_.multiply_row({rows_of_x_ ? rows_of_x_.get() : task_.x.template data<Real>() + at[0],
                             {rows, rows_of_x_ ? task_.depth : x.row},
                             element_of(1, at[1]),
                             task_.out.dtype(),
                             {task_.depth, y.row},
                             {columns, y.column},
                             totals,
                             stride});
      return finish({nullptr, nullptr, rows, columns, 0, totals, stride, false}, at[kBias],
                    at[kOut], scratch);
    }

    Real* y_panels = scratch + layout_.y_panels;
    const bool packs_x = !has_few_columns();
    const std::int64_t strip_rows = packs_x ? kernels_.rows : 4 * kernels_.rows;
    for (std::int64_t k = 0; k == 0 || k < task_.depth; k += SB_CHAIN) {
      const std::int64_t depth = std::min<std::int64_t>(SB_CHAIN, task_.depth - k);
      if (depth > 0 && packs_x)
        pack(0, at[0] + k * x.column, {rows, x.row}, {depth, x.column}, scratch, scratch);
      for (std::int64_t column = 0; column < columns; column += block_) {
        const std::int64_t count = std::min(block_, columns - column);
        if (depth > 0) {
          pack(1, at[1] + k * y.row + column * y.column, {count, y.column}, {depth, y.row},
               y_panels, scratch);
        }
        for (std::int64_t row = 0; row < rows; row += strip_rows) {
          const Strip<Real> strip{scratch + row * depth,
                                  y_panels,
                                  std::min(strip_rows, rows - row),
                                  count,
                                  depth,
                                  totals + row * stride + column,
                                  stride,
                                  k == 0};
          packs_x ? kernels_.multiply(strip) : multiply_unpacked(strip, at[0] + row * x.row + k);
          if (k + depth < task_.depth) continue;
          finish(strip, at[kBias] + row * bias.row + column * bias.column,
                 at[kOut] + row * out.row + column * out.column, scratch);
        }
      }
    }
  }

  void multiply_unpacked(const Strip<Real>& strip, std::int64_t x_offset) const {
    kernels_.multiply_block({task_.x.template data<Real>() + x_offset, task_.steps[0].row, strip.y,
                             kernels_.columns, kernels_.columns * strip.depth, strip.rows,
                             strip.columns, strip.depth, strip.totals, strip.row_stride,
                             strip.fresh});
  }

  void finish(const Strip<Real>& strip, std::int64_t bias_offset, std::int64_t out_offset,
              Real* scratch) const {
    const SbSteps& bias = task_.steps[kBias];
    const SbSteps& out = task_.steps[kOut];
    const Real* biases = biases_of<Real>(task_, bias_offset);
    if (narrow_ == nullptr && !in_place_ && out.column == 1 && out.row == strip.columns)
      return finish_as_one_row(strip, biases, task_.out.template mutable_data<Real>() + out_offset);
    for (std::int64_t row = 0; row < strip.rows; ++row) {
      Real* results = strip.totals + row * strip.row_stride;
      kernels_.finish(results, biases + row * bias.row, {strip.columns, bias.column});
      if (in_place_) continue;
      if (narrow_ != nullptr) {
        narrow_({results, nullptr, nullptr, scratch + layout_.narrow, strip.columns});
        results = scratch + layout_.narrow;
      }
      scatter(task_.out.mutable_bytes() + (out_offset + row * out.row) * size_,
              {strip.columns, out.column}, reinterpret_cast<const std::byte*>(results), size_);
    }
  }

  /// For rows that follow one another in the output, and may each be shorter than a vector.
  void finish_as_one_row(const Strip<Real>& strip, const Real* biases, Real* results) const {
    const auto join_rows = [&](Real* to, const Real* from, SbSteps steps) {
      gather(reinterpret_cast<std::byte*>(to), reinterpret_cast<const std::byte*>(from), size_,
             {strip.rows, steps.row}, {strip.columns, steps.column});
    };
    const std::int64_t count = strip.rows * strip.columns;
    join_rows(results, strip.totals, {strip.row_stride, 1});
    if (task_.bias == nullptr) return kernels_.finish(results, biases, {count, 0});
    join_rows(strip.totals, biases, task_.steps[kBias]);
    kernels_.finish(results, strip.totals, {count, 1});
  }

  /// 16-bit lines that are widened at once. It is a whole number of any kernel's panels.
  static constexpr std::int64_t kStagedLines = 96;
  static constexpr std::int64_t kFewColumns = 64;

  const MatmulTask& task_;
  ProductKernels<Real> kernels_;
  int size_;
  /// Whether the totals are kept in the output itself.
  bool in_place_ = false;
  std::int64_t depth_;
  RunLoop widen_ = nullptr;
  RunLoop narrow_ = nullptr;
  int threads_ = 1;
  std::int64_t height_ = 0;
  std::int64_t width_ = 0;
  std::int64_t down_ = 1;
  std::int64_t across_ = 1;
  /// Columns of y that are packed at once.
  std::int64_t block_ = 0;
  Layout layout_ = {};
  HostArray<Real> rows_of_x_;
};

/// The chains become a batch of products for the threads to share, and are then added in order.
template <class Real>
void multiply_with_split_k(const MatmulTask& task, Isa isa) {
  const auto& [x, y, bias, out] = task.steps;
  const std::int64_t size = task.rows * task.columns;
  const auto from_step = [](const View& factor, std::int64_t offset) {
    return View(factor.data<Real>() + offset, {});
  };
  std::vector<Real> totals(size);
  const std::int64_t most_chains = std::max<std::int64_t>((1 << 20) / size, 1);
  for (std::int64_t k = 0; k < task.depth;) {
    const std::int64_t depth = std::min<std::int64_t>(task.depth - k, SB_CHAIN);
    const std::int64_t chains = std::min((task.depth - k) / depth, most_chains);
    const Tensor sums(dtype_of<Real>, {chains, size});
    const View x_part = from_step(task.x, k * x.column);
    const View y_part = from_step(task.y, k * y.row);
    const MatmulTask batch{x_part,
                           y_part,
                           nullptr,
                           sums,
                           {{chains, {depth * x.column, depth * y.row, 0, size}}},
                           task.rows,
                           task.columns,
                           depth,
                           {x, y, SbSteps{0, 0}, SbSteps{task.columns, 1}}};
    Multiplier<Real>(batch, isa).run();
    const Real* sum = sums.data<Real>();
    for (std::int64_t chain = 0; chain < chains; ++chain) {
      for (Real& total : totals) total += *sum++;
    }
    k += chains * depth;
  }
  for (std::int64_t row = 0; row < task.rows; ++row) {
    Real* results = &totals[row * task.columns];
    loops::finish(results, biases_of<Real>(task, row * bias.row), {task.columns, bias.column});
    scatter(task.out.mutable_bytes() + row * out.row * std::int64_t{sizeof(Real)},
            {task.columns, out.column}, reinterpret_cast<const std::byte*>(results), sizeof(Real));
  }
}

template <class Real>
void multiply(const MatmulTask& task, Isa isa) {
  const Multiplier<Real> multiplier(task, isa);
  multiplier.starves_threads() ? multiply_with_split_k<Real>(task, isa) : multiplier.run();
}

}  // namespace

void run_on_cpu(const MatmulTask& task, Isa isa) {
  if (multiply_if_short(task, isa)) return;
  task.out.dtype() == DType::float64 ? multiply<double>(task, isa) : multiply<float>(task, isa);
}

}  // namespace samebits
