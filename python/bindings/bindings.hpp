#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <string_view>

#include "core/entry_point.hpp"
#include "samebits/samebits.hpp"

namespace samebits::python {

namespace nb = nanobind;
using namespace nb::literals;

void bind_tensor(nb::module_& module);
void bind_select(nb::module_& module);
void bind_sort(nb::module_& module);
void bind_sum(nb::module_& module);
void bind_elementwise(nb::module_& module);
void bind_fft(nb::module_& module);
void bind_recipes(nb::module_& module);
void bind_judge(nb::module_& module);
void bind_cases(nb::module_& module);

// Arguments arrive as plain objects, so that a bad one gets a message that names it.
std::int64_t read_integer(std::string_view name, nb::handle value);
bool read_flag(std::string_view name, nb::handle value);
std::string_view read_word(std::string_view name, nb::handle value);
double read_real(std::string_view name, nb::handle value);
std::int64_t read_one_axis(nb::handle axis);
std::optional<std::int64_t> read_axis(nb::handle axis);
Axes read_axes(nb::handle axis);
std::optional<DType> read_dtype(nb::handle name);
std::optional<Device> read_device(nb::handle device);
std::optional<Shape> read_list(std::string_view name, nb::handle list);
/// A length or a list of them.
Shape read_size(nb::handle size);
fft::Norm read_norm(nb::handle norm);
/// Each a Tensor or a Python number.
std::vector<Operand> read_operands(const nb::list& given);

nb::tuple to_tuple(const Shape& shape);
nb::object to_numpy(const Tensor& tensor);

/// Python ends a daemon thread that asks for the GIL at exit by unwinding its stack, which would
/// abort the process from nanobind's guard. Such a thread waits here for the end instead.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Reads the options, naming the operation in any error, then works with the GIL released.
template <class ReadOptions, class Work>
auto call(std::string_view operation, const ReadOptions& read_options, const Work& work) {
  return naming_errors(operation, [&] {
    const auto options = read_options();
    const WithoutGil released;
    return work(options);
  });
}

}  // namespace samebits::python
