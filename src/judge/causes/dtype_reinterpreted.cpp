#include "core/text.hpp"
#include "judge/causes/causes.hpp"

namespace samebits::judging {
namespace {

/// Reads the leading bytes of `x` as elements of a type that is no larger.
Tensor read_as(const Tensor& x, DType type) {
  // A fresh copy is aligned for any type.
  const Tensor bytes = size_of(part_dtype(type)) > size_of(part_dtype(x.dtype()))
                           ? to_device(x, Device())
                           : packed(x);
  return seen_as(bytes, type, x.shape());
}

/// Digits that printing lost are bits of another part or of the exponent in the other type.
bool shows_as_ours(const Casebook& casebook, Examiner& changed, std::int64_t result) {
  const std::optional<Tensor>& values = casebook.trial().got.values;
  if (casebook.operation().picks() || !is_real_floating(values->dtype()) ||
      size_of(changed.ours().values->dtype()) != size_of(values->dtype()))
    return false;
  const double value = value_at(*values, result);
  const double due =
      value_at(seen_as(*changed.ours().values, values->dtype(), values->shape()), result);
  return std::abs(value - due) <=
         printed_radius(casebook.trial().printing, value) + 1e-8 * std::abs(due);
}

/// A kernel for `type` was given the inputs' bytes, and perhaps the output's too.
double replay_as(const Casebook& casebook, DType own, DType type) {
  Trial changed = casebook.trial();
  const auto read_inputs = [&](const auto& convert) {
    for (std::size_t i = 0; i < changed.inputs.size(); ++i) {
      const Input& input = casebook.trial().inputs[i];
      const bool is_index = changed.form() == Form::index_add && i == 1;
      if (!input.number && !is_index && input.array.dtype() == own)
        changed.inputs[i] = {convert(read_as(input.array, type))};
    }
  };
  double share = 0;
  if (is_complex(own) || !is_complex(type)) {
    read_inputs([&](const Tensor& x) { return astype(x, own); });
    share = casebook.replay(changed);
  }
  if (share > 0 || size_of(type) != size_of(own)) return share;

  read_inputs([](const Tensor& x) { return x; });
  std::optional<Tensor>& values = changed.got.values;
  if (values && values->dtype() == own) values = read_as(*values, type);
  // Very many patterns are NaN.
  if (values && casebook.failures() == 1 &&
      any_value(widened(*values), [](double part) { return std::isnan(part); }))
    return 0;
  changed.printing.reset();
  return casebook.replay(changed, Casebook::kNearlyAll, [&](Examiner& again, std::int64_t result) {
    return shows_as_ours(casebook, again, result);
  });
}

/// An elementwise kernel took each element for two of half the size.
double split_in_two(const Casebook& casebook, DType type) {
  Trial changed = casebook.trial();
  const Shape halves{2 * casebook.examiner().results()};
  if (changed.form() != Form::elementwise ||
      2 * size_of(type) != size_of(changed.got.values->dtype()) || is_complex(type))
    return 0;
  for (Input& input : changed.inputs) {
    if (input.number || input.array.dtype() != changed.got.values->dtype()) return 0;
    input = {seen_as(packed(broadcast_to(input.array, casebook.examiner().shape())), type, halves)};
  }
  changed.got.values = seen_as(*changed.got.values, type, halves);
  changed.printing.reset();
  const std::unique_ptr<Examiner> again = examine(changed);
  return casebook.share_fitting([&](std::int64_t result) {
    return !again->assess(2 * result).fails() && !again->assess(2 * result + 1).fails();
  });
}

/// The results are right, but were stored as `type`.
double stored_as(const Casebook& casebook, DType type) {
  const std::optional<Tensor>& values = casebook.trial().got.values;
  if (!values || size_of(type) > size_of(values->dtype()) || type == values->dtype() ||
      is_complex(type) != is_complex(values->dtype()))
    return 0;
  Trial changed = casebook.trial();
  changed.got.values = astype(read_as(*values, type), values->dtype());
  return casebook.replay(changed);
}

/// A cast read or wrote another of the float8 types, which a byte does not tell apart.
Explanation another_storage_type(const Casebook& casebook) {
  const Trial& trial = casebook.trial();
  if (trial.form() != Form::astype || casebook.distinct_failures() < 2) return {};
  const DType from = trial.x().dtype();
  const DType to = *trial.options.dtype;
  const auto share_equal_to = [&](const Tensor& faulty) {
    return casebook.share_fitting([&](std::int64_t result) {
      return bits_at(faulty, result) == bits_at(*trial.got.values, result);
    });
  };
  for (int number = kArithmeticTypeCount; number < kDTypeCount; ++number) {
    const auto type = static_cast<DType>(number);
    if (is_storage(from)) {
      if (const double share = share_equal_to(astype(read_as(trial.x(), type), to)); share > 0)
        return {share, concat(from, " was read as ", type), casebook.support_of_replay()};
    }
    if (is_storage(to)) {
      if (const double share = share_equal_to(astype(trial.x(), type)); share > 0)
        return {share, concat("the results were stored as ", type), casebook.support_of_replay()};
    }
  }
  return {};
}

}  // namespace

Explanation dtype_reinterpreted(const Casebook& casebook) {
  if (!casebook.can_replay()) return {};
  if (Explanation found = another_storage_type(casebook); found.share > 0) return found;
  const Support support = casebook.support_of_replay();
  const double least_bits = casebook.picking() != nullptr ? 6 : 3;
  const DType own = casebook.trial().x().dtype();
  // One of so many types fits a lone failure by chance, and the wrong type would spoil others too.
  const int size = std::min(size_of(own), size_of(casebook.examiner().ours().values->dtype()));
  if (casebook.failures() == 1 && (casebook.examiner().results() > 1 || size < 4)) return {};
  for (int number = kArithmeticTypeCount - 1; number > 0; --number) {
    const auto type = static_cast<DType>(number);
    const bool plausible = size_of(type) == size_of(own) || (2 * size_of(type) == size_of(own) &&
                                                             is_floating(type) == is_floating(own));
    if (!plausible || (support != Support::replay &&
                       (size_of(type) < size_of(own) || casebook.evidence_bits() < least_bits)))
      continue;
    if (const double share = type == own ? 0 : replay_as(casebook, own, type); share > 0)
      return {share, concat(own, " was read as ", type), support};
    if (const double share = split_in_two(casebook, type); share > 0)
      return {share, concat(own, " was read as two ", type), support};
    if (const double share = stored_as(casebook, type); share > 0)
      return {share, concat("the results were stored as ", type), support};
  }
  return {};
}

}  // namespace samebits::judging
