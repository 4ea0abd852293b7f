#include "device/known_answers.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/text.hpp"

namespace samebits {
namespace {

template <class T>
class Questions {
 public:
  explicit Questions(std::vector<KnownAnswer>& list) : list_(list) {}

  void add_all(bool exact_division) {
    add_subnormals();
    add_roundings();
    add_signed_zeros();
    add_non_finite();
    if (exact_division) add_divisions_and_roots();
  }

 private:
  using Limits = std::numeric_limits<T>;
  static constexpr DType kType = dtype_of<T>;
  static constexpr T kTiny = Limits::denorm_min();
  static constexpr T kLeastNormal = Limits::min();
  static constexpr T kUlp = Limits::epsilon();
  static constexpr T kInfinity = Limits::infinity();
  static constexpr T kNan = Limits::quiet_NaN();
  static constexpr T kNegativeZero = -T{0};

  struct Operands {
    T a;
    T b = 0;
    T c = 0;
  };

  static std::uint64_t bits_of(T value) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    return bits;
  }

  void ask(sb_u64 expression, Operands of, T answer, const std::string& fault) {
    list_.push_back({{expression, sizeof(T) == 8, bits_of(of.a), bits_of(of.b), bits_of(of.c)},
                     bits_of(answer),
                     fault});
  }

  static std::string flushes() { return concat("flushes ", kType, " subnormals to zero"); }
  static std::string drops_signs() { return concat("ignores the sign of ", kType, " zeros"); }
  static std::string assumes_finite() {
    return concat("mishandles ", kType, " infinities or NaNs");
  }

  void add_subnormals() {
    ask(SB_ADD, {kTiny, kLeastNormal}, kLeastNormal + kTiny, flushes());
    ask(SB_ADD, {kLeastNormal + kTiny, -kLeastNormal}, kTiny, flushes());
    ask(SB_MULTIPLY, {.a = kLeastNormal, .c = 0.5}, kLeastNormal / 2, flushes());
    ask(SB_MULTIPLY, {.a = kTiny, .c = 1 / kUlp}, kLeastNormal, flushes());
    ask(SB_IS_NOT_LESS, {.a = 0, .c = kTiny}, 0, flushes());
    constexpr T kTinyFloat = std::numeric_limits<float>::denorm_min();
    ask(SB_THROUGH_FLOAT, {kTinyFloat}, kTinyFloat, "flushes float32 subnormals to zero");

    // An fma made in software may flush where the hardware's other operations do not.
    const std::string in_fma = concat("flushes subnormals in a ", kType, " fma");
    ask(SB_FUSED, {kTiny, 1 / kUlp, 0}, kLeastNormal, in_fma);
    ask(SB_FUSED, {1 / kUlp, kTiny, kLeastNormal}, 2 * kLeastNormal, in_fma);
    ask(SB_FUSED, {kLeastNormal, 1, kTiny}, kLeastNormal + kTiny, in_fma);
    ask(SB_FUSED, {kLeastNormal, 0.5, 0}, kLeastNormal / 2, in_fma);
    ask(SB_FUSED, {kLeastNormal, 1 + kUlp, -kLeastNormal}, kTiny, in_fma);
  }

  void add_roundings() {
    const std::string misrounds = concat("does not round ", kType, " to nearest, ties to even");
    for (const T sign : {T{1}, T{-1}}) {
      ask(SB_ADD, {sign, sign * kUlp / 2}, sign, misrounds);
      ask(SB_ADD, {sign * (1 + kUlp), sign * kUlp / 2}, sign * (1 + 2 * kUlp), misrounds);
    }

    // (1 + u)(1 - u) rounds to 1, so only a fused operation sees the -u^2.
    ask(SB_MULTIPLY_ADD, {1 + kUlp, 1 - kUlp, -1}, 0,
        concat("contracts a ", kType, " multiply and add"));
    const std::string twice = concat("rounds twice in a ", kType, " fma");
    ask(SB_FUSED, {1 + kUlp, 1 - kUlp, -1}, -kUlp * kUlp, twice);
    // Just short of a tie, which an fma that goes through a wider type takes for one.
    ask(SB_FUSED, {1 + kUlp, (1 - kUlp) * kUlp / 2, 1 + kUlp}, 1 + kUlp, twice);

    const std::string reorders = concat("reorders ", kType, " additions");
    ask(SB_ADD_SUBTRACT, {.a = 1, .c = kUlp / 4}, 0, reorders);
    ask(SB_PLUS_AND_MINUS_ONE, {kUlp / 4}, 0, reorders);
    ask(SB_TIMES_MINUS_A_TENTH, {-1}, static_cast<T>(0.1), concat("narrows ", kType, " constants"));
  }

