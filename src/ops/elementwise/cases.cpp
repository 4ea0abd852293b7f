// The cases of the elementwise operations and the maths functions.

#include "cases/family.hpp"
#include "ops/elementwise/elementwise.hpp"

namespace samebits::cases {
namespace {

constexpr std::array kPatterns = {Pattern::specials, Pattern::normal, Pattern::bits, Pattern::tiny,
                                  Pattern::halfway};
constexpr std::array kFloatingTypes = {DType::float16, DType::bfloat16, DType::float32,
                                       DType::float64};

/// Long enough for a device to take 16 bytes at a time, and for a tail.
constexpr std::int64_t kPacked = 1031;

DType type_number(std::size_t number) { return static_cast<DType>(number % kDTypeCount); }

void add_arithmetic(std::vector<Case>& cases) {
  std::size_t turn = 0;
  for (int operation = 0; operation < SB_COPY; ++operation) {
    const Signature& signature = kSignatures.at(operation);
    for (int number = 0; number < kDTypeCount; ++number) {
      const DType type = type_number(number);
      if ((signature.kinds & kind_of(type)) == 0) continue;
      for (int repeat = 0; repeat < (type >= DType::float16 ? 3 : 1); ++repeat, ++turn) {
        const bool packed = operation == SB_MULTIPLY ? repeat == 0 : turn % 7 == 0;
        Case made{std::string(signature.name), {}};
        for (std::size_t i = 0; i < signature.inputs; ++i) {
          const Shape shape = packed                    ? Shape{kPacked}
                              : i == 1 && turn % 4 == 0 ? Shape{37}
                                                        : Shape{5, 37};
          made.inputs.push_back({type, shape,
                                 in_turn(kPatterns, repeat + (repeat == 2 ? i + turn : 0)),
                                 packed ? Layout::contiguous : in_turn(kLayouts, turn + 2 * i)});
        }
        cases.push_back(made);
      }
    }
  }
}

void add_conversions(std::vector<Case>& cases) {
  std::size_t turn = 0;
  for (int from = 0; from < kDTypeCount; ++from) {
    for (int to = 0; to < kDTypeCount; ++to) {
      const DType source = type_number(from);
      const DType target = type_number(to);
      if (is_complex(source) && !is_complex(target)) continue;
      if (source < DType::float16 && target < DType::float16 && (from + to) % 4 != 0) continue;
      cases.push_back({"astype",
                       {{source, {83}, in_turn(kPatterns, turn++ % 3)}},
                       {{"dtype", std::string(name_of(target))}}});
    }
  }
  for (const auto& [one, other] :
       {std::pair(DType::int8, DType::uint16), std::pair(DType::float16, DType::bfloat16),
        std::pair(DType::float64, DType::complex64), std::pair(DType::boolean, DType::float32)}) {
    cases.push_back({"multiply", {{one, {9, 1}, Pattern::bits}, {other, {21}, Pattern::normal}}});
  }
}

void add_maths(std::vector<Case>& cases) {
  for (int function = SB_EXP; function <= SB_RSQRT; ++function) {
    const std::string name(kSignatures.at(function).name);
    for (const DType type : kFloatingTypes) {
      for (const Pattern pattern : {Pattern::specials, Pattern::normal, Pattern::bits})
        cases.push_back({name, {{type, {3, 31}, pattern, in_turn(kLayouts, cases.size() % 4)}}});
      if (size_of(type) > 2) cases.push_back({name, {{type, {41}, Pattern::hard}}});
    }
    cases.push_back({name, {{DType::float32, {20011}, Pattern::bits}}, {}, Size::medium});
  }
}

void add_long(std::vector<Case>& cases) {
  constexpr std::int64_t kLong = 1 << 22;
  const Input tall{DType::float32, {301, 290}, Pattern::normal};
  cases.push_back({"add",
                   {tall, {DType::float16, tall.shape, Pattern::bits, Layout::transposed}},
                   {},
                   Size::medium});
  const auto add = [&](std::string_view operation, int inputs, const Input& input) {
    cases.push_back({std::string(operation), std::vector(inputs, input), {}, Size::large});
  };
  add("add", 2, {DType::float32, {kLong}, Pattern::normal});
  add("add", 2, {DType::float32, {10}, Pattern::normal});
  add("multiply", 2, {DType::complex64, {kLong}, Pattern::normal});
  add("divide", 2, {DType::complex64, {kLong}, Pattern::normal});
  add("exp", 1, {DType::float32, {kLong}, Pattern::masked});
  for (const DType type : {DType::float32, DType::float64}) {
    for (int function = SB_EXP; function <= SB_RSQRT; ++function) {
      const bool positive = function == SB_LOG || function == SB_LOG1P || function == SB_RSQRT;
      add(kSignatures.at(function).name, 1,
          {type, {kLong}, positive ? Pattern::positive : Pattern::normal});
    }
  }
}

Runner runner(int operation) {
  return [operation](const Tensors& in, const Arguments& given, Device device) -> Tensors {
    if (operation == SB_COPY)
      return {astype(in[0], parse_dtype(argument<std::string>(given, "dtype", "")), {device})};
    return {elementwise(operation, std::vector<Operand>(in.begin(), in.end()), {.device = device})};
  };
}

}  // namespace

Family elementwise_family() {
  Family family;
  for (int operation = 0; operation < std::ssize(kSignatures); ++operation)
    family.runners.emplace(kSignatures.at(operation).name, runner(operation));
  add_arithmetic(family.cases);
  add_conversions(family.cases);
  add_maths(family.cases);
  add_long(family.cases);
  return family;
}

}  // namespace samebits::cases
