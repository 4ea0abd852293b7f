#include "judge/causes/causes.hpp"

namespace samebits::judging {
namespace {

/// A comparison that lets anything replace a NaN forgets all that came before the last one.
Trial from_last_nan(const Casebook& casebook) {
  Trial changed = casebook.trial();
  const Tensor wide = packed(astype(changed.x(), DType::float64));
  const Rows rows = rows_of(wide, casebook.picking()->axes());
  for (std::int64_t row = 0; row < rows.count; ++row) {
    bool forgotten = false;
    for (std::int64_t i = rows.length - 1; i >= 0; --i) {
      double& value =
          wide.mutable_data<double>()[offset_at(rows.kept, row) + offset_at(rows.reduced, i)];
      forgotten = forgotten || std::isnan(value);
      if (forgotten) value = changed.operation.reversed ? kInfinite : -kInfinite;
    }
  }
  changed.inputs[0].array = astype(wide, changed.x().dtype());
  return changed;
}

}  // namespace

/// The results are right for the input with its NaNs as the least or the largest number, or as
/// zero.
Explanation nan_dropped(const Casebook& casebook) {
  const Trial& trial = casebook.trial();
  const auto is_nan = [](double x) { return std::isnan(x); };
  if (!casebook.can_replay() ||
      std::none_of(trial.inputs.begin(), trial.inputs.end(), [&](const Input& input) {
        return input.is_floating_array() && any_value(input.array, is_nan);
      })) {
    return {};
  }
  // Rows whose NaN comes first, or that hold nothing else, often keep it.
  constexpr double kLeast = 0.3;
  double share = 0;
  const PickingExaminer* picking = casebook.picking();
  const bool compares =
      picking != nullptr || trial.operation.is_softmax() || trial.operation.name.ends_with("imum");
  for (const double stand_in : compares ? std::vector{-kInfinite, kInfinite} : std::vector{0.0}) {
    Trial changed = trial;
    changed.map_elements([&](double x) { return is_nan(x) ? stand_in : x; });
    share = std::max(share, casebook.replay(changed, kLeast));
  }
  if (picking != nullptr) {
    // Sorting by the bits puts a NaN at the end that its sign names.
    Trial changed = trial;
    changed.map_elements([&](double x) { return is_nan(x) ? std::copysign(kInfinite, x) : x; });
    share = std::max(share, casebook.replay(changed, kLeast));
  }
  if (trial.operation.is_extreme())
    share = std::max(share, casebook.replay(from_last_nan(casebook), kLeast));
  if (share >= Casebook::kNearlyAll) return {share};

  // A sort whose comparisons meet a NaN leaves any order at all.
  const double near_nan = picking == nullptr
                              ? casebook.share_with(Flaw::lost_nan)
                              : casebook.share_of_failures(
                                    [&](std::int64_t result) {
                                      const Flaw flaw = casebook.examiner().assess(result).flaw;
                                      return (flaw == Flaw::loser || flaw == Flaw::miscounted) &&
                                             picking->has_nan(picking->row_of(result));
                                    },
                                    1);
  return {std::max(share, near_nan >= Casebook::kNearlyAll ? near_nan : 0), "", Support::signature};
}

}  // namespace samebits::judging
