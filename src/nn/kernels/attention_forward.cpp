#include "nn/kernels/attention_steps.hpp"

namespace samebits::kernels {
namespace {

/// How many neighbouring matrices of queries have the same keys and values, as grouped heads do.
std::int64_t count_of_sharers(const AttentionTask& task) {
  std::int64_t sharers = 1;
  for (int axis = task.q.rank() - 3; axis >= 0; --axis) {
    const std::int64_t length = task.q.shape()[axis];
    if (length > 1 && (task.k.strides()[axis] != 0 || task.v.strides()[axis] != 0)) break;
    sharers *= length;
  }
  return sharers;
}

template <class Real>
class Attender {
 public:
  static constexpr std::int64_t kBlock = QueryBlock<Real>::kMostRows;

  Attender(const AttentionTask& task, const Toolkit<Real>& kit, const MutableView& out,
           std::int64_t sharers)
      : task_(task),
        kit_(kit),
        out_(out),
        sharers_(sharers),
        rows_(sharers * out_.rows().size),
        block_(task, kit, std::min(kBlock, rows_)),
        k_(task.k, kit),
        v_(task.v, kit),
        shares_(std::min(kBlock, rows_), block_.keys()),
        totals_(std::min(kBlock, rows_), v_.width()) {}

  /// Every so many blocks of one group of sharers, which evens out a causal mask.
  void run(std::int64_t group, std::int64_t first_block, std::int64_t step) {
    k_.choose(group * sharers_);
    v_.choose(group * sharers_);
    for (std::int64_t first = first_block * kBlock; first < rows_; first += step * kBlock) {
      block_.clear();
      for (std::int64_t row = first; row < std::min(first + kBlock, rows_); ++row)
        block_.add(group * sharers_ + row % sharers_, row / sharers_);
      if (block_.range().size() > 0) block_.write_shares(k_, shares_.row(0), shares_.pitch());
      for (std::int64_t row = 0; task_.dropout && row < block_.rows(); ++row)
        block_.drop(row, shares_.row(row));
      block_.add_up(shares_.row(0), shares_.pitch(), v_, rows_ <= kBlock, totals_);
      for (std::int64_t row = 0; row < block_.rows(); ++row) {
        const auto& query = block_.query(row);
        kit_.store(out_.beside(query.matrix, query.number, 1, totals_.row(row), 0), 0);
      }
    }
  }

 private:
  const AttentionTask& task_;
  const Toolkit<Real>& kit_;
  Matrices out_;
  std::int64_t sharers_;
  std::int64_t rows_;
  QueryBlock<Real> block_;
  KeyMatrix<Real> k_;
  KeyMatrix<Real> v_;
  Sheet<Real> shares_;
  Sheet<Real> totals_;
};

template <class Real>
void attend_in(const AttentionTask& task, const MutableView& out) {
  const std::int64_t sharers = count_of_sharers(task);
  const std::int64_t groups = count_of_matrices(out) / sharers;
  const std::int64_t blocks =
      ceil_div(sharers * out.shape()[out.rank() - 2], Attender<Real>::kBlock);
  const int threads = threads_for_attention(task);
  // Each part of a group copies its keys, so there are only as many as keep the threads busy.
  const std::int64_t parts =
      threads == 1 ? 1 : std::min(blocks, ceil_div(std::int64_t{4} * threads, groups));
  run_workers<Attender<Real>>(
      groups * parts, threads,
      [&](Attender<Real>& worker, std::int64_t i) { worker.run(i / parts, i % parts, parts); },
      task, Toolkit<Real>(isa_of(task.device)), out, sharers);
}

}  // namespace

void attend(const AttentionTask& task, const MutableView& out) {
  out.dtype() == DType::float64 ? attend_in<double>(task, out) : attend_in<float>(task, out);
}

}  // namespace samebits::kernels
