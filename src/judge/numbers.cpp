#include "judge/numbers.hpp"

#include <array>
#include <charconv>

#include "core/text.hpp"

namespace samebits::judging {

Grid Grid::of(Precision precision) {
  if (precision == Precision::float8_e4m3fn) return of(DType::float8_e4m3fn);
  if (precision == Precision::float8_e5m2) return of(DType::float8_e5m2);
  constexpr std::array<Grid, 5> kGrids = {{{11, 15}, {8, 127}, {11, 127}, {24, 127}, {53, 1023}}};
  return kGrids.at(static_cast<int>(precision));
}

Grid Grid::of_storage(DType type) {
  const SbStorageFormat format = storage_format(type);
  const int last_fraction = (1 << format.fraction_bits) - 1;
  const auto largest = static_cast<int>(format.largest);
  return {format.fraction_bits + 1, (largest >> format.fraction_bits) - format.bias,
          (format.sign == 0 ? 0 : 1) - format.bias, last_fraction - (largest & last_fraction)};
}

double Grid::round(double x) const {
  if (digits == 53 || !std::isfinite(x)) return x;
  // A double of this size has an ulp of 1, so adding it rounds to a whole number of steps.
  constexpr double kShift = 0x1.8p52;
  const double step = ulp(x);
  const double rounded = (x / step + kShift - kShift) * step;
  return std::copysign(std::abs(rounded) > largest() ? HUGE_VAL : rounded, x);
}

double Grid::truncate(double x) const {
  if (!std::isfinite(x)) return x;
  return std::copysign(
      std::min(static_cast<double>(static_cast<std::int64_t>(std::abs(x) / ulp(x))) * ulp(x),
               largest()),
      x);
}

Wide value_of(std::uint64_t bits, DType type) {
  if (is_real_floating(type)) return double_of(bits, type);
  if (is_storage(type))
    return sb_float(sb_from_storage(static_cast<std::uint32_t>(bits), storage_format(type)));
  const std::uint64_t value = sb_integer_value(bits, real_type(type));
  return is_signed_integer(type) ? static_cast<Wide>(static_cast<std::int64_t>(value)) : value;
}

std::uint64_t nearest_bits(double x, DType type) {
  if (!is_storage(type)) return sb_from_double(x, real_type(type));
  return sb_to_storage(sb_float_bits(sb_odd_float(x)), storage_format(type));
}

double printed_radius(const std::optional<Printing>& printing, double x) {
  if (!printing || !std::isfinite(x) || (printing->scientific && x == 0)) return 0;
  // Parsing may have left a power of ten just short of itself.
  const int decade =
      printing->scientific ? static_cast<int>(std::floor(std::log10(std::abs(x)) + 1e-7)) : 0;
  return static_cast<double>(std::pow(Wide{10}, decade - printing->decimals) / 2);
}

std::string describe(const Printing& printing) {
  const int count = printing.decimals + (printing.scientific ? 1 : 0);
  return concat(count, printing.scientific ? " significant digit" : " decimal",
                count == 1 ? "" : "s");
}

std::string format_element(DType dtype, std::uint64_t bits) {
  if (dtype == DType::boolean) return bits != 0 ? "true" : "false";
  if (is_signed_integer(dtype))
    return std::to_string(static_cast<std::int64_t>(value_of(bits, dtype)));
  if (is_integer(dtype)) return std::to_string(bits);
  const double value = double_of(bits, dtype);
  if (size_of(dtype) <= 2 || std::isnan(value)) return format_number(value, 5);
  std::array<char, 32> text = {};
  if (dtype == DType::float64)
    return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
  return {text.data(), std::to_chars(text.begin(), text.end(), static_cast<float>(value)).ptr};
}

std::string format_at(const View& array, std::int64_t index) {
  const DType type = part_dtype(array.dtype());
  std::string real = format_element(type, bits_at(array, index));
  if (!is_complex(array.dtype())) return real;
  const std::string imaginary = format_element(type, bits_at(array, index, 1));
  return concat(real, imaginary[0] == '-' ? "" : "+", imaginary, 'j');
}

}  // namespace samebits::judging
