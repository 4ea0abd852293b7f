// The cases of the sorts, mixed in turn as those of the selections are.

#include "cases/family.hpp"
#include "samebits/sort.hpp"

namespace samebits::cases {
namespace {

struct SortWork {
  Work work;
  std::int64_t k;
};

void add_sorts(std::vector<Case>& cases) {
  constexpr int kRealTypes = 13;
  constexpr std::array kPatterns = {Pattern::normal, Pattern::specials, Pattern::bits,
                                    Pattern::numbers, Pattern::classes};
  const std::vector<SortWork> items = {{{{}, axis(0)}, 1},
                                       {{{0, 3}, axis(1)}, 2},
                                       {{{70, 5}, axis(1)}, 2},
                                       {{{33, 19}, axis(0)}, 33},
                                       {{{2, 257, 3}, axis(1)}, 9},
                                       {{{9, 2048}, axis(1), Size::medium}, 1500},
                                       {{{2, 7001}, axis(-1), Size::medium}, 50},
                                       {{{4500, 9}, axis(0), Size::medium}, 2100},
                                       {{{140001}, axis(0), Size::medium}, 3000}};
  const auto calls = [](std::int64_t k) -> std::vector<std::pair<std::string, Arguments>> {
    return {{"sort", {}},
            {"argsort", {{"descending", true}}},
            {"topk", {{"k", k}}},
            {"cummax", {}},
            {"kthvalue", {{"k", k}}},
            {"sort", {{"descending", true}}},
            {"median_low", {}},
            {"argsort", {}},
            {"cummin", {}},
            {"topk", {{"k", k}, {"largest", false}}},
            {"median_low", {{"keepdims", true}}}};
  };
  std::size_t turn = 0;
  for (const auto& [item, k] : items) {
    for (int type = 0; type < kRealTypes; ++type, ++turn) {
      auto [operation, arguments] = in_turn(calls(k), turn);
      arguments["axis"] = item.axis;
      const Layout layout = turn % 3 != 0 ? Layout::contiguous : in_turn(kLayouts, turn / 2);
      cases.push_back({operation,
                       {{static_cast<DType>(type), item.shape, in_turn(kPatterns, turn), layout}},
                       arguments,
                       item.size});
    }
  }
  // Just past a tile, so that the race detector sees every kernel.
  for (const DType dtype : {DType::bfloat16, DType::float64}) {
    const Input row{dtype, {2100}, Pattern::specials};
    cases.push_back({"argsort", {row}});
    cases.push_back({"topk", {row}, {{"k", std::int64_t{40}}}});
    cases.push_back(
        {"median_low", {{dtype, {30, 70}, Pattern::specials, Layout::transposed}}, {{"axis", {}}}});
  }
  // These go by radix. The first has two slices, of which one has two tiles.
  cases.push_back(as_if_large({"argsort", {{DType::float16, {4133}, Pattern::bits}}}));
  cases.push_back(as_if_large({"argsort",
                               {{DType::float64, {2, 2051}, Pattern::specials}},
                               {{"descending", true}},
                               Size::medium}));
  cases.push_back(as_if_large({"argsort", {{DType::int64, {2051}, Pattern::bits}}}));
  cases.push_back(
      as_if_large({"mode", {{DType::int8, {2, 2051}, Pattern::bits}}, {{"axis", axis(1)}}}));
  cases.push_back({"cummin", {{DType::float32, {8200}, Pattern::normal}}});
  cases.push_back({"topk",
                   {{DType::bfloat16, {140001}, Pattern::normal}},
                   {{"k", std::int64_t{50}}},
                   Size::medium});
}

void add_large_sorts(std::vector<Case>& cases) {
  for (const Pattern pattern :
       {Pattern::normal, Pattern::rising, Pattern::falling, Pattern::lowest, Pattern::classes}) {
    const Input rows{DType::float32, {256, 32768}, pattern};
    cases.push_back({"argsort", {rows}, {}, Size::large});
    cases.push_back({"topk", {rows}, {{"k", std::int64_t{50}}}, Size::large});
  }
  for (const char* operation : {"sort", "median_low", "cummax"})
    cases.push_back(
        {operation, {{DType::float32, {256, 32768}, Pattern::normal}}, {}, Size::large});
  cases.push_back({"argsort", {{DType::float32, {1 << 22}, Pattern::normal}}, {}, Size::large});
}

Tensors both(const Selected& selected) { return {selected.values, selected.indices}; }

std::int64_t axis_or_last(const Arguments& given) {
  return argument<std::int64_t>(given, "axis", -1);
}

RankOptions rank_options(const Arguments& given, Device device) {
  return {given.contains("axis") ? one_axis(given) : -1, argument(given, "keepdims", false),
          device};
}

Runner sort_runner(Tensor (*operation)(const View&, const SortOptions&)) {
  return [operation](const Tensors& in, const Arguments& given, Device device) -> Tensors {
    return {operation(in[0], {axis_or_last(given), argument(given, "descending", false), device})};
  };
}

Runner running_runner(Selected (*operation)(const View&, const RunningOptions&)) {
  return [operation](const Tensors& in, const Arguments& given, Device device) {
    return both(operation(in[0], {axis_or_last(given), device}));
  };
}

Tensors run_topk(const Tensors& in, const Arguments& given, Device device) {
  return both(topk(in[0], std::get<std::int64_t>(given.at("k")),
                   {axis_or_last(given), argument(given, "largest", true), device}));
}

Tensors run_kthvalue(const Tensors& in, const Arguments& given, Device device) {
  return both(kthvalue(in[0], std::get<std::int64_t>(given.at("k")), rank_options(given, device)));
}

Tensors run_median_low(const Tensors& in, const Arguments& given, Device device) {
  return both(median_low(in[0], rank_options(given, device)));
}

}  // namespace

Family sort_family() {
  Family family{.cases = {},
                .runners = {{"sort", sort_runner(sort)},
                            {"argsort", sort_runner(argsort)},
                            {"topk", run_topk},
                            {"kthvalue", run_kthvalue},
                            {"median_low", run_median_low},
                            {"cummax", running_runner(cummax)},
                            {"cummin", running_runner(cummin)}}};
  add_sorts(family.cases);
  add_large_sorts(family.cases);
  return family;
}

}  // namespace samebits::cases
