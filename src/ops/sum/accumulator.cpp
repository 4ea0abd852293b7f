#include "samebits/accumulator.hpp"

#include <algorithm>

#include "core/entry_point.hpp"
#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "device/placement.hpp"
#include "ops/sum/reduce_cpu.hpp"

namespace samebits {
namespace {

using Words = std::vector<std::int64_t>;

/// The reduction of one real sum that an accumulator keeps: SB_SUM, or SB_NORM for the squares.
SbReduction kept_reduction(int statistic, DType dtype) {
  return make_reduction(statistic, part_dtype(dtype), DType::float64, 1);
}

Words zeros(int statistic, DType dtype, const Shape& shape) {
  const SbReduction reduction = kept_reduction(statistic, dtype);
  const std::int64_t words_each = std::int64_t{sb_total_words(&reduction)} * parts_of(dtype);
  return Words(byte_count(element_count(shape), 8 * words_each) / 8);
}

/// Both must have had their carries propagated, and `into` has again afterwards.
void add_words(Words& into, const Words& from, int statistic, DType dtype) {
  const SbReduction reduction = kept_reduction(statistic, dtype);
  std::transform(from.begin(), from.end(), into.begin(), into.begin(), std::plus());
  for (std::size_t i = 0; i < into.size(); i += sb_total_words(&reduction))
    sb_totals_carry(&into[i], &reduction);
}

std::string describe(const Accumulator& accumulator) {
  return concat(accumulator.dtype(), accumulator.shape(),
                accumulator.has_squares() ? " with" : " without", " squares");
}

}  // namespace

Accumulator::Accumulator(DType dtype, const Shape& shape, const AccumulatorOptions& options)
    : dtype_(dtype), shape_(shape), has_squares_(options.squares) {
  entry_point("Accumulator", [&] {
    require_arithmetic_type(dtype);
    sums_ = zeros(SB_SUM, dtype, shape);
    if (has_squares_) squares_ = zeros(SB_NORM, dtype, shape);
  });
}

void Accumulator::add(const View& x) {
  entry_point("Accumulator.add", [&] {
    require_arithmetic_type(x.dtype());
    if (x.dtype() != dtype_) throw TypeError(concat("expected ", dtype_, ", got ", x.dtype()));
    const int leading = x.rank() - shape_.size();
    if (leading < 0 || Shape(x.shape().begin() + leading, x.shape().end()) != shape_) {
      throw ValueError(concat("expected a shape that ends in ", shape_, ", got ", x.shape()));
    }
    if (x.size() == 0 && !sums_.empty()) return;
    const Tensor host = reachable_from(Device(), x);
    const Terms terms = terms_of(host, host, (AxisSet{1} << leading) - 1, Parts::rows, true);
    Accumulator batch(dtype_, shape_, {has_squares_});
    batch.count_ = terms.x.rows.length;
    const auto fill = [&](Words& words, int statistic) {
      if (words.empty()) return;
      total_rows_exactly(kept_reduction(statistic, dtype_), terms,
                         isa_of(x.device().is_host() ? x.device() : Device()),
                         [&](std::int64_t row, Totals& totals) {
                           totals.carry();
                           std::copy_n(totals.words(), totals.size(), &words[row * totals.size()]);
                         });
    };
    fill(batch.sums_, SB_SUM);
    fill(batch.squares_, SB_NORM);
    if (count_ > 0) return merge(batch);
    *this = std::move(batch);
  });
}

void Accumulator::merge(const Accumulator& other) {
  entry_point("Accumulator.merge", [&] {
    if (other.dtype_ != dtype_)
      throw TypeError(concat("expected ", describe(*this), ", got ", describe(other)));
    if (other.shape_ != shape_ || other.has_squares_ != has_squares_) {
      throw ValueError(concat("expected ", describe(*this), ", got ", describe(other)));
    }
    if (other.count_ > INT64_MAX - count_)
      throw ValueError("an accumulator holds fewer than 2^63 terms");
    count_ += other.count_;
    add_words(sums_, other.sums_, SB_SUM, dtype_);
    add_words(squares_, other.squares_, SB_NORM, dtype_);
  });
}

Tensor Accumulator::finish(int statistic, std::optional<DType> dtype, double correction) const {
  constexpr std::array kNames = {"result", "mean", "", "", "norm", "var", "std"};
  return entry_point(concat("Accumulator.", kNames.at(statistic)), [&] {
    if (statistic >= SB_NORM && !has_squares_)
      throw ValueError("this needs an accumulator made with squares");
    Tensor result(result_dtype(statistic, dtype_, dtype), shape_);
    const SbReduction reduction =
        make_reduction(statistic, dtype_, result.dtype(), count_, correction);
    const int parts = parts_of(dtype_);
    const int linear = sb_words(sb_linear_scale(reduction.input));
    const int quadratic = sb_words(sb_quadratic_scale(reduction.input));
    for (std::int64_t i = 0; i < result.size() * (is_linear(reduction) ? parts : 1); ++i) {
      Totals totals(reduction);
      if (is_linear(reduction)) std::copy_n(&sums_[i * linear], linear, totals.words());
      for (int part = 0; part < parts && !is_linear(reduction); ++part) {
        const std::int64_t* squares = &squares_[(i * parts + part) * quadratic];
        std::transform(squares, squares + quadratic, totals.words(), totals.words(), std::plus());
      }
      std::copy_n(sums_.data() + i * sb_plain_sums(&reduction) * linear,
                  sb_plain_sums(&reduction) * linear, totals.words() + quadratic);
      totals.store_result(result.mutable_bytes(), i);
    }
    return result;
  });
}

Tensor Accumulator::result(std::optional<DType> dtype) const { return finish(SB_SUM, dtype, 0); }
Tensor Accumulator::mean(std::optional<DType> dtype) const { return finish(SB_MEAN, dtype, 0); }
Tensor Accumulator::norm(std::optional<DType> dtype) const { return finish(SB_NORM, dtype, 0); }
Tensor Accumulator::var(double correction, std::optional<DType> dtype) const {
  return finish(SB_VAR, dtype, correction);
}
Tensor Accumulator::std(double correction, std::optional<DType> dtype) const {
  return finish(SB_STD, dtype, correction);
}

}  // namespace samebits
