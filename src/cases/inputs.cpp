// Builds the inputs of a case from integers alone. Changing what an existing pattern gives would
// change the golden digests, so add a pattern instead.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <sstream>

#include "cases/cases.hpp"
#include "core/arithmetic.hpp"
#include "core/embedded.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"
#include "core/thread_pool.hpp"
#include "numeric/element.hpp"

namespace samebits::cases {
namespace {

/// Makes the bits of real elements, or of the parts of complex ones.
class Maker {
 public:
  Maker(const Input& input, std::string_view operation)
      : hard_(input.pattern == Pattern::hard ? hard_inputs(operation, input.dtype)
                                             : std::vector<std::uint64_t>()),
        dtype_(input.dtype),
        pattern_(input.pattern),
        floating_(is_real_floating(dtype_) || is_complex(dtype_)),
        format_(format_of(dtype_)),
        sign_(floating_ ? sb_sign_bit(format_) : std::uint64_t{1} << (8 * size_of(dtype_) - 1)) {}

  [[nodiscard]] std::uint64_t operator()(std::uint64_t random, std::int64_t position) const {
    if (dtype_ == DType::boolean) return pattern_ == Pattern::lowest ? 0 : random >> 63;
    switch (pattern_) {
      case Pattern::normal:
        return scaled(bell(random), floating_ ? -58 : -54);
      case Pattern::classes:
        return scaled(static_cast<std::int64_t>(random % 10), 0);
      case Pattern::specials:
      case Pattern::numbers:
        return special(random);
      case Pattern::bits:
        return finite(random % 8 == 0 ? scramble(random % 4096) : scramble(random));
      case Pattern::cancelling:
        return finite(scramble(random));
      case Pattern::halfway:
        return floating_ ? halfway(random) : special(random);
      case Pattern::tiny:
        return floating_ ? random & (sign_ | ((std::uint64_t{2} << format_.fraction_bits) - 1))
                         : random % 3;
      case Pattern::places:
        return scaled(static_cast<std::int64_t>(random % 4096), 0);
      case Pattern::positive:
        return scaled(std::abs(bell(random)), floating_ ? -58 : -54);
      case Pattern::unit:
        return scaled(bell(random) % (std::int64_t{1} << 58), -58);
      case Pattern::above_one:
        return scaled(std::abs(bell(random)) + (std::int64_t{1} << 58), -58);
      case Pattern::masked:
        return random % 2 == 0 ? sign_ | sb_infinity(format_) : scaled(bell(random), -58);
      case Pattern::hard:
        return hard_.at(random % std::max<std::size_t>(hard_.size(), 1));
      case Pattern::rising:
        return scaled(position, 0);
      case Pattern::falling:
        return scaled(-position, 0);
      case Pattern::lowest:
        return floating_ ? sign_ | sb_infinity(format_) : is_signed_integer(dtype_) ? sign_ : 0;
    }
    return 0;
  }

  [[nodiscard]] std::uint64_t negated(std::uint64_t bits) const {
    return floating_ ? bits ^ sign_ : dtype_ == DType::boolean ? bits : 0 - bits;
  }

 private:
  [[nodiscard]] std::uint64_t halfway(std::uint64_t random) const {
    // The least subnormal breaks a tie by less than a wider type can see.
    const std::uint64_t half_unit = scaled(1, -format_.fraction_bits - 1);
    const std::array<std::uint64_t, 8> values = {scaled(1, 0),
                                                 scaled(1, 0) + 1,
                                                 half_unit,
                                                 half_unit,
                                                 half_unit,
                                                 0,
                                                 0,
                                                 random % 7 == 0 ? 1U : 0U};
    return (random >> 62 == 0 ? sign_ : 0) | values[random % values.size()];
  }

  /// Twelve uniform terms: nearly normal, with a deviation of 2^58.
  static std::int64_t bell(std::uint64_t random) {
    std::int64_t total = -6 * (std::int64_t{1} << 58);
    for (int term = 0; term < 12; ++term)
      total += static_cast<std::int64_t>(scramble(random + term) >> 6);
    return total;
  }

  /// `value` times 2^exponent, cut toward zero to fit the type.
  [[nodiscard]] std::uint64_t scaled(std::int64_t value, int exponent) const {
    if (!floating_) return static_cast<std::uint64_t>(value >> -exponent);
    const auto magnitude = static_cast<std::uint64_t>(std::abs(value));
    if (magnitude == 0) return 0;
    const int top = static_cast<int>(std::bit_width(magnitude)) - 1 + exponent;
    const int last = std::max(top - format_.fraction_bits, sb_least_exponent(format_));
    const std::uint64_t significand =
        last >= exponent ? magnitude >> (last - exponent) : magnitude << (exponent - last);
    const auto position = static_cast<std::uint64_t>(last - sb_least_exponent(format_));
    return (value < 0 ? sign_ : 0) | ((position << format_.fraction_bits) + significand);
  }

