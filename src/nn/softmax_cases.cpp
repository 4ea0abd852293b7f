#include "cases/family.hpp"
#include "samebits/softmax.hpp"

namespace samebits::cases {
namespace {

void add_softmaxes(std::vector<Case>& cases) {
  constexpr std::array kTypes = {DType::float32, DType::float64, DType::float16, DType::bfloat16};
  constexpr std::array kPatterns = {Pattern::normal, Pattern::masked, Pattern::specials};
  const std::vector<Work> work = {
      {{5, 9}, axis(-1)}, {{33, 4}, axis(0)}, {{70, 300}, axis(1), Size::medium}};
  std::size_t turn = 0;
  for (const char* operation : {"softmax", "log_softmax"}) {
    for (const Work& item : work) {
      for (int i = 0; i < 2; ++i, ++turn) {
        const Input x{in_turn(kTypes, turn), item.shape, in_turn(kPatterns, turn),
                      in_turn(kLayouts, turn)};
        cases.push_back({operation, {x}, {{"axis", item.axis}}, item.size});
      }
    }
    cases.push_back({operation,
                     {{DType::float32, {4096, 4096}, Pattern::normal}},
                     {{"axis", axis(-1)}},
                     Size::large});
  }
}

Runner softmax_runner(Tensor (*operation)(const View&, const SoftmaxOptions&)) {
  return [operation](const Tensors& in, const Arguments& given, Device device) -> Tensors {
    return {operation(in[0], {.axis = one_axis(given).value_or(-1), .device = device})};
  };
}

}  // namespace

Family softmax_family() {
  Family family{.cases = {},
                .runners = {{"softmax", softmax_runner(softmax)},
                            {"log_softmax", softmax_runner(log_softmax)}}};
  add_softmaxes(family.cases);
  return family;
}

}  // namespace samebits::cases
