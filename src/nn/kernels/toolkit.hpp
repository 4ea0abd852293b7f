#pragma once

// What the CPU's kernels for attention and convolution are made of.

#include <optional>
#include <vector>

#include "core/thread_pool.hpp"
#include "nn/kernels/loops.hpp"
#include "ops/matmul/kernels.hpp"

namespace samebits::kernels {

/// No instruction set has wider panels, and the widths of the others divide it.
inline constexpr std::int64_t kWidestPanel = 32;

/// Rows in scratch space. A whole number of panels fits in each, and an odd number of cache lines
/// lies between them, so that a column of them is spread over all the sets of a cache.
template <class Real>
class Sheet {
 public:
  Sheet(std::int64_t rows, std::int64_t columns)
      : pitch_(round_up(columns, kWidestPanel) + 64 / std::int64_t{sizeof(Real)}),
        memory_(allocate_host<Real>(rows * pitch_)) {}

  [[nodiscard]] Real* row(std::int64_t number) const { return memory_.get() + number * pitch_; }
  [[nodiscard]] std::int64_t pitch() const { return pitch_; }

  /// What follows the columns in use is multiplied too, and stray subnormals there would be slow.
  void clear(std::int64_t rows) const { std::fill_n(memory_.get(), rows * pitch_, 0); }

 private:
  std::int64_t pitch_;
  HostArray<Real> memory_;
};

template <class Real>
struct Toolkit : Loops<Real> {
  ProductKernels<Real> product;

  explicit Toolkit(Isa isa)
      : Loops<Real>(visit_isa(isa, []<Isa kIsa>() { return loops_for<kIsa, Real>(); })),
        product(visit_isa(isa, []<Isa kIsa>() { return product_kernels<kIsa, Real>(); })) {}

  /// The matmul recipe, for a block of any depth.
  void multiply_in_chains(Chain<Real> block) const {
    for (std::int64_t left = block.depth; left > 0; left -= SB_CHAIN) {
      block.depth = std::min<std::int64_t>(left, SB_CHAIN);
      product.multiply_block(block);
      if (left == block.depth) break;
      block.x += SB_CHAIN;
      block.y += SB_CHAIN * block.y_row;
      block.fresh = false;
    }
  }
};

/// Calls `visit(worker, task)`, where each thread has its own `Worker(arguments...)`.
template <class Worker, class Visit, class... Arguments>
void run_workers(std::int64_t tasks, int threads, const Visit& visit,
                 const Arguments&... arguments) {
  std::vector<std::unique_ptr<Worker>> workers(threads);
  parallel_for(tasks, threads, [&](std::int64_t task, int number) {
    if (!workers[number]) workers[number] = std::make_unique<Worker>(arguments...);
    visit(*workers[number], task);
  });
}

/// For so many multiply-adds.
inline int threads_for_terms(double terms) { return threads_for(terms / 4); }

}  // namespace samebits::kernels
