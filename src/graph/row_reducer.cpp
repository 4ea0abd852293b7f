#include "graph/row_reducer.hpp"

#include <algorithm>
#include <cstring>

#include "graph/reference.hpp"
#include "numeric/element.hpp"
#include "ops/sum/reduction.hpp"

namespace samebits::graph {

SbReduction describe(Statistic statistic, DType type, std::int64_t length) {
  constexpr std::array kNumbers = {SB_SUM, SB_MEAN, SB_VAR};
  return make_reduction(kNumbers.at(static_cast<std::size_t>(statistic)), type, type, length);
}

RowReducer::RowReducer(DType type, std::int64_t length, Device device)
    : type_(type),
      length_(length),
      device_(device),
      statistics_{describe(Statistic::sum, type, length), describe(Statistic::mean, type, length),
                  describe(Statistic::var, type, length)} {
  visit_isa(isa_of(device), [&]<Isa kIsa>() {
    summing_ = estimate_kernels<kIsa>();
    largest_ = tape_kernels<kIsa>().largest(type);
  });
}

void RowReducer::take(const RowBlock& block, bool with_squares) {
  if (with_squares && summing_.moments != nullptr && type_ == DType::float32 &&
      length_ >= kShortestVectorRow) {
    return for_each_long_run(length_, [&](std::int64_t begin, std::int64_t width) {
      summing_.moments(
          {block.first + begin * size_of(type_), block.step, nullptr, 0, block.rows, width},
          sums_.balls(), squares_.balls(), begin == 0);
    });
  }
  add(Summand::plain, block, sums_.balls());
  if (with_squares) add(Summand::square, block, squares_.balls());
}

void RowReducer::reduce(Statistic statistic, const RowBlock& block, std::byte* results) {
  const int size = size_of(type_);
  if (statistic == Statistic::max)
    return largest_({{{{block.first, block.step * size}}}, {results, size}, block.rows, length_});
  const BallFields& first = statistic == Statistic::var ? squares_ : sums_;
  for (std::size_t field = 0; field < first.fields.size(); ++field)
    std::copy_n(first.fields[field].begin(), block.rows, estimates_.fields[field].begin());
  const std::array<Balls, SB_MOST_BALLS> balls = {estimates_.balls(), sums_.balls(), sums_.balls()};
  summing_.estimate(statistics_.at(static_cast<std::size_t>(statistic)), balls.data(), block.rows);
  std::array<std::int32_t, kMostRows> refused;
  const std::int64_t refusals =
      summing_.settle(balls[0], block.rows, real_type(type_), results, refused.data());
  for (const std::int32_t row : std::span(refused.data(), refusals))
    reduce_alone(statistic, block, row, results);
}

void RowReducer::add(Summand summand, const RowBlock& block, Balls balls) const {
  const Work work = type_ == DType::float32 ? Work::float32 : Work::float64;
  const Adder adder = summing_.adders(work, summand).runs;
  for_each_long_run(length_, [&](std::int64_t begin, std::int64_t width) {
    adder({block.first + begin * size_of(work), block.step, nullptr, 0, block.rows, width}, balls,
          begin == 0);
  });
}

void RowReducer::reduce_alone(Statistic statistic, const RowBlock& block, std::int64_t row,
                              std::byte* results) const {
  const View terms({.base = block.first, .offset = row * block.step}, type_, {length_}, {1});
  const int size = size_of(type_);
  std::memcpy(results + row * size,
              evaluate_reduction({statistic, 1}, terms, type_, device_).bytes(), size);
}

}  // namespace samebits::graph
