// The cases of the sums.

#include "cases/family.hpp"
#include "ops/expansion/expansion.hpp"
#include "samebits/sum.hpp"

namespace samebits::cases {
namespace {

constexpr std::array kPatterns = {Pattern::normal,     Pattern::bits,      Pattern::halfway,
                                  Pattern::cancelling, Pattern::normal,    Pattern::numbers,
                                  Pattern::specials,   Pattern::tiny,      Pattern::classes,
                                  Pattern::halfway,    Pattern::cancelling};

/// The floating types come more often, as they have the most to get wrong.
constexpr std::array kTypes = {DType::float32,    DType::float64,   DType::float16, DType::int8,
                               DType::bfloat16,   DType::complex64, DType::uint64,  DType::float32,
                               DType::complex128, DType::int32,     DType::float64, DType::boolean,
                               DType::int64,      DType::uint8,     DType::float32, DType::int16,
                               DType::float64,    DType::uint16,    DType::uint32};

Input input_in_turn(const Shape& shape, std::size_t turn) {
  return {in_turn(kTypes, turn), shape, in_turn(kPatterns, turn),
          turn % 3 != 0 ? Layout::contiguous : in_turn(kLayouts, turn)};
}

/// Calls `add(work, turn)` several times for each piece of work, with a rising turn.
template <class Add>
void for_turns(const std::vector<Work>& work, int turns_each, const Add& add) {
  std::size_t turn = 0;
  for (const Work& item : work) {
    for (int i = 0; i < (item.size == Size::small ? turns_each : turns_each / 2); ++i)
      add(item, turn++);
  }
}

void add_reductions(std::vector<Case>& cases) {
  const std::vector<Work> work = {{{}, {}},
                                  {{3, 0}, axis(1)},
                                  {{70, 3}, axis(-1)},
                                  {{37, 16}, axis(1)},
                                  {{5, 131}, axis(1)},
                                  {{270, 19}, axis(0)},
                                  {{100, 3}, axis(0)},
                                  {{4, 5, 3, 18}, List{2, 0}},
                                  {{3, 7, 11}, {}},
                                  {{4500}, {}},
                                  {{2, 17001}, axis(1), Size::medium},
                                  {{140003}, {}, Size::medium},
                                  {{2100, 67}, axis(0), Size::medium}};
  constexpr std::array kOperations = {"sum", "mean", "var", "sum", "norm", "std", "sum"};
  for_turns(work, 20, [&](const Work& item, std::size_t turn) {
    Case made{in_turn(kOperations, turn),
              {input_in_turn(item.shape, turn)},
              {{"axis", item.axis}},
              item.size};
    if (made.operation == "std") made.arguments["correction"] = std::int64_t{1};
    if (turn % 8 == 5 && !is_complex(made.inputs[0].dtype)) {
      made.arguments["dtype"] = in_turn(
          std::array<std::string, 4>{"float64", "float16", "float32", "bfloat16"}, turn / 8);
    }
    cases.push_back(made);
  });
}

void add_others(std::vector<Case>& cases) {
  const std::vector<Work> work = {{{4, 1}, axis(1)},    {{40, 5}, axis(1)},
                                  {{3, 290}, axis(-1)}, {{45, 21}, axis(0)},
                                  {{1500}, axis(0)},    {{40001}, axis(0), Size::medium}};
  for_turns(work, 12, [&](const Work& item, std::size_t turn) {
    const Input x = input_in_turn(item.shape, turn);
    const Arguments along = {{"axis", item.axis}};
    cases.push_back({"cumsum", {x}, along, item.size});
    cases.push_back(
        {"vecdot",
         {x, {x.dtype, x.shape, in_turn(kPatterns, turn / 2), in_turn(kLayouts, turn / 4)}},
         along,
         item.size});

    const auto number =
        static_cast<int>((std::get<std::int64_t>(item.axis) + x.shape.size()) % x.shape.size());
    Input target = x;
    target.shape[number] = 12;
    const Input index{
        turn % 2 == 0 ? DType::int64 : DType::uint8, {x.shape[number]}, Pattern::classes};
    cases.push_back({"index_add", {target, index, x}, along, item.size});
  });
}

/// Long rows in slices of several turns, and indices that name few of many destinations, so that
/// some groups are far above the average.
void add_uneven(std::vector<Case>& cases) {
  const Arguments along = {{"axis", axis(0)}};
  cases.push_back({"cumsum", {{DType::float32, {8301}, Pattern::normal}}, along});
  cases.push_back(
      {"cumsum", {{DType::float32, {600, 33}, Pattern::cancelling}}, along, Size::medium});
  for (const auto& [type, pattern] :
       {std::pair(DType::float32, Pattern::halfway), std::pair(DType::float64, Pattern::cancelling),
        std::pair(DType::int16, Pattern::bits)}) {
    cases.push_back({"index_add",
                     {{type, {2600}, Pattern::specials},
                      {DType::int32, {2570}, Pattern::classes, Layout::reversed},
                      {type, {2570}, pattern}},
                     along,
                     type == DType::float32 ? Size::small : Size::medium});
  }
}

void add_expansions(std::vector<Case>& cases) {
  constexpr std::array kSpread = {Layout::contiguous, Layout::reversed, Layout::contiguous,
                                  Layout::sliced};
  const auto add = [&](DType type, std::int64_t count, Pattern pattern, Layout layout) {
    cases.push_back({"grow_expansions",
                     {{DType::float64, {2, count}, pattern}, {type, {count}, pattern, layout}}});
  };
  std::size_t turn = 0;
  for (const DType type : {DType::float32, DType::float64, DType::float16, DType::bfloat16}) {
    for (const Pattern pattern : {Pattern::normal, Pattern::specials, Pattern::bits})
      add(type, 301, pattern, in_turn(kSpread, turn++));
  }
}

void add_large(std::vector<Case>& cases) {
  constexpr std::int64_t kLong = 1 << 24;
  const Input vector{DType::float32, {kLong}, Pattern::normal};
  const auto add = [&](const char* operation, const std::vector<Input>& inputs,
                       const Argument& along) {
    cases.push_back({operation, inputs, {{"axis", along}}, Size::large});
  };
  add("sum", {vector}, {});
  add("sum", {{DType::float64, {kLong}, Pattern::normal}}, {});
  add("sum", {{DType::float32, {1 << 20, 16}, Pattern::normal}}, axis(-1));
  add("sum", {{DType::float32, {4096, 4096}, Pattern::normal}}, axis(0));
  add("sum", {{DType::float32, {kLong}, Pattern::cancelling}}, {});
  add("cumsum", {vector}, axis(-1));
  for (const char* operation : {"mean", "var", "norm"}) add(operation, {vector}, {});
  add("vecdot", {vector, vector}, axis(-1));
  add("index_add",
      {{DType::float32, {4096}, Pattern::normal},
       {DType::int64, {1 << 22}, Pattern::places},
       {DType::float32, {1 << 22}, Pattern::normal}},
      axis(0));
  add("index_add",
      {{DType::float32, {4096, 256}, Pattern::normal},
       {DType::int64, {1 << 15}, Pattern::places},
       {DType::float32, {1 << 15, 256}, Pattern::normal}},
      axis(0));
}

std::optional<DType> dtype_in(const Arguments& given) {
  return given.contains("dtype")
             ? std::optional(parse_dtype(argument<std::string>(given, "dtype", "")))
             : std::nullopt;
}

Runner sum_runner(Tensor (*operation)(const View&, const SumOptions&)) {
  return [operation](const Tensors& in, const Arguments& given, Device device) -> Tensors {
    return {
        operation(in[0], {.axis = any_axes(given), .dtype = dtype_in(given), .device = device})};
  };
}

Runner var_runner(Tensor (*operation)(const View&, const VarOptions&)) {
  return [operation](const Tensors& in, const Arguments& given, Device device) -> Tensors {
    const auto correction = static_cast<double>(argument<std::int64_t>(given, "correction", 0));
    return {operation(in[0], {.axis = any_axes(given),
                              .correction = correction,
                              .dtype = dtype_in(given),
                              .device = device})};
  };
}

Tensors run_vecdot(const Tensors& in, const Arguments& given, Device device) {
  return {vecdot(in[0], in[1], {.axis = *one_axis(given), .device = device})};
}

Tensors run_cumsum(const Tensors& in, const Arguments& given, Device device) {
  return {cumsum(in[0], {.axis = *one_axis(given), .device = device})};
}

Tensors run_index_add(const Tensors& in, const Arguments& given, Device device) {
  return {index_add(in[0], in[1], in[2], {.axis = *one_axis(given), .device = device})};
}

Tensors run_grow_expansions(const Tensors& in, const Arguments& /*given*/, Device device) {
  const Tensor pairs = to_device(in[0], in[0].device());
  return {pairs, grow_expansions(pairs, in[1], device)};
}

}  // namespace

Family sum_family() {
  Family family{.cases = {},
                .runners = {{"sum", sum_runner(sum)},
                            {"mean", sum_runner(mean)},
                            {"norm", sum_runner(norm)},
                            {"var", var_runner(var)},
                            {"std", var_runner(std)},
                            {"vecdot", run_vecdot},
                            {"cumsum", run_cumsum},
                            {"index_add", run_index_add},
                            {"grow_expansions", run_grow_expansions}}};
  add_reductions(family.cases);
  add_others(family.cases);
  add_uneven(family.cases);
  add_expansions(family.cases);
  add_large(family.cases);
  return family;
}

}  // namespace samebits::cases
