// The floating-point arithmetic whose results IEEE 754 fixes. Approximations are left unknown.

#include "lanewise.hpp"

namespace standin::ptx {
namespace {

template <class T>
Meaning rounding_arithmetic(std::string_view name) {
  if (name == "add") return lanewise([](T a, T b) { return a + b; });
  if (name == "sub") return lanewise([](T a, T b) { return a - b; });
  if (name == "mul") return lanewise([](T a, T b) { return a * b; });
  if (name == "div") return lanewise([](T a, T b) { return a / b; });
  if (name == "fma") return lanewise([](T a, T b, T c) { return std::fma(a, b, c); });
  if (name == "rcp") return lanewise([](T a) { return 1 / a; });
  if (name == "sqrt") return lanewise([](T a) { return std::sqrt(a); });
  return std::nullopt;
}

template <class T>
Meaning of_type(Opcode& opcode) {
  // These two are arithmetic on a GPU, so neither changes the sign of a NaN.
  if (opcode.name == "neg") return lanewise([](T a) { return std::isnan(a) ? a + a : -a; });
  if (opcode.name == "abs")
    return lanewise([](T a) { return std::isnan(a) ? a + a : std::abs(a); });
  if (opcode.name == "copysign") {
    static constexpr u64 kSign = u64{1} << (kBits<T> - 1);
    return lanewise([](u64 sign, u64 size) { return (sign & kSign) | (size & ~kSign); });
  }
  Meaning found = rounding_arithmetic<T>(opcode.name);
  if (found) take_rounding(opcode, *found);
  return found;
}

}  // namespace

bool take_rounding(Opcode& opcode, Instruction& instruction, const std::string& suffix) {
  if (opcode.take("rn" + suffix)) return true;
  for (const auto& [name, mode] :
       {std::pair{"rz", FE_TOWARDZERO}, {"rm", FE_DOWNWARD}, {"rp", FE_UPWARD}}) {
    if (!opcode.take(name + suffix)) continue;
    instruction.flow = Flow::rounded;
    instruction.rounding = mode;
    return true;
  }
  return false;
}

Meaning float_instruction(Opcode& opcode) {
  return with_type<float, double>(opcode.type, [&]<class T>(T) { return of_type<T>(opcode); });
}

}  // namespace standin::ptx
