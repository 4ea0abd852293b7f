// Moves, logic, shifts and bit fields.

#include <algorithm>

#include "lanewise.hpp"

namespace standin::ptx {
namespace {

constexpr u64 low_bits(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

/// Shifts by the width or more are clamped, where x86 would take the count modulo the width.
constexpr u64 shifted_left(u64 a, u32 count) { return count >= 64 ? 0 : a << count; }

template <class T>
u64 shifted_right(T a, u32 count) {
  if constexpr (std::is_signed_v<T>)
    return std::int64_t{a} >> std::min<u64>(count, 63);
  else
    return count >= 64 ? 0 : u64{a} >> count;
}

template <class T>
u64 extracted(T a, std::uint8_t start, std::uint8_t length) {
  if (length == 0) return 0;
  const u64 field = shifted_right(a, start) & low_bits(length);
  const bool negative = std::is_signed_v<T> && (shifted_right(a, start + length - 1) & 1) != 0;
  return negative ? field | ~low_bits(length) : field;
}

u64 inserted(u64 field, u64 into, std::uint8_t start, std::uint8_t length) {
  const u64 place = shifted_left(low_bits(length), start);
  return (into & ~place) | (shifted_left(field, start) & place);
}

/// The highest bit that differs from the sign, or -1.
template <class T>
int highest_bit(T a) {
  const bool negative = std::is_signed_v<T> && (to_register(a) >> 63) != 0;
  return 63 - std::countl_zero(negative ? ~to_register(a) : to_register(a));
}

template <class T>
u64 reversed(T a) {
  u64 result = 0;
  for (unsigned bit = 0; bit < kBits<T>; ++bit) result = result << 1 | (to_register(a) >> bit & 1);
  return result;
}

constexpr u64 joined(u32 low, u32 high) { return u64{high} << 32 | low; }

/// Each digit picks one of eight bytes, and its top bit asks for that byte's sign instead.
u64 permuted(u32 a, u32 b, u32 digits) {
  u64 result = 0;
  for (unsigned place = 0; place < 4; ++place, digits >>= 4) {
    const auto byte = static_cast<std::int8_t>(joined(a, b) >> 8 * (digits & 7));
    result |= u64{static_cast<std::uint8_t>((digits & 8) != 0 ? byte >> 7 : byte)} << 8 * place;
  }
  return result;
}

u64 looked_up(u64 a, u64 b, u64 c, u32 table) {
  u64 result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if ((table >> row & 1) != 0)
      result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

template <bool kClamps>
Meaning funnel_shift(Opcode& opcode) {
  static constexpr auto limited = [](u32 count) {
    return kClamps ? std::min(count, 32U) : count % 32;
  };
  if (opcode.take("l"))
    return lanewise([](u32 a, u32 b, u32 count) { return joined(a, b) << limited(count) >> 32; });
  if (opcode.take("r"))
    return lanewise([](u32 a, u32 b, u32 count) { return joined(a, b) >> limited(count); });
  return std::nullopt;
}

template <class Part>
void unpack(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const unsigned parts = instruction.operand_count - 1;
  for_each_lane(lanes, [&](unsigned lane) {
    const u64 whole = warp.operand(instruction, parts)[lane];
    for (unsigned part = 0; part < parts; ++part)
      warp.operand(instruction, part)[lane] = whole >> part * kBits<Part>;
  });
}

/// A move between a register and a vector of its parts.
Meaning vector_move(const Opcode& opcode, const Statement& statement) {
  const auto parts = static_cast<std::uint8_t>(statement.operands.size() - 1);
  const Type part = {'u', opcode.type.bits / parts};
  return with_type<std::uint8_t, std::uint16_t, u32>(part, [&]<class T>(T) {
    if (statement.starts_with_vector)
      return Instruction{.run = unpack<T>, .operand_count = static_cast<std::uint8_t>(parts + 1)};
    static constexpr auto pair = [](u64 low, u64 high, unsigned bits) {
      return low | shifted_left(high, bits);
    };
    if (parts == 2) return lanewise([](T a, T b) { return pair(a, b, kBits<T>); });
    return lanewise([](T a, T b, T c, T d) {
      return pair(pair(a, b, kBits<T>), pair(c, d, kBits<T>), 2 * kBits<T>);
    });
  });
}

template <class T>
Meaning of_type(Opcode& opcode) {
  const std::string_view name = opcode.name;
  using Unsigned = std::make_unsigned_t<T>;
  if (name == "shr") return lanewise([](T a, u32 count) { return shifted_right(a, count); });
  if (name == "bfe") {
    return lanewise(
        [](T a, std::uint8_t start, std::uint8_t length) { return extracted(a, start, length); });
  }
  if (name == "clz") return lanewise([](Unsigned a) { return std::countl_zero(a); });
  if (name == "popc") return lanewise([](Unsigned a) { return std::popcount(a); });
  if (name == "brev") return lanewise([](T a) { return reversed(a); });
  if (name != "bfind") return std::nullopt;
  if (!opcode.take("shiftamt")) return lanewise([](T a) { return highest_bit(a); });
  return lanewise([](T a) { return highest_bit(a) < 0 ? ~0U : kBits<T> - 1 - highest_bit(a); });
}

}  // namespace

Meaning bit_instruction(Opcode& opcode, const Statement& statement) {
  const std::string_view name = opcode.name;
  if (name == "mov" && statement.opcode.starts_with("mov") && statement.operands.size() > 2)
    return vector_move(opcode, statement);
  // All spaces share one range of addresses, so a generic address is the same number.
  if (name == "cvta") opcode.ignore({"to", "global", "const", "shared", "local", "param"});
  if (name == "mov" || name == "cvta") return lanewise([](u64 a) { return a; });
  if (name == "selp") return lanewise([](u64 a, u64 b, bool first) { return first ? a : b; });
  if (name == "and") return lanewise([](u64 a, u64 b) { return a & b; });
  if (name == "or") return lanewise([](u64 a, u64 b) { return a | b; });
  if (name == "xor") return lanewise([](u64 a, u64 b) { return a ^ b; });
  if (name == "not") return lanewise([](u64 a) { return ~a; });
  if (name == "shl") return lanewise([](u64 a, u32 count) { return shifted_left(a, count); });
  if (name == "shf" && opcode.take("clamp")) return funnel_shift<true>(opcode);
  if (name == "shf" && opcode.take("wrap")) return funnel_shift<false>(opcode);
  if (name == "prmt")
    return lanewise([](u32 a, u32 b, u32 digits) { return permuted(a, b, digits); });
  if (name == "lop3")
    return lanewise([](u64 a, u64 b, u64 c, u32 table) { return looked_up(a, b, c, table); });
  if (name == "bfi") {
    return lanewise([](u64 field, u64 into, std::uint8_t start, std::uint8_t length) {
      return inserted(field, into, start, length);
    });
  }
  return with_integer(opcode.type, [&]<class T>(T) { return of_type<T>(opcode); });
}

}  // namespace standin::ptx
