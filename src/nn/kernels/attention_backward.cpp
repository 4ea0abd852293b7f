// The shares are computed again, 256 queries at a time. Those are one chain of the products that
// give the gradients of the keys and the values.

#include "nn/kernels/attention_steps.hpp"

namespace samebits::kernels {
namespace {

template <class Real>
class AttentionPullback {
 public:
  AttentionPullback(const AttentionTask& task, const Toolkit<Real>& kit, const View& grad,
                    const std::array<Tensor, 3>& gradients)
      : task_(task),
        kit_(kit),
        grad_(grad),
        of_q_(gradients[0]),
        chain_(std::min<std::int64_t>(SB_CHAIN, grad_.rows().size)),
        block_(task, kit, kBlock),
        k_(task.k, kit),
        v_(task.v, kit),
        grads_(kBlock, v_.width()),
        terms_(kBlock, block_.keys()),
        totals_(kBlock, k_.width()),
        of_k_(gradients[1], chain_),
        of_v_(gradients[2], chain_) {}

  void run(std::int64_t matrix) {
    k_.choose(matrix);
    v_.choose(matrix);
    for (KeyGradient* one : {&of_k_, &of_v_}) one->totals.clear(one->out.columns().size);
    for (std::int64_t first = 0; first < grad_.rows().size; first += chain_)
      add_chain(matrix, first, std::min(chain_, grad_.rows().size - first));
    for (const KeyGradient* one : {&of_k_, &of_v_}) store_transposed(*one, matrix);
  }

 private:
  static constexpr std::int64_t kBlock = QueryBlock<Real>::kMostRows;

  /// Its transpose is the sum, over the chains, of `factors` times `weights`.
  struct KeyGradient {
    Matrices out;
    Sheet<Real> factors;
    Sheet<Real> weights;
    Sheet<Real> totals;

    KeyGradient(const View& gradient, std::int64_t chain)
        : out(gradient),
          factors(out.columns().size, chain),
          weights(chain, out.rows().size),
          totals(out.columns().size, out.rows().size) {}
  };

  void add_chain(std::int64_t matrix, std::int64_t first, std::int64_t count) {
    std::array<KeyRange, SB_CHAIN> ranges;
    KeyRange all{block_.keys(), 0};
    for (std::int64_t top = 0; top < count; top += kBlock) {
      block_.clear();
      for (std::int64_t row = top; row < std::min(top + kBlock, count); ++row)
        block_.add(matrix, first + row);
      kit_.load(grad_.beside(matrix, first + top, block_.rows(), grads_.row(0), grads_.pitch()));
      // A closed key's zero times a NaN or an infinity is part of its gradient.
      if (!take_factors(of_k_, block_.queries(), top)) block_.take_all_keys();
      if (!take_factors(of_v_, grads_, top)) block_.take_all_keys();
      if (block_.range().size() > 0) write_weights(top);
      block_.add_up(of_k_.weights.row(top), of_k_.weights.pitch(), k_, false, totals_);
      kit_.store(of_q_.beside(matrix, first + top, block_.rows(), totals_.row(0), totals_.pitch()),
                 0);
      const KeyRange range = block_.range();
      std::fill_n(&ranges[top], block_.rows(), range);
      if (range.size() > 0) all = {std::min(all.first, range.first), std::max(all.end, range.end)};
    }
    if (all.size() <= 0) return;
    for (const KeyGradient* one : {&of_k_, &of_v_}) {
      for (std::int64_t row = 0; row < count; ++row) {
        fill_around(one->weights.row(row), ranges[row],
                    {all.first, round_up(all.end, kWidestPanel)}, 0);
      }
      kit_.product.multiply_block({one->factors.row(0), one->factors.pitch(),
                                   one->weights.row(0) + all.first, one->weights.pitch(),
                                   kit_.product.columns, one->out.columns().size, all.size(), count,
                                   one->totals.row(0) + all.first, one->totals.pitch(), false});
    }
  }

