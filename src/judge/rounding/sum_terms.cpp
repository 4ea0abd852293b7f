// Computes our own sums, and lists the terms behind each result.

#include <stdexcept>

#include "judge/rounding/sum_examiner.hpp"
#include "samebits/matmul.hpp"
#include "samebits/sort.hpp"
#include "samebits/sum.hpp"

namespace samebits::judging {

SumExaminer::SumExaminer(const Trial& trial) : RoundingExaminer(trial), form_(trial.form()) {
  const Tensor values = compute(false);
  std::optional<Shape> kept;
  if (trial.operation.is_statistic())
    kept = reduced_shape(trial.x().shape(), resolve_axes(trial.axis(), trial.x().rank()), true);
  expect({.values = values}, kept);
  lay_out();

  accumulator_ = Grid::of(grid().digits == 53 ? DType::float64 : DType::float32);
  if (trial.options.accumulate) accumulator_ = Grid::of(*trial.options.accumulate);
  stored_ = grid().digits < accumulator_.digits ? grid() : accumulator_;
  if (const std::optional<Precision> declared = trial.options.partials;
      declared && !Grid::of(*declared).holds_all_of(accumulator_))
    partials_ = Grid::of(*declared);
  for (const Input& input : trial.inputs) uncertainties_.emplace_back(trial, input, stored_);
}

Tensor SumExaminer::compute(bool wide) const {
  const std::vector<Input>& inputs = trial().inputs;
  const Tensor& x = trial().x();
  const auto input = [&](int i) { return wide ? widened(inputs[i].array) : inputs[i].array; };
  const std::optional<DType> dtype = wide ? in_doubles(type()) : trial().options.dtype;
  const SumOptions over{.axis = trial().axis(), .dtype = dtype};
  const VarOptions spread{
      .axis = over.axis, .correction = trial().options.correction.value_or(0), .dtype = dtype};
  static_assert(count_forms(Family::sum) + count_forms(Family::matmul) == 9,
                "each form needs a case below");
  switch (form_) {
    case Form::sum:
      return sum(x, over);
    case Form::mean:
      return mean(x, over);
    case Form::norm:
      return norm(x, over);
    case Form::var:
      return var(x, spread);
    case Form::deviation:
      return samebits::std(x, spread);
    case Form::vecdot:
      return vecdot(input(0), input(1), {.axis = trial().one_axis()});
    case Form::matmul:
      return matmul(
          x, inputs[1].array,
          {.bias = inputs.size() > 2 ? std::optional<View>(inputs[2].array) : std::nullopt});
    case Form::cumsum:
      return cumsum(x, {.axis = trial().one_axis(), .dtype = dtype});
    case Form::index_add:
      return index_add(input(0), inputs[1].array, input(2), {.axis = trial().one_axis()});
    default:
      throw std::logic_error("the operation is not a sum");
  }
}

double SumExaminer::exact(std::int64_t result, int part) {
  if (!wide_) wide_ = grid().digits == 53 ? *ours().values : compute(true);
  return value_at(*wide_, result, part);
}

// Both factors get the shape of the results, and then the axis that is summed.
void SumExaminer::lay_out_products() {
  const std::vector<Input>& inputs = trial().inputs;
  std::array<View, 2> factors = {inputs[0].array, inputs[1].array};
  if (form_ == Form::vecdot) {
    for (View& factor : factors) factor = with_axis_last(factor, trial().one_axis());
  } else if (auto& [x, y] = factors; y.rank() > 1) {
    y = x.rank() > 1 ? with_new_axis(transposed(y), y.rank() - 2) : transposed(y);
    if (x.rank() > 1) x = with_new_axis(x, x.rank() - 1);
  }
  Shape whole = shape();
  whole.push_back(factors[0].shape().back());
  for (std::size_t i = 0; i < factors.size(); ++i) {
    arrays_.emplace_back(broadcast_to(factors[i], whole), inputs[i].array.owner());
    rows_.push_back(rows_of(arrays_.back(), AxisSet{1} << shape().size()));
  }
  if (inputs.size() < 3) return;
  bias_ = inputs[2].array;
  bias_loops_ = extents_of(broadcast_to(*bias_, shape()));
}

void SumExaminer::lay_out() {
  if (trial().operation.is_product()) return lay_out_products();
  const std::vector<Input>& inputs = trial().inputs;
  arrays_ = {trial().x()};
  if (form_ == Form::index_add) {
    arrays_.push_back(inputs[2].array);
    const Tensor index = reshaped(astype(inputs[1].array, DType::int64), {inputs[1].array.size()});
    const Selected sorted = topk(index, index.size(), {.largest = false});
    destinations_ = to_vector<std::int64_t>(sorted.values);
    places_ = to_vector<std::int64_t>(sorted.indices);
  }
  for (const Tensor& array : arrays_)
    rows_.push_back(rows_of(array, resolve_axes(trial().axis(), array.rank())));
  if (!trial().operation.reduces()) along_ = ResultAxis::of(shape(), trial().one_axis());
}

Series SumExaminer::elements(std::int64_t result, int part, int input) const {
  const Rows& rows = rows_[input];
  return Series::of(arrays_[input], offset_at(rows.kept, along_.row_of(result)), rows.reduced,
                    rows.length, part);
}

Series SumExaminer::scattered(std::int64_t result, int part) const {
  const std::int64_t destination = along_.position_of(result);
  const auto [begin, end] =
      std::equal_range(destinations_.begin(), destinations_.end(), destination);
  const std::int64_t* places = places_.data() + (begin - destinations_.begin());
  return {1 + (end - begin), [=, old = elements(result, part), source = elements(result, part, 1)](
                                 std::int64_t first, std::span<double> terms) {
            for (std::int64_t i = 0; i < std::ssize(terms); ++i) {
              first + i == 0 ? old.fill(destination, terms.first(1))
                             : source.fill(places[first + i - 1], terms.subspan(i, 1));
            }
          }};
}

Wide SumExaminer::mean_of(std::int64_t result, int part) {
  if (!means_) {
    means_ = mean(trial().x(), {.axis = trial().axis(), .dtype = in_doubles(trial().x().dtype())});
  }
  return value_at(*means_, result, part);
}

Series SumExaminer::terms(std::int64_t result, int part) {
  const bool complex = is_complex(trial().x().dtype());
  if (form_ == Form::index_add) return scattered(result, part);
  if (form_ == Form::cumsum) return elements(result, part).head(along_.position_of(result) + 1);
  if (trial().operation.is_plain_sum()) return elements(result, part);
  if (trial().operation.is_product()) {
    Series first = elements(result, 0).zip(elements(result, part, 1), std::multiplies());
    if (bias_) return first.after(bias_of(result));
    if (!complex) return first;
    return first.interleave(elements(result, 1).zip(
        elements(result, 1 - part, 1), [=](Wide x, Wide y) { return part == 0 ? x * y : -x * y; }));
  }
  const auto squares = [&](int of) {
    const Wide centre = form_ == Form::norm ? 0 : mean_of(result, of);
    return elements(result, of).map([=](Wide x) { return (x - centre) * (x - centre); });
  };
  return complex ? squares(0).interleave(squares(1)) : squares(0);
}

Wide SumExaminer::divisor() const {
  if (form_ != Form::mean && !trial().operation.is_spread()) return 1;
  return static_cast<Wide>(length()) - trial().options.correction.value_or(0);
}

Wide SumExaminer::finish(Wide total) const {
  return trial().operation.is_rooted() ? std::sqrt(total / divisor()) : total / divisor();
}

Wide SumExaminer::total_for(Wide value) const {
  return (trial().operation.is_rooted() ? value * value : value) * divisor();
}

std::unique_ptr<Examiner> examine_sum(const Trial& trial) {
  return std::make_unique<SumExaminer>(trial);
}

}  // namespace samebits::judging
