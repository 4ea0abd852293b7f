#pragma once

// The table of primitives as C++ data.

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "ops/table.h"
#include "samebits/dtype.hpp"

namespace samebits {

/// The kinds of type, as bits.
enum Kinds : std::uint8_t {
  kBool = 1,
  kInteger = 2,
  kFloating = 4,
  kComplex = 8,
  kReal = kBool + kInteger + kFloating,
  kAnyKind = kReal + kComplex
};

constexpr int kind_of(DType type) {
  return is_complex(type)         ? kComplex
         : is_real_floating(type) ? kFloating
         : is_integer(type)       ? kInteger
                                  : kBool;
}

/// The parts of table.h.
enum class Group : std::uint8_t { arithmetic, conversion, piecewise, maths };

/// Where probes and benchmarks draw arguments, so that the results are numbers.
enum class Domain : std::uint8_t { all, positive, unit, above_one };

struct Primitive {
  SbOperation operation;
  Group group;
  std::string_view name;
  std::size_t inputs;
  int kinds = kFloating;
  /// Whether a real floating result may be inexact.
  bool rounds = true;
  /// Whether it has a name in C++ and Python, and is judged.
  bool is_public = true;
  Domain domain = Domain::all;
  /// What stands between the operands in a message, if they are not a function's arguments.
  std::string_view symbol = {};
  /// For the documentation of a public name.
  std::string_view summary = {};

  [[nodiscard]] constexpr bool takes(DType type) const { return (kinds & kind_of(type)) != 0; }
};

#define SB_UNBRACKETED(...) __VA_ARGS__
#define SB_PRIMITIVE(part, number, word, count, members) \
  Primitive{.operation = (number),                       \
            .group = Group::part,                        \
            .name = #word,                               \
            .inputs = (count),                           \
            SB_UNBRACKETED members},
#define SB_ARITHMETIC_ROW(...) SB_PRIMITIVE(arithmetic, __VA_ARGS__)
#define SB_CONVERSION_ROW(...) SB_PRIMITIVE(conversion, __VA_ARGS__)
#define SB_PIECEWISE_ROW(...) SB_PRIMITIVE(piecewise, __VA_ARGS__)
#define SB_MATHS_ROW(...) SB_PRIMITIVE(maths, __VA_ARGS__)

/// In the order of the enumerators.
inline constexpr std::array kPrimitives = {
    SB_ARITHMETIC_TABLE(SB_ARITHMETIC_ROW) SB_CONVERSION_TABLE(SB_CONVERSION_ROW)
        SB_PIECEWISE_TABLE(SB_PIECEWISE_ROW) SB_MATHS_TABLE(SB_MATHS_ROW)};

constexpr const Primitive& primitive(int operation) { return kPrimitives.at(operation); }

constexpr bool is_maths(int operation) { return primitive(operation).group == Group::maths; }

/// The rows of a group, which lie together.
constexpr std::span<const Primitive> primitives_in(Group group) {
  return {std::ranges::lower_bound(kPrimitives, group, {}, &Primitive::group),
          std::ranges::upper_bound(kPrimitives, group, {}, &Primitive::group)};
}

/// Throws ValueError.
int primitive_named(std::string_view name);

/// Calls `body.template operator()<operation>()`. The operation must be of that group.
template <Group kGroup, class Body, int kOperation = primitives_in(kGroup).front().operation>
auto visit_primitive(int operation, const Body& body) {
  if constexpr (kOperation != primitives_in(kGroup).back().operation) {
    if (operation != kOperation)
      return visit_primitive<kGroup, Body, kOperation + 1>(operation, body);
  }
  return body.template operator()<kOperation>();
}

}  // namespace samebits
