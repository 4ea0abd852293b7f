// setp, and set with an integer result. Both write all ones for true.

#include "lanewise.hpp"

namespace standin::ptx {
namespace {

template <class T>
Meaning unordered(Opcode& opcode) {
  if (opcode.take("equ")) return lanewise([](T a, T b) { return !std::islessgreater(a, b); });
  if (opcode.take("neu")) return lanewise([](T a, T b) { return a != b; });
  if (opcode.take("ltu")) return lanewise([](T a, T b) { return !(a >= b); });
  if (opcode.take("leu")) return lanewise([](T a, T b) { return !(a > b); });
  if (opcode.take("gtu")) return lanewise([](T a, T b) { return !(a <= b); });
  if (opcode.take("geu")) return lanewise([](T a, T b) { return !(a < b); });
  if (opcode.take("num")) return lanewise([](T a, T b) { return !std::isunordered(a, b); });
  if (opcode.take("nan")) return lanewise([](T a, T b) { return std::isunordered(a, b); });
  return std::nullopt;
}

template <class T>
Meaning of_type(Opcode& opcode) {
  if (opcode.take("eq")) return lanewise([](T a, T b) { return a == b; });
  if (opcode.take("ne")) return lanewise([](T a, T b) { return a < b || a > b; });
  if (opcode.take("lt") || opcode.take("lo")) return lanewise([](T a, T b) { return a < b; });
  if (opcode.take("le") || opcode.take("ls")) return lanewise([](T a, T b) { return a <= b; });
  if (opcode.take("gt") || opcode.take("hi")) return lanewise([](T a, T b) { return a > b; });
  if (opcode.take("ge") || opcode.take("hs")) return lanewise([](T a, T b) { return a >= b; });
  if constexpr (std::is_floating_point_v<T>) return unordered<T>(opcode);
  return std::nullopt;
}

}  // namespace

Meaning comparison(Opcode& opcode) {
  if (opcode.name != "setp" && (opcode.name != "set" || opcode.type.kind == 'f'))
    return std::nullopt;
  return with_integer<float, double>(opcode.source_type,
                                     [&]<class T>(T) { return of_type<T>(opcode); });
}

}  // namespace standin::ptx
