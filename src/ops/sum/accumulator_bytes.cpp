// An accumulator's bytes, as in docs/recipes/sums.md. Every value has exactly one spelling.

#include <algorithm>
#include <bit>

#include "core/entry_point.hpp"
#include "core/sha256.hpp"
#include "core/text.hpp"
#include "ops/sum/totals.hpp"
#include "samebits/accumulator.hpp"

namespace samebits {
namespace {

constexpr std::string_view kMagic = "SBACC";
constexpr int kVersion = 1;
constexpr std::size_t kChecksumLength = 16;

/// The first byte of a number.
enum Kind : std::uint8_t {
  kMinusZero,
  kZero,
  kPositive,
  kNegative,
  kPlusInfinity,
  kMinusInfinity,
  kNan
};

std::string checksum(std::string_view bytes) { return sha256(bytes).substr(0, kChecksumLength); }

void put(std::string& bytes, std::uint64_t value, int size) {
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> 8 * i);
}

void put_number(std::string& bytes, const std::int64_t* words, SbScale scale) {
  if (sb_is_finite_sum(words) == 0) {
    // The finite terms no longer matter, so they are left out.
    const bool plus = words[SB_PLUS_INFINITIES] != 0;
    const bool minus = words[SB_MINUS_INFINITIES] != 0;
    return put(bytes,
               words[SB_NANS] != 0 || (plus && minus) ? kNan
               : plus                                 ? kPlusInfinity
                                                      : kMinusInfinity,
               1);
  }
  std::vector<std::int64_t> sum(words, words + sb_words(scale));
  const bool negative = sb_take_magnitude(sum.data(), scale) != 0;
  const int end = (sb_bit_length(sum.data(), scale) + 31) / 32;
  if (end == 0) return put(bytes, sum[SB_NOT_MINUS_ZERO] != 0 ? kZero : kMinusZero, 1);
  int first = 0;
  while (sum[SB_FIRST_DIGIT + first] == 0) ++first;
  put(bytes, negative ? kNegative : kPositive, 1);
  put(bytes, first, 1);
  put(bytes, end - first, 1);
  for (int i = first; i < end; ++i) put(bytes, sum[SB_FIRST_DIGIT + i], 4);
}

[[noreturn]] void refuse(const std::string& reason) {
  throw ValueError("not a valid accumulator: " + reason);
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] std::int64_t left() const { return std::ssize(rest_); }

  std::string_view text(std::size_t size) {
    if (size > rest_.size()) refuse("it ends too early");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::int64_t integer(int size) {
    std::uint64_t value = 0;
    const std::string_view bytes = text(size);
    for (int i = 0; i < size; ++i)
      value |= std::uint64_t{static_cast<std::uint8_t>(bytes[i])} << 8 * i;
    if (value > INT64_MAX) refuse("a size or count is 2^63 or more");
    return static_cast<std::int64_t>(value);
  }

  /// A number that `count` terms of `type` can add up to; with `squares`, their squares.
  void number(std::int64_t* words, SbType type, std::int64_t count, bool squares) {
    const SbScale scale = squares ? sb_quadratic_scale(type) : sb_linear_scale(type);
    const std::int64_t kind = integer(1);
    const bool signs = !squares && (type.kind == SB_FLOATING || type.kind == SB_SIGNED);
    const bool floating = type.kind == SB_FLOATING;
    const bool possible =
        count == 0 ? kind == kMinusZero
                   : kind == kZero || kind == kPositive || (kind == kNegative && signs) ||
                         (floating && (kind == kPlusInfinity || kind == kNan)) ||
                         (floating && signs && (kind == kMinusZero || kind == kMinusInfinity));
    if (!possible) refuse(concat("no ", count, " terms of its type give a number of kind ", kind));
    words[SB_NOT_MINUS_ZERO] = kind != kMinusZero ? 1 : 0;
    words[SB_PLUS_INFINITIES] = kind == kPlusInfinity ? 1 : 0;
    words[SB_MINUS_INFINITIES] = kind == kMinusInfinity ? 1 : 0;
    words[SB_NANS] = kind == kNan ? 1 : 0;
    if (kind != kPositive && kind != kNegative) return;

    const std::int64_t first = integer(1);
    const std::int64_t end = first + integer(1);
    if (end > scale.digits) refuse("a sum has too many digits");
    for (std::int64_t i = first; i < end; ++i) words[SB_FIRST_DIGIT + i] = integer(4);
    // This bound is also what keeps any later merge inside the digits.
    const int longest = sb_width(type) * (squares ? 2 : 1) +
                        static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count)));
    if (sb_bit_length(words, scale) > longest)
      refuse(concat("a sum is too large for ", count, " terms"));
    if (kind == kNegative) sb_negate(words, scale);
  }

 private:
  std::string_view rest_;
};

