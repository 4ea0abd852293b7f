#include "cases/family.hpp"
#include "samebits/random.hpp"

namespace samebits::cases {
namespace {

constexpr std::array kFloats = {DType::float32, DType::float64, DType::float16, DType::bfloat16};

void add_draws(std::vector<Case>& cases) {
  const Input key{DType::uint64, {2}, Pattern::bits};
  cases.push_back({"random_bits", {key}, {{"size", List{1031}}}});
  for (const char* operation : {"random_uniform", "random_normal"}) {
    for (const DType type : kFloats)
      cases.push_back(
          {operation, {key}, {{"size", List{7, 15}}, {"dtype", std::string(name_of(type))}}});
    cases.push_back({operation, {key}, {{"size", List{1 << 22}}}, Size::large});
  }
}

Shape size_in(const Arguments& given) {
  const auto& size = std::get<List>(given.at("size"));
  return {size.begin(), size.end()};
}

Runner draw_runner(Tensor (*operation)(const View&, const Shape&, const RandomOptions&)) {
  return [operation](const Tensors& in, const Arguments& given, Device device) -> Tensors {
    const DType type = parse_dtype(argument<std::string>(given, "dtype", "float32"));
    return {operation(in[0], size_in(given), {type, device})};
  };
}

Tensors run_random_bits(const Tensors& in, const Arguments& given, Device device) {
  return {random_bits(in[0], size_in(given), {device})};
}

}  // namespace

Family random_family() {
  Family family{.cases = {},
                .runners = {{"random_bits", run_random_bits},
                            {"random_uniform", draw_runner(random_uniform)},
                            {"random_normal", draw_runner(random_normal)}}};
  add_draws(family.cases);
  return family;
}

}  // namespace samebits::cases
