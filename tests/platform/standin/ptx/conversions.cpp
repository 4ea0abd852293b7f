// cvt among the integers, float32 and float64.

#include <limits>

#include "lanewise.hpp"

namespace standin::ptx {
namespace {

/// A GPU clamps to the range, where x86 would give one value for all that lies outside it.
template <class To, class From>
To saturated(From whole) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(whole))
    return kBits<From> == 64 || kBits<To> == 64 ? static_cast<To>(u64{1} << (kBits<To> - 1)) : 0;
  if (whole <= static_cast<From>(Limits::min())) return Limits::min();
  return whole >= std::ldexp(From{1}, Limits::digits) ? Limits::max() : static_cast<To>(whole);
}

template <class To, class From>
Meaning between(Opcode& opcode) {
  if constexpr (std::is_floating_point_v<From> &&
                (std::is_integral_v<To> || std::is_same_v<To, From>)) {
    Instruction rounding = lanewise([](From a) {
      if constexpr (std::is_integral_v<To>)
        return saturated<To>(std::nearbyint(a));
      else
        return std::nearbyint(a);
    });
    return take_rounding(opcode, rounding, "i") ? Meaning(rounding) : std::nullopt;
  } else {
    Instruction cast = lanewise([](From a) { return static_cast<To>(a); });
    if (std::is_floating_point_v<To>) take_rounding(opcode, cast);
    return cast;
  }
}

template <class Choose>
Meaning with_number(Type type, Choose choose) {
  return with_integer<std::int8_t, std::uint8_t, float, double>(type, choose);
}

}  // namespace

Meaning conversion(Opcode& opcode) {
  if (opcode.name != "cvt") return std::nullopt;
  return with_number(opcode.type, [&]<class To>(To) {
    return with_number(opcode.source_type,
                       [&]<class From>(From) { return between<To, From>(opcode); });
  });
}

}  // namespace standin::ptx
