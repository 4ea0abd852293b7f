#include "bindings.hpp"
#include "core/text.hpp"
#include "device/accelerator.hpp"
#include "device/kernel_source.hpp"
#include "device/nvrtc.hpp"

namespace samebits::python {
namespace {

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const TypeError& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  } catch (const ValueError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const IndexError& error) {
    PyErr_SetString(PyExc_IndexError, error.what());
  } catch (const MemoryError& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  }
}

void bind_devices(nb::module_& module) {
  nb::class_<DeviceInfo>(module, "Device",
                         "A device that is usable here. Pass it, or its name, as `device=`.")
      .def_prop_ro("name", [](const DeviceInfo& info) { return info.device.name(); })
      .def_ro("description", &DeviceInfo::description)
      .def("__str__", [](const DeviceInfo& info) { return info.device.name(); })
      .def("__repr__", [](const DeviceInfo& info) {
        return concat("<Device ", info.device, ": ", info.description, '>');
      });
  module.def("devices", devices, nb::call_guard<WithoutGil>());
  module.def("add_nvrtc_directory", add_nvrtc_directory, "directory"_a);
  module.def("kernel_hash", kernel_hash);
}

void bind_threads(nb::module_& module) {
  module.def(
      "set_num_threads",
      [](nb::handle count) {
        const std::int64_t number = read_integer("set_num_threads: the count", count);
        set_num_threads(static_cast<int>(std::clamp<std::int64_t>(number, INT32_MIN, INT32_MAX)));
      },
      "count"_a.none(), nb::sig("def set_num_threads(count: int) -> None"));
  module.def("get_num_threads", get_num_threads);
}

}  // namespace
}  // namespace samebits::python

NB_MODULE(_core, module) {
  using namespace samebits::python;
  // Daemon threads and other frameworks may rightly hold tensors at exit.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  nb::exception<samebits::DeviceError>(module, "DeviceError", PyExc_RuntimeError).attr("__doc__") =
      "A device that is unknown, absent or unfit, or whose driver failed.";
  const nb::exception<samebits::Float64Refusal> refusal(module, "Float64Refusal",
                                                        module.attr("DeviceError"));
  module.def("version", [] { return std::string_view(SAMEBITS_VERSION); });
  close_loans_at_exit();
  bind_devices(module);
  bind_threads(module);
  bind_tensor(module);
  bind_select(module);
  bind_sort(module);
  bind_sum(module);
  bind_elementwise(module);
  bind_fft(module);
  bind_matmul(module);
  bind_softmax(module);
  bind_random(module);
  bind_graph(module);
  bind_known_calls(module);
  bind_float_mode(module);
  bind_fingerprint(module);
  bind_judge(module);
  bind_cases(module);
}
