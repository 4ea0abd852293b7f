#include "ops/sort/keys.hpp"

#include "core/text.hpp"
#include "numeric/element.hpp"
#include "ops/sort/sort_kernels.hpp"

namespace samebits {

KeyCodec codec_of(DType dtype, Order order) {
  require_arithmetic_type(dtype);
  if (is_complex(dtype)) {
    throw TypeError(concat("expected a real type, got ", dtype, "; complex numbers have no order"));
  }
  const bool reversed = order != Order::ascending;
  const int bytes = size_of(dtype);
  const auto sign = static_cast<std::int64_t>(~std::uint64_t{0} << (8 * bytes - 1));
  if (is_real_floating(dtype)) {
    return {bytes, true, reversed ? sign : 0,
            static_cast<std::int64_t>(sb_infinity(format_of(dtype))),
            order == Order::descending ? sign : ~sign};
  }
  const std::int64_t flip = is_signed_integer(dtype) ? 0 : sign;
  return {bytes, false, reversed ? ~flip : flip, dtype == DType::boolean ? 1 : -1, 0};
}

ReadKernels read_kernels(Isa isa, const KeyCodec& codec) {
  return visit_isa(isa, [&]<Isa kIsa>() { return read_kernels<kIsa>(codec); });
}

void require_elements(const Rows& rows, const Shape& shape) {
  if (rows.length == 0)
    throw ValueError(concat("cannot select from an empty axis; the shape is ", shape));
}

void require_unchanged(bool agree) {
  if (!agree) throw ValueError("the input changed during the call");
}

}  // namespace samebits
