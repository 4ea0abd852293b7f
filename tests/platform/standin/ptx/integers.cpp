// Integer arithmetic.

#include <algorithm>

#include "lanewise.hpp"

namespace standin::ptx {
namespace {

template <class T>
u64 high_product(T a, T b) {
  using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
  if constexpr (kBits<T> == 64)
    return static_cast<u64>(Wide{a} * b >> 64);
  else
    return to_register(a) * to_register(b) >> kBits<T>;
}

/// A GPU does not trap, whatever the divisor.
template <class T>
u64 quotient(T a, T b) {
  if (b == 0) return kGarbage;
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? -to_register(a) : to_register(a / b);
}

template <class T, bool kSubtracts, bool kTakesCarry, bool kGivesCarry>
void add_with_carry(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    u64& carry = warp.registers[kCarry][lane];
    const unsigned __int128 a = static_cast<T>(warp.operand(instruction, 1)[lane]);
    unsigned __int128 b = static_cast<T>(warp.operand(instruction, 2)[lane]);
    if (kTakesCarry) b += carry & 1;
    const unsigned __int128 result = kSubtracts ? a - b : a + b;
    warp.operand(instruction, 0)[lane] = static_cast<u64>(result);
    if (kGivesCarry) carry = static_cast<u64>(result >> kBits<T>);
  });
}

template <bool kSubtracts>
Meaning carrying(Type type, bool takes, bool gives) {
  return with_type<u32, u64>({'u', type.bits}, [&]<class T>(T) {
    const Handler run = !takes  ? add_with_carry<T, kSubtracts, false, true>
                        : gives ? add_with_carry<T, kSubtracts, true, true>
                                : add_with_carry<T, kSubtracts, true, false>;
    return Instruction{.run = run, .operand_count = 3};
  });
}

/// The low bits of these do not depend on the width or the sign.
Meaning of_any_type(Opcode& opcode) {
  const std::string_view name = opcode.name;
  if (name == "add" || name == "sub" || name == "addc" || name == "subc") {
    const bool takes = name.ends_with('c');
    if (const bool gives = opcode.take("cc"); takes || gives)
      return (name.starts_with("sub") ? carrying<true> : carrying<false>)(opcode.type, takes,
                                                                          gives);
  }
  if (name == "add") return lanewise([](u64 a, u64 b) { return a + b; });
  if (name == "sub") return lanewise([](u64 a, u64 b) { return a - b; });
  if (name == "neg") return lanewise([](u64 a) { return -a; });
  if (name == "mul" && opcode.take("lo")) return lanewise([](u64 a, u64 b) { return a * b; });
  if (name == "mad" && opcode.take("lo"))
    return lanewise([](u64 a, u64 b, u64 c) { return a * b + c; });
  return std::nullopt;
}

template <class T>
Meaning of_type(Opcode& opcode) {
  const std::string_view name = opcode.name;
  if (name == "mul" && opcode.take("hi"))
    return lanewise([](T a, T b) { return high_product(a, b); });
  if (name == "mad" && opcode.take("hi"))
    return lanewise([](T a, T b, u64 c) { return high_product(a, b) + c; });
  if (name == "mul" && opcode.take("wide"))
    return lanewise([](T a, T b) { return to_register(a) * to_register(b); });
  if (name == "mad" && opcode.take("wide"))
    return lanewise([](T a, T b, u64 c) { return to_register(a) * to_register(b) + c; });
  if (name == "div") return lanewise([](T a, T b) { return quotient(a, b); });
  if (name == "rem") {
    return lanewise([](T a, T b) {
      return b == 0 ? kGarbage : to_register(a) - quotient(a, b) * to_register(b);
    });
  }
  if (name == "min") return lanewise([](T a, T b) { return std::min(a, b); });
  if (name == "max") return lanewise([](T a, T b) { return std::max(a, b); });
  if (name == "abs") return lanewise([](T a) { return a > 0 ? to_register(a) : -to_register(a); });
  return std::nullopt;
}

}  // namespace

Meaning integer_instruction(Opcode& opcode) {
  return with_integer(opcode.type, [&]<class T>(T) {
    const Meaning found = of_any_type(opcode);
    return found ? found : of_type<T>(opcode);
  });
}

}  // namespace standin::ptx