  /// Returns whether they are finite.
  [[nodiscard]] bool take_factors(const KeyGradient& of, const Sheet<Real>& rows,
                                  std::int64_t top) const {
    bool is_finite = true;
    const std::int64_t width = of.out.columns().size;
    for (std::int64_t row = 0; row < block_.rows(); ++row)
      is_finite = is_finite && kit_.is_finite(rows.row(row), width);
    kit_.load({reinterpret_cast<std::byte*>(rows.row(0)),
               dtype_of<Real>,
               {width, 1},
               {block_.rows(), rows.pitch()},
               of.factors.row(0) + top,
               of.factors.pitch()});
    return is_finite;
  }

  /// The shares after dropout, and the gradient of the product of the queries and the keys.
  void write_weights(std::int64_t top) {
    const std::int64_t pitch = of_v_.weights.pitch();
    Real* shares = of_v_.weights.row(top);
    Real* pulled = of_k_.weights.row(top);
    if (!block_.write_shares(k_, shares, pitch) && block_.range().size() < block_.keys()) {
      block_.take_all_keys();
      block_.write_shares(k_, shares, pitch);
    }
    const std::int64_t first = block_.range().first;
    const std::int64_t end = block_.range().end;
    v_.multiply_transposed(grads_, block_.rows(), block_.range(), pulled, pitch);
    block_.for_each_total(
        terms_.row(0), pitch, end - first,
        [&](std::int64_t row) {
          block_.zero_closed(row, pulled + row * pitch);
          if (task_.dropout) block_.drop(row, pulled + row * pitch);
          const std::int64_t at = row * pitch + first;
          kit_.multiply(terms_.row(0) + at, pulled + at, shares + at, end - first);
        },
        [&](std::int64_t row, Real total) {
          const std::int64_t at = row * pitch + first;
          kit_.pull_back(pulled + at, shares + at, end - first, total,
                         static_cast<Real>(task_.scale));
          block_.zero_closed(row, pulled + row * pitch);
          if (task_.dropout) block_.drop(row, shares + row * pitch);
        });
  }

  void store_transposed(const KeyGradient& of, std::int64_t matrix) const {
    const std::int64_t width = of.out.columns().size;
    const Sheet<Real> tile(kBlock, width);
    for (std::int64_t first = 0; first < block_.keys(); first += kBlock) {
      const std::int64_t count = std::min(kBlock, block_.keys() - first);
      gather(reinterpret_cast<std::byte*>(tile.row(0)),
             reinterpret_cast<const std::byte*>(of.totals.row(0) + first), sizeof(Real), {count, 1},
             {width, of.totals.pitch()});
      kit_.store(of.out.beside(matrix, first, count, tile.row(0), width), 0);
    }
  }

  const AttentionTask& task_;
  const Toolkit<Real>& kit_;
  Matrices grad_;
  Matrices of_q_;
  std::int64_t chain_;
  QueryBlock<Real> block_;
  KeyMatrix<Real> k_;
  KeyMatrix<Real> v_;
  Sheet<Real> grads_;
  Sheet<Real> terms_;
  Sheet<Real> totals_;
  KeyGradient of_k_;
  KeyGradient of_v_;
};

template <class Real>
void pull_back_in(const AttentionTask& task, const View& grad,
                  const std::array<Tensor, 3>& gradients) {
  run_workers<AttentionPullback<Real>>(
      count_of_matrices(grad), threads_for_attention(task),
      [](AttentionPullback<Real>& worker, std::int64_t matrix) { worker.run(matrix); }, task,
      Toolkit<Real>(isa_of(task.device)), grad, gradients);
}

}  // namespace

void attention_gradients(const AttentionTask& task, const View& grad,
                         const std::array<Tensor, 3>& gradients) {
  grad.dtype() == DType::float64 ? pull_back_in<double>(task, grad, gradients)
                                 : pull_back_in<float>(task, grad, gradients);
}

}  // namespace samebits::kernels
