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
  for (const Primitive& row : kPrimitives) {
    if (!row.is_public) continue;
    all.push_back({row.name, row.operation == SB_COPY ? Form::astype : Form::elementwise,
                   row.inputs, false, row.operation});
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
  for (const PublicLayer& layer : kPublicLayers) names.push_back(layer.name);
  throw ValueError(
      concat("the operation must be one of ", join(names, ", "), "; got '", name, "'"));
}

void check_options(const Operation& operation, const JudgeOptions& options) {
  const Form form = operation.form;
  const auto allow = [&](const auto& option, const char* name, bool taken) {
    if (option && !taken) throw ValueError(concat(operation.name, " does not take ", name));
  };
  const AxisRule axis_rule = operation.row().axis;
  const bool sorts = operation.is_full_sort();
  const bool counts = form == Form::topk || form == Form::kthvalue;
  allow(options.axis, "axis", axis_rule != AxisRule::none);
  allow(options.ties, "first or last ties", form == Form::arg_extreme);
  allow(options.mode_ties, "smallest or largest ties", form == Form::mode);
  allow(options.index, "index", form == Form::mode);
  allow(options.k, "k", counts);
  allow(options.descending, "descending", sorts);
  allow(options.largest, "largest", form == Form::topk);
  allow(options.sorted, "sorted", form == Form::topk);
  allow(options.stable, "stable", sorts || form == Form::topk);
  allow(options.dtype, "dtype",
        operation.is_statistic() || form == Form::cumsum || form == Form::astype ||
            (form == Form::random && operation.name != "random_bits"));
  allow(options.size, "size", form == Form::random);
  allow(options.correction, "correction", operation.is_spread());
  allow(options.n, "n", form == Form::fourier);
  allow(options.s, "s", form == Form::fourier_axes);
  allow(options.axes, "axes", form == Form::fourier_axes);
  allow(options.norm, "norm", operation.is_fourier());
  const LayerOptions& layer = options.layer;
  allow(layer.weight || layer.bias || layer.mask || layer.eps || layer.approximate ||
            layer.causal || layer.scale || layer.stride || layer.padding || layer.dilation ||
            layer.groups || layer.reduction || layer.ignore_index || layer.label_smoothing,
        "the arguments of a layer", false);
  if (counts && !options.k) throw ValueError(concat(operation.name, " needs k"));
  if (form == Form::astype && !options.dtype) throw ValueError("astype needs dtype");

  if (!options.axis || axis_rule == AxisRule::any) return;
  if (options.axis->all() && axis_rule != AxisRule::one_or_all)
    throw ValueError(concat(operation.name, " needs one axis"));
  if (!options.axis->all() && options.axis->list().size() != 1)
    throw ValueError(concat("expected one axis, got ", options.axis->list()));
}

void check_layer_options(std::string_view name, JudgeOptions options) {
  options.axis.reset();
  options.layer = {};
  check_options({name, Form::elementwise}, options);
}

Axes axis_of(const Operation& operation, const JudgeOptions& options) {
  if (options.axis) return *options.axis;
  const DefaultAxis axis = operation.row().default_axis;
  if (axis == DefaultAxis::all) return {};
  return axis == DefaultAxis::first ? 0 : -1;
}

}  // namespace samebits::judging
