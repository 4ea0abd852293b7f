#include "judge/operations.hpp"

#include <vector>

#include "core/text.hpp"
#include "ops/elementwise/elementwise.hpp"

namespace samebits::judging {
namespace {

std::vector<Operation> list_operations() {
  std::vector<Operation> all = {{"argmax", Form::arg_extreme},
                                {"argmin", Form::arg_extreme, 1, true},
                                {"argmax_first_last", Form::first_last},
                                {"argmin_first_last", Form::first_last, 1, true},
                                {"max", Form::extreme},
                                {"min", Form::extreme, 1, true},
                                {"mode", Form::mode},
                                {"sort", Form::sort},
                                {"argsort", Form::argsort},
                                {"topk", Form::topk},
                                {"kthvalue", Form::kthvalue},
                                {"median_low", Form::median},
                                {"cummax", Form::running},
                                {"cummin", Form::running, 1, true},
                                {"sum", Form::sum},
                                {"mean", Form::mean},
                                {"norm", Form::norm},
                                {"var", Form::var},
                                {"std", Form::deviation},
                                {"vecdot", Form::vecdot, 2},
                                {"cumsum", Form::cumsum},
                                {"index_add", Form::index_add, 3},
                                {"matmul", Form::matmul, 2},
                                {"softmax", Form::softmax},
                                {"log_softmax", Form::log_softmax},
                                {"random_bits", Form::random},
                                {"random_uniform", Form::random},
                                {"random_normal", Form::random}};
  for (int number = 0; number < std::ssize(kSignatures); ++number) {
    const Signature& signature = kSignatures.at(number);
    all.push_back({signature.name, number == SB_COPY ? Form::astype : Form::elementwise,
                   signature.inputs, false, number});
  }
  for (const std::string_view name : {"fft", "ifft", "rfft", "irfft", "fft2", "ifft2", "rfft2",
                                      "irfft2", "fftn", "ifftn", "rfftn", "irfftn"})
    all.push_back(
        {name, name.back() == 't' ? Form::fourier : Form::fourier_axes, 1, name[0] == 'i'});
  return all;
}

}  // namespace

const Operation& find_operation(std::string_view name) {
  static const auto& all = *new std::vector<Operation>(list_operations());
  std::vector<std::string_view> names;
  for (const Operation& operation : all) {
    if (operation.name == name) return operation;
    names.push_back(operation.name);
  }
  throw ValueError(
      concat("the operation must be one of ", join(names, ", "), "; got '", name, "'"));
}

void check_options(const Operation& operation, const JudgeOptions& options) {
  const Form form = operation.form;
  const auto allow = [&](const auto& option, const char* name, bool taken) {
    if (option && !taken) throw ValueError(concat(operation.name, " does not take ", name));
  };
  const bool sorts = form == Form::sort || form == Form::argsort;
  const bool counts = form == Form::topk || form == Form::kthvalue;
  const bool is_statistic = form >= Form::sum && form <= Form::deviation;
  allow(options.axis, "axis",
        !operation.is_elementwise() && form != Form::fourier_axes && form != Form::matmul &&
            form != Form::random);
  allow(options.ties, "first or last ties", form == Form::arg_extreme);
  allow(options.mode_ties, "smallest or largest ties", form == Form::mode);
  allow(options.index, "index", form == Form::mode);
  allow(options.k, "k", counts);
  allow(options.descending, "descending", sorts);
  allow(options.largest, "largest", form == Form::topk);
  allow(options.sorted, "sorted", form == Form::topk);
  allow(options.stable, "stable", sorts || form == Form::topk);
  allow(options.dtype, "dtype",
        is_statistic || form == Form::cumsum || form == Form::astype ||
            (form == Form::random && operation.name != "random_bits"));
  allow(options.size, "size", form == Form::random);
  allow(options.correction, "correction", operation.is_spread());
  allow(options.n, "n", form == Form::fourier);
  allow(options.s, "s", form == Form::fourier_axes);
  allow(options.axes, "axes", form == Form::fourier_axes);
  allow(options.norm, "norm", operation.is_fourier());
  if (counts && !options.k) throw ValueError(concat(operation.name, " needs k"));
  if (form == Form::astype && !options.dtype) throw ValueError("astype needs dtype");

  if (!options.axis || is_statistic || form == Form::extreme) return;
  const bool takes_all = operation.reduces() && form != Form::vecdot;
  if (options.axis->all() && !takes_all)
    throw ValueError(concat(operation.name, " needs one axis"));
  if (!options.axis->all() && options.axis->list().size() != 1)
    throw ValueError(concat("expected one axis, got ", options.axis->list()));
}

Axes axis_of(const Operation& operation, const JudgeOptions& options) {
  if (options.axis) return *options.axis;
  const Form form = operation.form;
  if (form <= Form::extreme || (form >= Form::sum && form <= Form::deviation)) return {};
  return form == Form::index_add ? 0 : -1;
}

}  // namespace samebits::judging
