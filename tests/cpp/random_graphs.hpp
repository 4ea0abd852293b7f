#pragma once

// Seeded graphs with their arrays, in every layout and full of ties and special values.

#include <cmath>
#include <cstring>

#include "device/placement.hpp"
#include "fuzz.hpp"
#include "graph/operations.hpp"
#include "graph/program.hpp"
#include "ops/table.hpp"

namespace samebits::graph {

class RandomGraph {
 public:
  /// `scale` multiplies the first length, so that several threads get work.
  RandomGraph(std::uint64_t seed, std::int64_t scale) : draw_(seed) {
    domain_.push_back(scale * draw_.among<std::int64_t>({1, 2, 5, 19}));
    for (std::int64_t more = draw_.below(3); more > 0; --more)
      domain_.push_back(draw_.among<std::int64_t>({1, 2, 3, 5}));
    const std::int64_t long_row = element_count(domain_) < 6 ? 2100 : 70;
    domain_.push_back(draw_.among<std::int64_t>({1, 3, 16, 37, 64, 131, long_row}));
    axes_ = draw_.one_in(4)   ? Axes(draw_.below(domain_.size()))
            : draw_.one_in(3) ? Axes{-2, -1}
                              : Axes(-1);
    working_ = draw_.one_in(4) ? DType::float64 : DType::float32;
    add_input(domain_);
    for (std::int64_t left = 3 + draw_.below(14); left > 0; --left) values_.push_back(next_value());
    for (std::int64_t left = 1 + draw_.below(3); left > 0; --left) {
      const Value result = results_.empty() ? values_.back() : recent();
      results_.push_back(draw_.one_in(3) ? cast(result, any_type()) : result);
    }
  }

  [[nodiscard]] Program program() const { return Program(results_); }
  [[nodiscard]] const Tensors& inputs() const { return inputs_; }

  /// The same elements on `device`, with the axes in any order, reversed or with gaps.
  Tensor laid_out(const View& x, Device device) {
    Shape order;
    for (int axis = 0; axis < x.rank(); ++axis) order.push_back(x.rank() - 1 - axis);
    if (x.rank() > 1 && draw_.one_in(4)) std::swap(order[0], order[draw_.below(x.rank())]);
    const bool is_plain = draw_.flag();
    Strides strides = x.shape();
    std::int64_t reach = !is_plain && draw_.one_in(4) ? 2 : 1;
    std::int64_t origin = 0;
    for (const std::int64_t axis : order) {
      const bool reverses = !is_plain && draw_.one_in(5);
      strides[axis] = reverses ? -reach : reach;
      origin += reverses ? reach * (x.shape()[axis] - 1) : 0;
      reach = reach * x.shape()[axis] + (is_plain ? 0 : draw_.below(3));
    }
    const Tensor memory(x.dtype(), {reach}, device);
    Tensor made(View({memory.location().base, origin, device}, x.dtype(), x.shape(), strides),
                memory.owner());
    copy_into(made, x);
    return made;
  }

  Draw& draw() { return draw_; }

 private:
  DType any_type() {
    return draw_.among({working_, working_, DType::float16, DType::bfloat16, DType::float64,
                        DType::int32, DType::uint8, DType::boolean});
  }

  double any_number(bool may_be_special) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    if (may_be_special && draw_.one_in(40))
      return draw_.among<double>({kInfinity, -kInfinity, std::nan(""), 1e-41, 3e38});
    if (draw_.one_in(4)) return draw_.among<double>({0, -0.0, 1, -1, 0.5, 0x1p-24, -2.5});
    return static_cast<double>(draw_.below(1 << 24) - (1 << 23)) * 0x1p-21;
  }

  Value add_input(const Shape& shape) {
    std::vector<double> numbers(element_count(shape));
    const bool has_specials = draw_.one_in(3);
    for (double& number : numbers) number = any_number(has_specials);
    const Tensor made =
        astype(View(numbers.data(), shape), draw_.one_in(3) ? any_type() : working_);
    // A NaN with a payload shows whether a step passes bits on or makes its own.
    if (has_specials && is_real_floating(made.dtype()))
      std::memset(made.mutable_bytes(), 0xff, size_of(made.dtype()));
    inputs_.push_back(made);
    return values_.emplace_back(cast(graph_.input(made.dtype(), shape), working_));
  }

  Value recent() {
    const std::size_t reach =
        draw_.flag() ? std::min<std::size_t>(values_.size(), 3) : values_.size();
    return values_[values_.size() - 1 - draw_.below(reach)];
  }

  Value any_operand() {
    if (!draw_.one_in(4)) return recent();
    Shape shape(domain_.begin() + (draw_.one_in(3) ? draw_.below(domain_.size()) : 0),
                domain_.end());
    for (std::int64_t& length : shape) length = draw_.one_in(4) ? 1 : length;
    return add_input(shape);
  }

  Value any_statistic() {
    const auto statistic = static_cast<Statistic>(draw_.below(4));
    return reduce(statistic, broadcast(recent(), domain_), axes_);
  }

  /// The tape joins such steps, unless one of them is needed elsewhere.
  Value like_a_norm() {
    const auto keeping = [&](const Value& x) {
      return draw_.one_in(5) ? values_.emplace_back(x) : x;
    };
    const Value centre = any_statistic();
    const Value scale = any_statistic();
    const Value weight = any_operand();
    const Value bias = any_operand();
    const Value h = keeping(keeping(recent() - centre) * scale);
    return draw_.flag() ? fma(h, weight, bias) : h * weight;
  }

  Value next_value() {
    const std::int64_t kind = draw_.below(16);
    if (kind < 3) return any_statistic();
    if (kind == 5) return like_a_norm();
    if (kind == 3) return cast(cast(recent(), any_type()), working_);
    if (kind == 4) {
      const Value x = broadcast(recent(), domain_);
      return draw_.flag() ? reshape(transposed(x), domain_) : slice(x, -1, x.length(-1) - 1, 1);
    }
    return any_map(kind < 11 ? draw_.among({SB_ADD, SB_SUBTRACT, SB_MULTIPLY, SB_DIVIDE, SB_FMA})
                             : kPrimitives.at(draw_.below(kPrimitives.size())).operation);
  }

  Value any_map(int operation) {
    const DType drawn = draw_.one_in(6) ? any_type() : working_;
    const DType type = primitive(operation).takes(drawn) ? drawn : working_;
    std::vector<Term> terms = {cast(recent(), type)};
    while (terms.size() < primitive(operation).inputs) {
      const bool is_number = is_real_floating(type) && draw_.one_in(3);
      terms.insert(terms.begin() + draw_.below(terms.size() + 1),
                   is_number ? Term(any_number(true)) : Term(cast(any_operand(), type)));
    }
    return cast(operation == SB_COPY ? *terms[0].value() : map(operation, terms), working_);
  }

  Draw draw_;
  Graph graph_;
  Shape domain_;
  Axes axes_;
  DType working_;
  Values values_;
  Values results_;
  Tensors inputs_;
};

}  // namespace samebits::graph
