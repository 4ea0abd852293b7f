#include "bindings.hpp"
#include "ops/select/names.hpp"

namespace samebits::python {
namespace {

void bind_arg(nb::module_& module, const char* name,
              Tensor (*operation)(const View&, const ArgOptions&)) {
  module.def(
      name,
      [=](const Tensor& x, nb::handle axis, nb::handle keepdims, nb::handle ties,
          nb::handle device) {
        const auto read = [&] {
          return ArgOptions{read_axis(axis), read_flag("keepdims", keepdims),
                            parse_occurrence("ties", read_word("ties", ties)), read_device(device)};
        };
        return call(name, read, [&](const ArgOptions& options) { return operation(x, options); });
      },
      "x"_a, "axis"_a.none(), "keepdims"_a.none(), "ties"_a.none(), "device"_a.none());
}

void bind_first_last(nb::module_& module, const char* name,
                     FirstLast (*operation)(const View&, const FirstLastOptions&)) {
  module.def(
      name,
      [=](const Tensor& x, nb::handle axis, nb::handle keepdims, nb::handle device) {
        const auto read = [&] {
          return FirstLastOptions{read_axis(axis), read_flag("keepdims", keepdims),
                                  read_device(device)};
        };
        const FirstLast ends = call(
            name, read, [&](const FirstLastOptions& options) { return operation(x, options); });
        return std::pair(ends.first, ends.last);
      },
      "x"_a, "axis"_a.none(), "keepdims"_a.none(), "device"_a.none());
}

void bind_extreme(nb::module_& module, const char* name,
                  Tensor (*operation)(const View&, const ExtremeOptions&)) {
  module.def(
      name,
      [=](const Tensor& x, nb::handle axis, nb::handle keepdims, nb::handle device) {
        const auto read = [&] {
          return ExtremeOptions{read_axes(axis), read_flag("keepdims", keepdims),
                                read_device(device)};
        };
        return call(name, read,
                    [&](const ExtremeOptions& options) { return operation(x, options); });
      },
      "x"_a, "axis"_a.none(), "keepdims"_a.none(), "device"_a.none());
}

std::tuple<Tensor, Tensor, Tensor> call_mode(const Tensor& x, nb::handle axis, nb::handle keepdims,
                                             nb::handle ties, nb::handle index, nb::handle device) {
  const auto read = [&] {
    return ModeOptions{read_axis(axis), read_flag("keepdims", keepdims),
                       parse_mode_ties(read_word("ties", ties)),
                       parse_occurrence("index", read_word("index", index)), read_device(device)};
  };
  const Mode result =
      call("mode", read, [&](const ModeOptions& options) { return mode(x, options); });
  return {result.values, result.indices, result.counts};
}

}  // namespace

void bind_select(nb::module_& module) {
  bind_arg(module, "argmax", argmax);
  bind_arg(module, "argmin", argmin);
  bind_first_last(module, "argmax_first_last", argmax_first_last);
  bind_first_last(module, "argmin_first_last", argmin_first_last);
  bind_extreme(module, "max", max);
  bind_extreme(module, "min", min);
  module.def("mode", call_mode, "x"_a, "axis"_a.none(), "keepdims"_a.none(), "ties"_a.none(),
             "index"_a.none(), "device"_a.none());
}

}  // namespace samebits::python
