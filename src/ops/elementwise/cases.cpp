// The cases of the elementwise operations and the maths functions.

#include "cases/family.hpp"
#include "core/visit.hpp"
#include "ops/elementwise/elementwise.hpp"

namespace samebits::cases {
namespace {

constexpr std::array kPatterns = {Pattern::specials, Pattern::normal, Pattern::bits, Pattern::tiny,
                                  Pattern::halfway};
constexpr std::array kFloatingTypes = {DType::float16, DType::bfloat16, DType::float32,
                                       DType::float64};

/// Long enough for many vectors, and for a tail.
constexpr std::int64_t kPacked = 1031;

DType type_number(std::size_t number) { return static_cast<DType>(number); }

void add_arithmetic(std::vector<Case>& cases) {
  std::size_t turn = 0;
  for (const Primitive& row : primitives_in(Group::arithmetic)) {
    for (int number = 0; number < kArithmeticTypeCount; ++number) {
      const DType type = type_number(number);
      if (!row.takes(type)) continue;
      for (int repeat = 0; repeat < (type >= DType::float16 ? 3 : 1); ++repeat, ++turn) {
        const bool packed = row.operation == SB_MULTIPLY ? repeat == 0 : turn % 7 == 0;
        Case made{std::string(row.name), {}};
        for (std::size_t i = 0; i < row.inputs; ++i) {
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
  for (int from = 0; from < kArithmeticTypeCount; ++from) {
    for (int to = 0; to < kArithmeticTypeCount; ++to) {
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

/// Every code of each storage type is read, and each is written from every real type.
void add_storage_casts(std::vector<Case>& cases) {
  const auto add = [&](const Input& input, DType target) {
    cases.push_back({"astype", {input}, {{"dtype", std::string(name_of(target))}}});
  };
  std::size_t turn = 0;
  for (int number = kArithmeticTypeCount; number < kDTypeCount; ++number) {
    const DType storage = type_number(number);
    for (int other = 0; other < kDTypeCount; ++other) {
      const DType type = type_number(other);
      if (type == DType::float32 || (number + other) % 4 == 0)
        add({storage, {4, 64}, Pattern::rising, in_turn(kLayouts, turn++ % 4)}, type);
      if (is_real_floating(type)) {
        add({type, {83}, Pattern::specials}, storage);
        add({type, {7, 37}, Pattern::normal, in_turn(kLayouts, turn++)}, storage);
      } else if (type < DType::float16 && (number + other) % 3 == 0) {
        add({type, {259}, in_turn(std::array{Pattern::rising, Pattern::bits}, turn++)}, storage);
      }
    }
    add({DType::float32, {kPacked}, Pattern::bits}, storage);
  }
}

void add_piecewise(std::vector<Case>& cases) {
  // Specials and classes are full of ties, which is where comparisons and roundings differ.
  constexpr std::array kTied = {Pattern::specials, Pattern::classes, Pattern::normal,
                                Pattern::bits};
  std::size_t turn = 0;
  for (const Primitive& row : primitives_in(Group::piecewise)) {
    for (int number = 0; number < kArithmeticTypeCount; ++number) {
      const DType type = type_number(number);
      if (!row.takes(type)) continue;
      for (int repeat = 0; repeat < (is_real_floating(type) ? 4 : 1); ++repeat, ++turn) {
        Case made{std::string(row.name), {}};
        for (std::size_t i = 0; i < row.inputs; ++i)
          made.inputs.push_back({type, {5, 37}, kTied.at(repeat), in_turn(kLayouts, turn + 2 * i)});
        cases.push_back(made);
      }
    }
  }
}

void add_maths(std::vector<Case>& cases) {
  for (const Primitive& row : primitives_in(Group::maths)) {
    const auto add = [&](const Input& input, Size size = Size::small) {
      cases.push_back({std::string(row.name), std::vector(row.inputs, input), {}, size});
    };
    for (const DType type : kFloatingTypes) {
      for (const Pattern pattern : {Pattern::specials, Pattern::normal, Pattern::bits})
        add({type, {3, 31}, pattern, in_turn(kLayouts, cases.size() % 4)});
      if (!hard_inputs(row.name, type).empty()) add({type, {41}, Pattern::hard});
    }
    add({DType::float32, {20011}, Pattern::bits}, Size::medium);
  }
}

/// Each is a kernel of its own, so they differ in as many ways as they can.
void add_packets(std::vector<Case>& cases) {
  const auto add = [&](const char* operation, const std::vector<Input>& inputs,
                       const char* type = nullptr) {
    cases.push_back(as_if_large({operation, inputs}));
    if (type != nullptr) cases.back().arguments["dtype"] = type;
  };
  const Input flat{DType::float32, {1035}, Pattern::specials};
  add("add", {flat, {DType::float32, {1035}, Pattern::bits}});
  add("multiply", {{DType::bfloat16, {3, 5, 24}, Pattern::specials},
                   {DType::bfloat16, {3, 1, 24}, Pattern::normal}});
  add("fma", {{DType::float16, {7, 12}, Pattern::halfway},
              {DType::float32, {7, 1}, Pattern::normal},
              {DType::bfloat16, {7, 12}, Pattern::bits, Layout::transposed}});
  add("subtract", {{DType::float64, {9, 7}, Pattern::specials, Layout::reversed},
                   {DType::float64, {7}, Pattern::specials}});
  add("maximum", {{DType::int8, {301}, Pattern::bits},
                  {DType::int8, {301}, Pattern::specials, Layout::sliced}});
  add("divide",
      {{DType::complex64, {67}, Pattern::normal}, {DType::complex64, {}, Pattern::normal}});
  add("where", {{DType::boolean, {5, 36}, Pattern::bits},
                {DType::float32, {5, 36}, Pattern::specials},
                {DType::float32, {36}, Pattern::specials}});
  add("astype", {flat}, "bfloat16");
  add("astype", {{DType::float16, {133}, Pattern::specials}}, "float8_e4m3fn");
  add("exp", {{DType::float32, {43}, Pattern::hard}});
  add("exp", {{DType::float32, {131}, Pattern::specials}});
  add("sin", {{DType::float64, {67}, Pattern::bits}});
  add("sin", {{DType::float64, {67}, Pattern::specials}});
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
    for (const Primitive& row : primitives_in(Group::maths)) {
      // These are in the order of the domains.
      constexpr std::array kWithin = {Pattern::normal, Pattern::positive, Pattern::unit,
                                      Pattern::above_one};
      add(row.name, static_cast<int>(row.inputs),
          {type, {kLong}, kWithin.at(static_cast<std::size_t>(row.domain))});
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
  for (const Primitive& row : kPrimitives) family.runners.emplace(row.name, runner(row.operation));
  add_arithmetic(family.cases);
  add_conversions(family.cases);
  add_maths(family.cases);
  add_storage_casts(family.cases);
  add_piecewise(family.cases);
  add_packets(family.cases);
  add_long(family.cases);
  return family;
}

}  // namespace samebits::cases