  void add_signed_zeros() {
    ask(SB_ADD, {kNegativeZero, kNegativeZero}, kNegativeZero, drops_signs());
    ask(SB_ADD, {kNegativeZero, 0}, 0, drops_signs());
    ask(SB_MULTIPLY, {.a = -1, .c = 0}, kNegativeZero, drops_signs());
    ask(SB_FUSED, {-1, 0, kNegativeZero}, kNegativeZero, drops_signs());
    ask(SB_FUSED, {-1, 0, 0}, 0, drops_signs());
    ask(SB_FUSED, {-1, 1, 1}, 0, drops_signs());
    ask(SB_FUSED, {-kLeastNormal, kLeastNormal, kNegativeZero}, kNegativeZero, drops_signs());
    ask(SB_LESSER, {kNegativeZero, 0}, 0, drops_signs());
    ask(SB_NEGATED_DIFFERENCE, {1, 1}, kNegativeZero, drops_signs());
    ask(SB_PLUS_ZERO, {kNegativeZero}, 0, drops_signs());
    ask(SB_ZERO_MINUS, {0}, 0, drops_signs());
    ask(SB_TIMES_ZERO, {-1}, kNegativeZero, drops_signs());
    ask(SB_FUSED_PLUS_ZERO, {-1, 0}, 0, drops_signs());
    ask(SB_FUSED_TIMES_ZERO, {.a = 1, .c = kNegativeZero}, 0, drops_signs());
    ask(SB_WITHOUT_NEGATIVE_ZERO, {kNegativeZero}, 0, drops_signs());
  }

  void add_non_finite() {
    ask(SB_ADD, {Limits::max(), Limits::max()}, kInfinity, assumes_finite());
    ask(SB_ADD, {kInfinity, -kInfinity}, kNan, assumes_finite());
    ask(SB_MULTIPLY, {.a = kInfinity, .c = 0}, kNan, assumes_finite());
    ask(SB_FUSED, {kInfinity, 0, 1}, kNan, assumes_finite());
    ask(SB_FUSED, {kInfinity, -1, 1}, -kInfinity, assumes_finite());
    ask(SB_LESSER, {1, kNan}, kNan, assumes_finite());
    ask(SB_LESSER, {kNan, 1}, 1, assumes_finite());
    ask(SB_IS_NOT_LESS, {.a = kNan, .c = 1}, 1, assumes_finite());
    ask(SB_TIMES_ZERO, {kInfinity}, kNan, assumes_finite());
    ask(SB_FUSED_TIMES_ZERO, {.a = kInfinity, .c = 1}, kNan, assumes_finite());
    ask(SB_MINUS_ITSELF, {kInfinity}, kNan, assumes_finite());
    ask(SB_DIFFERS_FROM_ITSELF, {kNan}, 1, assumes_finite());
    ask(SB_IS_INFINITE, {kInfinity}, 1, assumes_finite());
  }

  void add_divisions_and_roots() {
    const std::string division = concat("misrounds ", kType, " division");
    for (int odd = 3; odd < 64; odd += 2) {
      const T a = static_cast<T>(odd);
      ask(SB_DIVIDE, {a + 2, a}, (a + 2) / a, division);
      ask(SB_OVER_SEVEN, {a}, a / 7, division);
      ask(SB_ROOT, {a}, std::sqrt(a), concat("misrounds ", kType, " square roots"));
    }
    ask(SB_DIVIDE, {kLeastNormal, 2}, kLeastNormal / 2, flushes());
    ask(SB_DIVIDE, {kTiny, kUlp}, kLeastNormal, flushes());
    ask(SB_ROOT, {kTiny}, std::sqrt(kTiny), flushes());
    ask(SB_DIVIDE, {1, kNegativeZero}, -kInfinity, drops_signs());
    ask(SB_ROOT, {kNegativeZero}, kNegativeZero, drops_signs());
    ask(SB_OVER_ITSELF, {0}, kNan, assumes_finite());
    ask(SB_ROOT, {kInfinity}, kInfinity, assumes_finite());
    ask(SB_ROOT, {-1}, kNan, assumes_finite());
  }

  std::vector<KnownAnswer>& list_;
};

}  // namespace

bool KnownAnswer::accepts(std::uint64_t given) const {
  const auto is_nan = [&](std::uint64_t of) {
    return probe.is_double != 0 ? std::isnan(std::bit_cast<double>(of))
                                : std::isnan(std::bit_cast<float>(static_cast<std::uint32_t>(of)));
  };
  return given == bits || (is_nan(given) && is_nan(bits));
}

std::vector<KnownAnswer> known_answers(const DeviceTraits& traits) {
  std::vector<KnownAnswer> list;
  Questions<float>(list).add_all(traits.exact_division);
  if (traits.float64) Questions<double>(list).add_all(true);
  return list;
}

}  // namespace samebits
