#include "judge/rounding/uncertainty.hpp"

namespace samebits::judging {

Uncertainty::Uncertainty(const Trial& trial, const Input& input, std::optional<Grid> cast)
    : printing_(input.printing),
      stored_(Grid::of(input.array.dtype())),
      is_integer_(is_integer(input.array.dtype())),
      may_flush_(trial.options.fast_maths && input.is_floating_array() && stored_.top == 127 &&
                 any_value(input.array, [&](double x) { return is_subnormal(x); })) {
  const DType type = input.widened_from.value_or(input.array.dtype());
  const Grid own = is_floating(type) ? Grid::of(type) : Grid{8 * size_of(type), 8 * size_of(type)};
  if (cast && !cast->holds_all_of(own)) cast_ = cast;
  if (const auto declared = trial.options.operands; declared && is_floating(type)) {
    if (!Grid::of(*declared).holds_all_of(own)) operands_ = Grid::of(*declared);
  }
}

Wide Uncertainty::radius(Wide x) const {
  const auto near = static_cast<double>(x);
  if (!std::isfinite(near)) return 0;
  Wide radius = printing_ ? printed_radius(printing_, near) + stored_.ulp(near) / 2 : 0;
  // This is a whole ulp, since hardware may cut the digits off instead of rounding them.
  if (operands_ && (printing_ || operands_->round(near) != near)) radius += operands_->ulp(near);
  if (cast_ && std::isfinite(cast_->round(near))) radius += std::abs(cast_->round(near) - x);
  if (may_flush_ && is_subnormal(near)) radius += std::abs(x);
  // The number itself has lost the last digits of a long integer.
  if (cast_ && is_integer_ && std::abs(near) >= 0x1p53) radius += 0x1p-53 * std::abs(near);
  return radius;
}

}  // namespace samebits::judging
