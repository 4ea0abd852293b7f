#include "judge/examiner.hpp"

#include <cstring>
#include <stdexcept>

#include "core/text.hpp"

namespace samebits::judging {

bool Examiner::same_bits(std::int64_t first, std::int64_t count) const {
  if (trial_.output_was_rounded) return false;
  return std::all_of(Outputs::kAll.begin(), Outputs::kAll.end(), [&](const auto slot) {
    if (!(got().*slot)) return true;
    const Tensor& theirs = *(got().*slot);
    const std::int64_t size = size_of(theirs.dtype());
    return std::memcmp(theirs.bytes() + first * size, (ours_.*slot)->bytes() + first * size,
                       count * size) == 0;
  });
}

void Examiner::convert_output(DType due) {
  Tensor& values = *trial_.got.values;
  const DType own = values.dtype();
  if (own == due || !is_floating(own) || !is_floating(due) || is_complex(own) != is_complex(due))
    return;
  trial_.output_type = own;
  trial_.output_was_rounded = any_value(
      values, [grid = Grid::of(due)](double x) { return !std::isnan(x) && grid.round(x) != x; });
  values = astype(values, due);
}

void Examiner::expect(Outputs ours, const std::optional<Shape>& kept) {
  ours_ = std::move(ours);
  if (std::optional<Tensor>& values = trial_.got.values) {
    const DType due = ours_.values->dtype();
    // Libraries differ on the width of an integer sum.
    if (trial_.operation.is_sum() && trial_.form() != Form::index_add && is_integer(due) &&
        is_integer(values->dtype()))
      values = astype(*values, due);
    if (std::exchange(trial_.may_convert_output, false)) convert_output(due);
    if (values->dtype() != due) {
      throw TypeError(concat("expected values of type ", due, " from ", trial_.operation.name,
                             " on this input, got ", values->dtype()));
    }
  }
  for (const auto slot : Outputs::kAll) {
    std::optional<Tensor>& output = trial_.got.*slot;
    if (!output) continue;
    const bool lone = output->size() == 1 && results() == 1;
    if (!lone && output->shape() != shape() && output->shape() != kept) {
      throw ValueError(concat("expected an output of shape ", shape(), " from ",
                              trial_.operation.name, " on this input, got ", output->shape()));
    }
    output = reshaped(*output, shape());
  }
}

std::unique_ptr<Examiner> examine(const Trial& trial) {
  switch (trial.operation.family()) {
    case Family::selection:
      return examine_selection(trial);
    case Family::sort:
      return examine_sort(trial);
    case Family::sum:
      return examine_sum(trial);
    case Family::matmul:
      return examine_matmul(trial);
    case Family::softmax:
      return examine_softmax(trial);
    case Family::random:
      return examine_random(trial);
    case Family::fourier:
      return examine_fourier(trial);
    case Family::elementwise:
      return trial.form() == Form::astype && is_storage(*trial.options.dtype)
                 ? examine_storage_cast(trial)
                 : examine_elementwise(trial);
  }
  throw std::logic_error("an operation has no family");
}

DType result_type(std::string_view operation, const std::vector<Operand>& inputs,
                  const JudgeOptions& options) {
  const Trial trial = make_trial(operation, inputs, {}, options);
  return trial.operation.picks() ? trial.x().dtype() : examine(trial)->ours().values->dtype();
}

}  // namespace samebits::judging