  [[nodiscard]] std::uint64_t finite(std::uint64_t bits) const {
    const std::uint64_t infinity = sb_infinity(format_);
    return floating_ && (bits & infinity) == infinity ? bits ^ sign_ >> 1 : bits;
  }

  [[nodiscard]] std::uint64_t special(std::uint64_t random) const {
    if (!floating_) {
      const std::array<std::uint64_t, 8> values = {
          0, 1, 2, ~std::uint64_t{0}, ~std::uint64_t{1}, sign_, sign_ + 1, sign_ - 1};
      return values[random % values.size()];
    }
    const std::uint64_t infinity = sb_infinity(format_);
    const std::uint64_t least_normal = std::uint64_t{1} << format_.fraction_bits;
    const std::array<std::uint64_t, 10> magnitudes = {0,
                                                      1,
                                                      least_normal - 1,
                                                      least_normal,
                                                      scaled(1, 0),
                                                      scaled(1, 0) + 1,
                                                      infinity - 1,
                                                      infinity,
                                                      sb_nan(format_),
                                                      infinity + 1};
    return (random >> 63 != 0 ? sign_ : 0) |
           magnitudes[random % (pattern_ == Pattern::numbers ? 8 : 10)];
  }

  std::vector<std::uint64_t> hard_;
  DType dtype_;
  Pattern pattern_;
  bool floating_;
  SbFormat format_;
  std::uint64_t sign_;
};

/// Unfilled memory in the input's layout. Gaps hold ones: NaN, or an extreme, if they are read.
Tensor lay_out(const Input& input) {
  const int rank = input.shape.size();
  Strides strides = input.shape;
  std::int64_t extent = input.layout == Layout::sliced ? 2 : 1;
  std::int64_t offset = input.layout == Layout::sliced ? 1 : 0;
  for (int turn = 0; turn < rank; ++turn) {
    const int axis = input.layout == Layout::transposed ? turn : rank - 1 - turn;
    const std::int64_t size = std::max<std::int64_t>(input.shape[axis], 1);
    strides[axis] = input.layout == Layout::reversed ? -extent : extent;
    if (input.layout == Layout::reversed) offset += extent * (size - 1);
    if (input.layout == Layout::broadcast && axis == 0) {
      strides[axis] = 0;
    } else {
      extent = extent * size + (input.layout == Layout::sliced ? 3 : 0);
    }
  }
  Tensor memory(input.dtype, {extent});
  if (input.layout == Layout::sliced)
    std::memset(memory.mutable_bytes(), 0xff, extent * size_of(input.dtype));
  return {View({memory.location().base, offset}, input.dtype, input.shape, strides),
          memory.owner()};
}

Tensor make_input(const Input& input, std::string_view operation, std::uint64_t stream) {
  constexpr std::int64_t kBatch = 1 << 14;
  Tensor x = lay_out(input);
  const Maker maker(input, operation);
  const Extents extents = extents_of(x);
  const int parts = parts_of(input.dtype);
  const int part_size = size_of(input.dtype) / parts;
  const bool repeats = input.layout == Layout::broadcast && x.rank() > 0 && x.size() > 0;
  const std::int64_t count = repeats ? x.size() / x.shape()[0] : x.size();
  std::byte* origin = x.mutable_bytes();
  const auto fill = [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    for (std::int64_t i = begin; i < end; ++i) {
      for (int part = 0; part < parts; ++part) {
        const bool mirrored = input.pattern == Pattern::cancelling && 2 * i >= count;
        std::uint64_t bits =
            maker(scramble(stream + (mirrored ? count - 1 - i : i) * parts + part), i);
        if (mirrored) bits = maker.negated(bits);
        std::memcpy(origin + (offset_at(extents, i) * parts + part) * part_size, &bits, part_size);
      }
    }
  };
  parallel_for_ranges(count, kBatch, threads_for(64.0 * static_cast<double>(count)), fill);
  return x;
}

}  // namespace

std::vector<std::uint64_t> hard_inputs(std::string_view function, DType type) {
  const std::string start = concat(function, ' ', type);
  std::vector<std::uint64_t> found;
  std::istringstream lines{std::string(embedded_text("ops/maths/hard_inputs.txt"))};
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(start)) continue;
    std::istringstream words(line.substr(start.size()));
    for (std::uint64_t bits = 0; words >> std::hex >> bits;) found.push_back(bits);
  }
  return found;
}

std::vector<Tensor> make_inputs(const Case& of, std::uint64_t seed) {
  std::uint64_t stream = scramble(seed);
  for (const char letter : of.name())
    stream = scramble(stream + static_cast<unsigned char>(letter));
  std::vector<Tensor> inputs;
  for (const Input& input : of.inputs) {
    stream = scramble(stream);
    inputs.push_back(make_input(input, of.operation, stream));
  }
  return inputs;
}

}  // namespace samebits::cases
