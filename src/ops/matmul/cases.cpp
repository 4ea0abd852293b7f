#include "cases/family.hpp"
#include "samebits/matmul.hpp"

namespace samebits::cases {
namespace {

constexpr std::array kFloats = {DType::float32, DType::float64, DType::float16, DType::bfloat16};

struct Product {
  Shape x, y;
  std::optional<Shape> bias = {};
  Size size = Size::small;
};

void add_products(std::vector<Case>& cases) {
  constexpr std::array kPatterns = {Pattern::normal, Pattern::tiny, Pattern::normal,
                                    Pattern::specials, Pattern::halfway};
  const std::vector<Product> products = {{{5, 3}, {3, 7}, Shape{7}},
                                         {{2, 1, 3, 2}, {2, 2, 4}},
                                         {{260}, {260, 3}},
                                         {{4, 0}, {0, 2}, Shape{4, 1}},
                                         {{13, 515}, {515, 35}, Shape{13, 35}, Size::medium},
                                         {{70, 300}, {300}, {}, Size::medium},
                                         {{3, 23, 40}, {40, 66}, Shape{66}, Size::medium}};
  std::size_t turn = 0;
  for (const Product& product : products) {
    for (const DType type : kFloats) {
      Case made{"matmul",
                {{type, product.x, in_turn(kPatterns, turn), in_turn(kLayouts, turn / 2)},
                 {type, product.y, Pattern::normal, in_turn(kLayouts, turn / 3)}},
                {},
                product.size};
      if (product.bias) made.inputs.push_back({type, *product.bias, Pattern::normal});
      cases.push_back(made);
      ++turn;
    }
  }
  // Devices take these in large tiles.
  for (const DType type : {DType::float32, DType::float16, DType::bfloat16}) {
    cases.push_back(
        {"matmul", {{type, {192, 3}, Pattern::normal}, {type, {3, 193}, Pattern::normal}}});
    cases.push_back({"matmul",
                     {{type, {192, 16}, Pattern::normal}, {type, {16, 200}, Pattern::normal}},
                     {},
                     Size::medium});
  }
  // Devices sum these chain by chain, and load the aligned factors in packets.
  for (const DType type : kFloats) {
    const std::int64_t columns = in_turn(std::array{8, 5}, turn++);
    cases.push_back({"matmul",
                     {{type, {2, 3, 520}, Pattern::normal},
                      {type, {520, columns}, Pattern::normal},
                      {type, {columns}, Pattern::normal}},
                     {},
                     size_of(type) == 2 ? Size::medium : Size::small});
  }
  for (const DType type : {DType::float32, DType::float64, DType::bfloat16}) {
    const Input square{type, {1024, 1024}, Pattern::normal};
    cases.push_back({"matmul", {square, square}, {}, Size::large});
  }
  // This has enough large tiles to fill a large GPU.
  cases.push_back({"matmul",
                   {{DType::float32, {1536, 520}, Pattern::normal},
                    {DType::float32, {520, 1536}, Pattern::normal}},
                   {},
                   Size::large});
}

Tensors run_matmul(const Tensors& in, const Arguments& /*given*/, Device device) {
  return {matmul(
      in[0], in[1],
      {.bias = in.size() > 2 ? std::optional<View>(in[2]) : std::nullopt, .device = device})};
}

}  // namespace

Family matmul_family() {
  Family family{.cases = {}, .runners = {{"matmul", run_matmul}}};
  add_products(family.cases);
  return family;
}

}  // namespace samebits::cases
