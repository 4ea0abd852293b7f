#include "judge/declarations.hpp"

#include "core/text.hpp"
#include "judge/causes/causes.hpp"

namespace samebits::judging {

std::vector<Declaration> missing_declarations(const Trial& trial, const Grid& result) {
  const Operation& operation = trial.operation;
  std::vector<Declaration> found;
  const auto offer = [&](auto option, auto value, std::string text, std::optional<Cause> cause) {
    found.push_back({trial.options, std::move(text), cause});
    found.back().options.*option = value;
  };
  const auto offer_formats = [&](std::optional<Precision> JudgeOptions::*option,
                                 std::string_view name, const Grid& own) {
    const std::optional<Precision> declared = trial.options.*option;
    for (const Precision format : narrower_than(declared ? Grid::of(*declared) : own)) {
      // Only a multiplier reads TF32, and a 16-bit result is summed in its own type if at all.
      const bool is_usual =
          option == &JudgeOptions::operands ||
          (format != Precision::tf32 && (result.digits >= 24 || Grid::of(format) == result));
      const Cause cause =
          option == &JudgeOptions::operands ? Cause::narrow_operands : Cause::narrow_accumulator;
      if (is_usual) offer(option, format, concat(name, "=\"", name_of(format), '"'), cause);
    }
  };

  if (operation.form == Form::topk && trial.options.sorted.value_or(true))
    offer(&JudgeOptions::sorted, false, "sorted=False", std::nullopt);
  if (!is_floating(trial.x().dtype()) || operation.form == Form::random) return found;
  const Grid working = Grid::of(result.digits > 24 ? DType::float64 : DType::float32);
  if (!trial.options.fast_maths && !operation.picks() && result.digits <= 24)
    offer(&JudgeOptions::fast_maths, true, "fast_maths=True", Cause::fast_maths);
  if (operation.is_sum()) offer_formats(&JudgeOptions::partials, "partials", working);
  offer_formats(&JudgeOptions::operands, "operands", Grid::of(trial.x().dtype()));
  if (operation.is_sum() || operation.is_softmax() || operation.is_fourier())
    offer_formats(&JudgeOptions::accumulate, "accumulate", working);
  return found;
}

}  // namespace samebits::judging
