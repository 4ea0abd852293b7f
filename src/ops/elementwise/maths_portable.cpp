#include "ops/elementwise/maths_loops.hpp"

namespace samebits {
namespace {

/// Every result of a function on a 16-bit type, worked out on first use.
template <int kFunction, DType kType>
const std::uint16_t* results() {
  static const std::uint16_t* const table = [] {
    constexpr std::uint64_t kCount = 1 << 16;
    auto* all = new std::uint16_t[kCount];
    for (std::uint64_t x = 0; x < kCount; ++x) all[x] = operate(kFunction, kType, {x, 0}).re;
    return all;
  }();
  return table;
}

template <int kFunction, DType kType>
void look_up(Run run) {
  const std::uint16_t* table = results<kFunction, kType>();
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < run.count; ++i)
    store_as(run.out, i, table[load_as<std::uint16_t>(run.x, i)]);
}

}  // namespace

RunLoop tabulated_loop(int function, DType type) {
  return visit_primitive<Group::maths>(function, [type]<int kFunction>() -> RunLoop {
    if constexpr (is_tabulated(kFunction, DType::float16)) {
      return type == DType::float16 ? look_up<kFunction, DType::float16>
                                    : look_up<kFunction, DType::bfloat16>;
    } else {
      return nullptr;
    }
  });
}

template <>
RunLoop maths_loop<Isa::portable>(int function, DType type) {
  return loops::maths(function, type,
                      []<int kFunction, class T>() { return loops::kPlainLoop<kFunction, T>; });
}

}  // namespace samebits
