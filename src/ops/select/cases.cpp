// The cases of the selections. Lists are walked in turn with different periods, so that a few
// hundred cases mix every operation, type, pattern and layout with every shape of work.

#include "cases/family.hpp"
#include "ops/select/names.hpp"

namespace samebits::cases {
namespace {

constexpr int kRealTypes = 13;
constexpr std::array kPatterns = {Pattern::normal, Pattern::specials, Pattern::numbers,
                                  Pattern::bits,   Pattern::classes,  Pattern::normal,
                                  Pattern::lowest};

void add_extremes(std::vector<Case>& cases) {
  const std::vector<Work> work = {{{}, {}},
                                  {{0, 5}, axis(1)},
                                  {{37, 3}, axis(-1)},
                                  {{9, 17}, axis(1)},
                                  {{5, 129}, axis(1)},
                                  {{3, 1025}, axis(1)},
                                  {{131, 67}, axis(0)},
                                  {{300, 5}, axis(0)},
                                  {{3, 20, 33}, axis(1)},
                                  {{7, 9, 11}, {}},
                                  {{9001}, {}},
                                  {{2, 4099}, axis(-1)},
                                  {{600011}, {}, Size::medium},
                                  {{4001, 70}, axis(0), Size::medium},
                                  {{3001, 65}, axis(1), Size::medium}};
  const std::vector<std::pair<std::string, Arguments>> calls = {{"argmax", {}},
                                                                {"argmin", {{"ties", "last"}}},
                                                                {"max", {}},
                                                                {"argmax_first_last", {}},
                                                                {"argmin", {{"keepdims", true}}},
                                                                {"min", {}},
                                                                {"argmax", {{"ties", "last"}}},
                                                                {"argmin_first_last", {}}};
  std::size_t turn = 0;
  for (const Work& item : work) {
    for (int type = 0; type < kRealTypes; ++type, ++turn) {
      auto [operation, arguments] = in_turn(calls, turn);
      arguments["axis"] = item.axis;
      const Layout layout = turn % 2 == 0 ? Layout::contiguous : in_turn(kLayouts, turn);
      cases.push_back({operation,
                       {{static_cast<DType>(type), item.shape, in_turn(kPatterns, turn), layout}},
                       arguments,
                       item.size});
    }
  }
  for (const Layout layout : kLayouts) {
    for (const DType dtype : {DType::float16, DType::bfloat16, DType::float32, DType::float64}) {
      cases.push_back({"argmax_first_last",
                       {{dtype, {6, 40}, Pattern::specials, layout}},
                       {{"axis", axis(1)}}});
      cases.push_back(
          {"max", {{dtype, {5, 4, 3, 18}, Pattern::specials, layout}}, {{"axis", List{2, 0}}}});
      cases.push_back(
          {"min", {{dtype, {2, 9, 70}, Pattern::specials, layout}}, {{"axis", List{0, -1}}}});
    }
  }
}

void add_modes(std::vector<Case>& cases) {
  const std::vector<Work> work = {{{}, axis(0)},
                                  {{0, 3}, axis(1)},
                                  {{300, 5}, axis(1)},
                                  {{20, 16}, axis(1)},
                                  {{3, 2, 100}, axis(-1)},
                                  {{65, 19}, axis(0)},
                                  {{4, 257}, axis(1)},
                                  {{2, 2048}, axis(1)},
                                  {{2049}, axis(0)},
                                  {{9, 11, 5}, {}},
                                  {{2, 7001}, axis(1), Size::medium},
                                  {{200, 300}, axis(1), Size::medium},
                                  {{140001}, axis(0), Size::medium}};
  const std::vector<Arguments> rules = {
      {}, {{"ties", "largest"}}, {{"index", "first"}}, {{"ties", "largest"}, {"index", "first"}}};
  std::size_t turn = 0;
  for (const Work& item : work) {
    for (int type = 0; type < kRealTypes; ++type, ++turn) {
      Arguments arguments = in_turn(rules, turn);
      arguments["axis"] = item.axis;
      arguments["return_counts"] = true;
      const Layout layout = turn % 3 != 0 ? Layout::contiguous : in_turn(kLayouts, turn);
      cases.push_back({"mode",
                       {{static_cast<DType>(type), item.shape, in_turn(kPatterns, turn), layout}},
                       arguments,
                       item.size});
    }
  }
}

void add_large(std::vector<Case>& cases) {
  const auto add = [&](const char* operation, const Input& input, const Argument& along) {
    cases.push_back({operation, {input}, {{"axis", along}}, Size::large});
  };
  add("mode", {DType::float32, {600, 100}, Pattern::normal}, axis(-1));
  add("mode", {DType::float16, {600, 100}, Pattern::normal}, axis(-1));
  add("mode", {DType::float32, {4096, 1024}, Pattern::normal}, axis(-1));
  add("mode", {DType::int64, {4096, 1024}, Pattern::classes}, axis(-1));
  add("mode", {DType::float32, {1 << 22}, Pattern::normal}, axis(-1));
  add("argmax", {DType::float32, {1 << 24}, Pattern::normal}, {});
  add("argmax", {DType::float32, {4096, 4096}, Pattern::normal}, axis(-1));
  add("argmax", {DType::float32, {4096, 4096}, Pattern::normal}, axis(0));
  add("argmax", {DType::bfloat16, {64, 131072}, Pattern::normal}, axis(-1));
  add("argmax", {DType::float32, {10}, Pattern::normal}, {});
}

Runner arg_runner(Tensor (*operation)(const View&, const ArgOptions&)) {
  return [operation](const Tensors& in, const Arguments& given, Device device) -> Tensors {
    return {operation(
        in[0], {one_axis(given), argument(given, "keepdims", false),
                parse_occurrence("ties", argument<std::string>(given, "ties", "first")), device})};
  };
}

Runner first_last_runner(FirstLast (*operation)(const View&, const FirstLastOptions&)) {
  return [operation](const Tensors& in, const Arguments& given, Device device) -> Tensors {
    const FirstLast ends =
        operation(in[0], {one_axis(given), argument(given, "keepdims", false), device});
    return {ends.first, ends.last};
  };
}

Runner extreme_runner(Tensor (*operation)(const View&, const ExtremeOptions&)) {
  return [operation](const Tensors& in, const Arguments& given, Device device) -> Tensors {
    return {operation(in[0], {any_axes(given), argument(given, "keepdims", false), device})};
  };
}

Tensors run_mode(const Tensors& in, const Arguments& given, Device device) {
  const Mode result = mode(
      in[0], {one_axis(given), argument(given, "keepdims", false),
              parse_mode_ties(argument<std::string>(given, "ties", "smallest")),
              parse_occurrence("index", argument<std::string>(given, "index", "last")), device});
  if (argument(given, "return_counts", false))
    return {result.values, result.indices, result.counts};
  return {result.values, result.indices};
}

}  // namespace

Family select_family() {
  Family family{.cases = {},
                .runners = {{"argmax", arg_runner(argmax)},
                            {"argmin", arg_runner(argmin)},
                            {"argmax_first_last", first_last_runner(argmax_first_last)},
                            {"argmin_first_last", first_last_runner(argmin_first_last)},
                            {"max", extreme_runner(max)},
                            {"min", extreme_runner(min)},
                            {"mode", run_mode}}};
  add_extremes(family.cases);
  add_modes(family.cases);
  add_large(family.cases);
  return family;
}

}  // namespace samebits::cases
