#include "core/text.hpp"
#include "judge/causes/causes.hpp"

namespace samebits::judging {
namespace {

/// Converts the inputs that hold elements, and the values if `with_values`.
template <class Convert>
Trial converted(const Trial& trial, bool with_values, const Convert& convert) {
  Trial changed = trial;
  for (std::size_t i = 0; i < changed.inputs.size(); ++i) {
    Input& input = changed.inputs[i];
    if (!input.number && !(trial.form() == Form::index_add && i == 1))
      input.array = convert(input.array);
  }
  if (with_values && changed.got.values) changed.got.values = convert(*changed.got.values);
  return changed;
}

/// Whether hardly any element, at most 1 in 256, ranks between their pick and ours.
bool is_near_tie(PickingExaminer& examiner, std::int64_t result) {
  const std::int64_t row = examiner.row_of(result);
  const Outputs& got = examiner.got();
  if (examiner.assess(result).flaw != Flaw::loser || !(got.indices || got.values)) return false;
  const std::int64_t theirs = examiner.key_of(
      got.indices ? examiner.element(row, load_as<std::int64_t>(got.indices->bytes(), result))
                  : bits_at(*got.values, result));
  const std::int64_t ours = examiner.key_of(bits_at(*examiner.ours().values, result));
  const std::vector<std::int64_t> keys = examiner.keys(row);
  const auto between = std::ranges::count_if(keys, [&](std::int64_t key) {
    return key > std::min(theirs, ours) && key < std::max(theirs, ours);
  });
  return between <= examiner.length() / 256 && std::ranges::find(keys, theirs) != keys.end();
}

/// Where narrowing makes a tie of much of a row, it would excuse any lone pick. That must then be
/// the very one that the narrowed row gives.
double replay(const Casebook& casebook, const Trial& narrowed) {
  const double share = casebook.replay(narrowed);
  PickingExaminer* examiner = casebook.picking();
  if (share == 0 || examiner == nullptr || casebook.failures() > 1 || casebook.trial().printing)
    return share;
  const std::int64_t result = casebook.failed()[0];
  const auto slot = examiner->got().indices ? &Outputs::indices : &Outputs::values;
  const std::optional<Tensor>& theirs = examiner->got().*slot;
  const std::unique_ptr<Examiner> again = examine(narrowed);
  const bool is_the_one =
      theirs && bits_at(*theirs, result) == bits_at(*(again->ours().*slot), result);
  // All that overflows ties, which says little unless the infinity shows.
  const bool overflows =
      std::isinf(value_at(*again->ours().values, result)) &&
      !(examiner->got().values && std::isinf(value_at(*examiner->got().values, result)));
  if (overflows) return 0;
  return is_the_one || is_near_tie(*examiner, result) ? share : 0;
}

/// The whole operation was done in `type`, so its results are numbers of that type.
double computed_in(const Casebook& casebook, DType type) {
  const std::optional<Tensor>& values = casebook.trial().got.values;
  if (casebook.operation().picks() || casebook.trial().options.dtype) return 0;
  if (casebook.failures() < casebook.examiner().results() / 64) return 0;
  if (casebook.failures() == 1 && size_of(values->dtype()) <= size_of(type)) return 0;
  const auto convert = [&](const Tensor& x) {
    return astype(x, is_complex(x.dtype()) ? DType::complex64 : type);
  };
  if (is_complex(values->dtype()) && type != DType::float32) return 0;
  const Tensor back = packed(astype(convert(*values), values->dtype()));
  const bool fits = casebook.share_fitting([&](std::int64_t result) {
    return bits_at(back, result) == bits_at(*values, result) || std::isnan(value_at(back, result));
  }) > 0;
  return fits ? casebook.replay(converted(casebook.trial(), true, convert)) : 0;
}

Explanation narrow_integers(const Casebook& casebook) {
  const Trial& trial = casebook.trial();
  const DType own = trial.x().dtype();
  for (const DType type : {DType::float64, DType::float32, DType::int32, DType::uint32,
                           DType::float16, DType::bfloat16}) {
    // Some accelerators compare in 16 bits alone.
    if (size_of(own) < size_of(type) || (is_integer(type) && size_of(own) == size_of(type)) ||
        (size_of(type) == 2 && !trial.operation.picks()))
      continue;
    const auto there_and_back = [&](const Tensor& x) { return astype(astype(x, type), x.dtype()); };
    double share = replay(casebook, converted(trial, trial.operation.picks(), there_and_back));
    if (share == 0 && is_integer(casebook.examiner().ours().values->dtype()) &&
        trial.operation.is_elementwise())
      share = computed_in(casebook, type);
    if (share > 0) return {share, std::string(name_of(type))};
  }
  return {};
}

/// The inputs were rounded or cut to `format`.
double read_in(const Casebook& casebook, Precision format) {
  // A format with only a few digits fewer holds a lone value by chance.
  const int lost = Grid::of(casebook.trial().x().dtype()).digits - Grid::of(format).digits;
  if (casebook.failures() == 1 && casebook.picking() == nullptr && lost > 0 && lost < 8) return 0;
  for (const auto narrow : {&Grid::round, &Grid::truncate}) {
    if (const double share = replay(casebook, casebook.trial().with_operands(format, narrow));
        share > 0)
      return share;
  }
  return 0;
}

Explanation narrow_floats(const Casebook& casebook) {
  for (const Precision format : narrower_than(Grid::of(casebook.trial().x().dtype()))) {
    if (const double share = read_in(casebook, format); share > 0) {
      const bool twin = format == Precision::tf32 && read_in(casebook, Precision::float16) > 0;
      return {share, concat(name_of(format), twin ? " or float16" : "")};
    }
    if (const double share =
            format == Precision::tf32 ? 0 : computed_in(casebook, parse_dtype(name_of(format)));
        share > 0)
      return {share, concat("all was done in ", name_of(format))};
  }
  return {};
}

}  // namespace

Explanation narrow_operands(const Casebook& casebook) {
  if (!casebook.can_replay()) return {};
  Explanation found = is_floating(casebook.trial().x().dtype()) ? narrow_floats(casebook)
                                                                : narrow_integers(casebook);
  found.support = casebook.support_of_replay();
  return found;
}

}  // namespace samebits::judging