/// Real terms have count * sum(x^2) >= sum(x)^2, and both sums finite or neither.
void require_consistent(const std::int64_t* sum, const std::int64_t* squares, DType dtype,
                        std::int64_t count) {
  if (sb_is_finite_sum(sum) != sb_is_finite_sum(squares))
    refuse("only one of a sum and its squares is finite");
  const SbReduction reduction = make_reduction(SB_VAR, part_dtype(dtype), DType::float64, count);
  Totals totals(reduction);
  const int quadratic = sb_plain_sum_at(&reduction, 0);
  std::copy_n(squares, quadratic, totals.words());
  std::copy_n(sum, totals.size() - quadratic, totals.words() + quadratic);
  sb_center(totals.words(), &reduction);
  if (sb_take_magnitude(totals.words(), sb_main_scale(&reduction)) != 0)
    refuse("its squares are too small for its sum");
}

}  // namespace

std::string Accumulator::to_bytes() const {
  std::string bytes(kMagic);
  put(bytes, kVersion, 1);
  put(bytes, name_of(dtype_).size(), 1);
  bytes += name_of(dtype_);
  put(bytes, has_squares_ ? 1 : 0, 1);
  put(bytes, shape_.size(), 1);
  for (const std::int64_t size : shape_) put(bytes, size, 8);
  put(bytes, count_, 8);
  const SbScale linear = sb_linear_scale(real_type(dtype_));
  const SbScale quadratic = sb_quadratic_scale(real_type(dtype_));
  for (std::size_t i = 0; i < sums_.size() / sb_words(linear); ++i) {
    put_number(bytes, &sums_[i * sb_words(linear)], linear);
    if (has_squares_) put_number(bytes, &squares_[i * sb_words(quadratic)], quadratic);
  }
  return bytes + checksum(bytes);
}

Accumulator Accumulator::from_bytes(std::string_view bytes) {
  return entry_point("Accumulator.from_bytes", [&] {
    Reader reader(bytes);
    if (!bytes.starts_with(kMagic)) refuse(concat("it does not start with ", kMagic));
    reader.text(kMagic.size());
    if (const std::int64_t version = reader.integer(1); version != kVersion) {
      throw ValueError(concat("the bytes have format version ", version,
                              "; this release reads version ", kVersion));
    }
    const std::string_view body =
        bytes.substr(0, std::max(bytes.size(), kChecksumLength) - kChecksumLength);
    if (bytes.substr(body.size()) != checksum(body))
      refuse("its checksum differs, so it is damaged or cut short");

    const std::string_view name = reader.text(reader.integer(1));
    int type_number = 0;
    while (type_number < kArithmeticTypeCount && name_of(static_cast<DType>(type_number)) != name)
      ++type_number;
    if (type_number == kArithmeticTypeCount) refuse("its element type is unknown");
    const auto dtype = static_cast<DType>(type_number);
    const bool squares = reader.integer(1) != 0;
    Shape shape;
    for (std::int64_t rank = reader.integer(1); rank > 0; --rank)
      shape.push_back(reader.integer(8));
    if (element_count(shape) > reader.left()) refuse(concat("it is too short for shape ", shape));

    Accumulator read(dtype, shape, {squares});
    read.count_ = reader.integer(8);
    const SbType type = real_type(dtype);
    const std::size_t linear = sb_words(sb_linear_scale(type));
    for (std::size_t i = 0; i < read.sums_.size() / linear; ++i) {
      reader.number(&read.sums_[i * linear], type, read.count_, false);
      if (!squares) continue;
      std::int64_t* of_squares = &read.squares_[i * sb_words(sb_quadratic_scale(type))];
      reader.number(of_squares, type, read.count_, true);
      require_consistent(&read.sums_[i * linear], of_squares, dtype, read.count_);
    }
    if (read.to_bytes() != bytes)
      refuse("it has extra bytes, or a number in other than its shortest form");
    return read;
  });
}

}  // namespace samebits
