#pragma once

#include <array>
#include <functional>

#include "cases/cases.hpp"

namespace samebits::cases {

using Tensors = std::vector<Tensor>;
using List = std::vector<std::int64_t>;
using Runner =
    std::function<std::vector<Tensor>(const std::vector<Tensor>&, const Arguments&, Device)>;

/// What a family of operations adds to the list: its cases, and how to call each operation.
struct Family {
  std::vector<Case> cases;
  std::map<std::string, Runner> runners;
};

Family select_family();
Family sort_family();
Family sum_family();
Family elementwise_family();
Family fft_family();
Family matmul_family();
Family softmax_family();
Family random_family();
/// Has a runner for every row of the table of layers. A case's arguments fill the parameters that
/// they name, and its inputs fill the others in order, so `{"weight", kNone}` skips an array.
/// With the argument `calls`, that many calls in one graph each take their share of the inputs.
Family layer_family();

/// A shape, and the axis to work along.
struct Work {
  Shape shape;
  Argument axis;
  Size size = Size::small;
};

inline constexpr std::monostate kNone{};

inline Argument axis(std::int64_t number) { return number; }

inline constexpr std::array kLayouts = {Layout::contiguous, Layout::transposed, Layout::reversed,
                                        Layout::sliced, Layout::broadcast};

inline Case as_if_large(Case small) {
  small.as_if_large = true;
  return small;
}

/// The entry after the last is the first again.
template <class Items>
auto in_turn(const Items& items, std::size_t turn) {
  return items[turn % items.size()];
}

template <class T>
T argument(const Arguments& arguments, const std::string& name, const T& otherwise) {
  return arguments.contains(name) ? std::get<T>(arguments.at(name)) : otherwise;
}

/// Empty where the case gives none or None.
std::optional<std::int64_t> one_axis(const Arguments& arguments);
Axes any_axes(const Arguments& arguments);

}  // namespace samebits::cases
