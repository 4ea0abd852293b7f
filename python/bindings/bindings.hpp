#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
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
#include "lenders.hpp"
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
void bind_matmul(nb::module_& module);
void bind_softmax(nb::module_& module);
void bind_random(nb::module_& module);
void bind_graph(nb::module_& module);
void bind_known_calls(nb::module_& module);
void bind_float_mode(nb::module_& module);
void bind_fingerprint(nb::module_& module);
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
Shape read_size(nb::handle size, std::string_view name = "size");
fft::Norm read_norm(nb::handle norm);
/// A Tensor or a Python number.
Operand read_operand(nb::handle x);
std::vector<Operand> read_operands(const nb::list& given);

/// Throws TypeError.
DType dtype_from(nb::dlpack::dtype given);

nb::tuple to_tuple(const Shape& shape);
nb::object to_numpy(const Tensor& tensor);

/// Python ends a daemon thread that asks for the GIL at exit by unwinding its stack, which would
/// abort the process from a destructor. Such a thread waits here for the end instead.
template <class Acquire>
auto acquire_or_pause(const Acquire& acquire) {
  try {
    return acquire();
  } catch (...) {
    while (true) pause();
  }
}

class WithGil {
 public:
  WithGil() = default;
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = acquire_or_pause(PyGILState_Ensure);
};

/// For what holds objects of Python's, and may be dropped without the GIL.
template <class T>
std::shared_ptr<T> shared_with_gil(T value) {
  return {new T(std::move(value)), [](T* held) {
            const WithGil locked;
            delete held;
          }};
}

/// Spans a binding's work, and settles the loans among its arguments however that work ends.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    loans_.settle();
    acquire_or_pause([&] { PyEval_RestoreThread(state_); });
  }

 private:
  LoansInUse loans_;
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Reads the options, naming the operation in any error, then works with the GIL released.
template <class ReadOptions, class Work>
auto call(std::string_view operation, const ReadOptions& read_options, const Work& work) {
  return naming_errors(operation, [&] {
    try {
      const auto options = read_options();
      const WithoutGil released;
      return work(options);
    } catch (...) {
      forget_arguments();
      throw;
    }
  });
}

}  // namespace samebits::python
