#include "ops/sort/keys.hpp"

#include "core/text.hpp"
#include "numeric/element.hpp"

namespace samebits {

KeyCodec codec_of(DType dtype, bool reversed) {
  if (is_complex(dtype)) {
    throw TypeError(concat("expected a real type, got ", dtype, "; complex numbers have no order"));
  }
  const int bytes = size_of(dtype);
  const auto sign = static_cast<std::int64_t>(~std::uint64_t{0} << (8 * bytes - 1));
  if (is_real_floating(dtype)) {
    return {bytes, true, reversed ? sign : 0,
            static_cast<std::int64_t>(sb_infinity(format_of(dtype)))};
  }
  const std::int64_t flip = is_signed_integer(dtype) ? 0 : sign;
  return {bytes, false, reversed ? ~flip : flip, dtype == DType::boolean ? 1 : -1};
}

}  // namespace samebits
