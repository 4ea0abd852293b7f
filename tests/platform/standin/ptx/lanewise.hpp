#pragma once

// Makes an instruction of a function on one lane's values.

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "instructions.hpp"
#include "warp.hpp"

namespace standin::ptx {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

template <class T>
constexpr unsigned kBits = 8 * sizeof(T);

template <class T>
T from_register(u64 bits) {
  if constexpr (std::is_same_v<T, bool>)
    return (bits & 1) != 0;
  else if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<float>(static_cast<u32>(bits));
  else if constexpr (std::is_same_v<T, double>)
    return std::bit_cast<double>(bits);
  else
    return static_cast<T>(bits);
}

/// Integers are extended by their sign. A GPU's float32 arithmetic gives just one NaN.
template <class T>
u64 to_register(T value) {
  if constexpr (std::is_same_v<T, bool>)
    return -static_cast<u64>(value);
  else if constexpr (std::is_same_v<T, float>)
    return std::isnan(value) ? 0x7fffffff : std::bit_cast<u32>(value);
  else if constexpr (std::is_same_v<T, double>)
    return std::bit_cast<u64>(value);
  else
    return static_cast<u64>(value);
}

template <class Function, class... Inputs>
void run_lanewise(Warp& warp, const Instruction& instruction, Lanes lanes) {
  [&]<std::size_t... kPlaces>(std::index_sequence<kPlaces...>) {
    Row& result = warp.operand(instruction, 0);
    const std::array<const Row*, sizeof...(Inputs)> inputs = {
        &warp.operand(instruction, kPlaces + 1)...};
    const auto compute = [&](unsigned lane) {
      return to_register(Function()(from_register<Inputs>((*inputs[kPlaces])[lane])...));
    };
    if (lanes == kAllLanes) {
      // The result may be an input too, which would keep the compiler from using vectors.
      Row whole;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) whole[lane] = compute(lane);
      result = whole;
    } else {
      for_each_lane(lanes, [&](unsigned lane) { result[lane] = compute(lane); });
    }
  }
  (std::index_sequence_for<Inputs...>());
}

/// The lambda's parameters give the types of the operands after the first, which takes its result.
template <class Function>
Instruction lanewise(Function /*function*/) {
  return []<class Result, class... Inputs>(Result (Function::*)(Inputs...) const) {
    return Instruction{.run = run_lanewise<Function, Inputs...>,
                       .operand_count = sizeof...(Inputs) + 1};
  }(&Function::operator());
}

/// Calls `choose` with a value of whichever of the candidates is `type`. Untyped bits are unsigned.
template <class... Candidates, class Choose>
Meaning with_type(Type type, Choose choose) {
  const char kind = type.kind == 'b' ? 'u' : type.kind;
  Meaning chosen;
  const auto consider = [&]<class T>(T value) {
    const char own = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 's' : 'u';
    if (kind == own && type.bits == kBits<T>) chosen = choose(value);
  };
  (consider(Candidates()), ...);
  return chosen;
}

template <class... Others, class Choose>
Meaning with_integer(Type type, Choose choose) {
  return with_type<std::int16_t, std::uint16_t, std::int32_t, u32, std::int64_t, u64, Others...>(
      type, choose);
}

/// Calls `choose` with the operation that an atomic or a reduction names. None depends on order.
template <class T, class Choose>
Meaning with_combiner(Opcode& opcode, Choose choose) {
  if (opcode.take("add"))
    return choose([](T a, T b) { return static_cast<T>(to_register(a) + to_register(b)); });
  if (opcode.take("min")) return choose([](T a, T b) { return std::min(a, b); });
  if (opcode.take("max")) return choose([](T a, T b) { return std::max(a, b); });
  if (opcode.take("and")) return choose([](T a, T b) { return a & b; });
  if (opcode.take("or")) return choose([](T a, T b) { return a | b; });
  if (opcode.take("xor")) return choose([](T a, T b) { return a ^ b; });
  return std::nullopt;
}

}  // namespace standin::ptx
