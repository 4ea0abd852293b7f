// The short path of the PyTorch mode. A call on plain tensors of the CPU whose outline has been
// seen before is recognised, given its results and computed here, with no Python in between.

#include <nanobind/stl/shared_ptr.h>

#include <bit>
#include <unordered_map>

#include "bindings.hpp"
#include "graph/program.hpp"

namespace samebits::python {
namespace {

/// The table behind `__dlpack_c_exchange_api__`, as far as we use it, in major version 1 of DLPack.
struct ExchangeApi {
  std::uint32_t major;
  std::uint32_t minor;
  const void* previous;
  std::array<const void*, 3> owning_exchanges;
  int (*describe)(void* tensor, nb::dlpack::dltensor* description);
};

/// What we need of PyTorch. It is never destroyed, since Python may be gone by then.
struct Torch {
  nb::object module = nb::module_::import_("torch");
  nb::object tensor = module.attr("Tensor");
  nb::object parameter = module.attr("nn").attr("Parameter");
  nb::object device = module.attr("device");
  nb::object cpu = device("cpu");
  nb::tuple singletons =
      nb::make_tuple(module.attr("dtype"), module.attr("layout"), module.attr("memory_format"));
  nb::object is_neg = tensor.attr("is_neg");
  nb::object default_dtype = module.attr("get_default_dtype");
  nb::object count_of_modes = module.attr("_C").attr("_len_torch_dispatch_stack");
  nb::object is_tracing = module.attr("_C").attr("_is_tracing");
  nb::object empty_strided = module.attr("empty_strided");
  nb::object keywords_of_empty = nb::make_tuple(interned("dtype"), interned("device"));
  const ExchangeApi* api = static_cast<const ExchangeApi*>(
      nb::cast<nb::capsule>(tensor.attr("__dlpack_c_exchange_api__")).data("dlpack_exchange_api"));

  static nb::object interned(const char* text) {
    return nb::steal(PyUnicode_InternFromString(text));
  }

  static const Torch& get() {
    // The GIL guards it. A static's own lock could deadlock with the import.
    static const Torch* made = nullptr;
    if (made == nullptr) made = new Torch;
    return *made;
  }
};

/// The tensors of a call and its numbers, and as a key all else that its program depends on.
class Outline {
 public:
  /// With `takes_numbers`, any number but 0 and 1 is a parameter of the program.
  Outline(nb::handle func, const nb::tuple& args, const nb::dict& kwargs, bool takes_numbers)
      : takes_numbers_(takes_numbers) {
    key.reserve(256);
    views.reserve(4);
    // Another mode or a tracer has to see what becomes of the call.
    is_plain = torch_.api->major == 1 && torch_.api->describe != nullptr &&
               PyObject_IsTrue(torch_.count_of_modes().ptr()) == 0 &&
               torch_.is_tracing().is(Py_False);
    put(func.ptr());
    put(torch_.default_dtype().ptr());
    is_plain = is_plain && add(args);
    for (const auto& [name, x] : kwargs) is_plain = is_plain && add(name) && add(x);
  }

  bool is_plain;
  std::string key;
  std::vector<nb::handle> tensors;
  std::vector<View> views;
  /// Empty if every tensor is aligned.
  std::vector<int> misalignments;
  std::vector<Operand> numbers;

  /// Nothing unless its real elements simply lie in the host's memory. The view is aligned, and the
  /// elements lie so many bytes later.
  static std::optional<std::pair<View, int>> view_of(nb::handle x) {
    nb::dlpack::dltensor given;
    if (Torch::get().api->describe(x.ptr(), &given) != 0) {
      PyErr_Clear();
      return std::nullopt;
    }
    using Code = nb::dlpack::dtype_code;
    const auto code = static_cast<Code>(given.dtype.code);
    if (given.device.device_type != nb::device::cpu::value || given.ndim > kMaxRank ||
        code == Code::Complex || code > Code::Bool || given.dtype.bits < 8)
      return std::nullopt;
    const Shape shape(given.shape, given.shape + given.ndim);
    if (given.data == nullptr && element_count(shape) > 0) return std::nullopt;
    const DType dtype = dtype_from(given.dtype);
    const std::uintptr_t address = std::bit_cast<std::uintptr_t>(given.data) + given.byte_offset;
    const std::uintptr_t misalignment = address & static_cast<std::uintptr_t>(size_of(dtype) - 1);
    return std::pair(View({std::bit_cast<const void*>(address - misalignment)}, dtype, shape,
                          {given.strides, given.strides + given.ndim}),
                     static_cast<int>(misalignment));
  }

 private:
  template <class... Plain>
  void put(const Plain&... values) {
    (key.append(reinterpret_cast<const char*>(&values), sizeof(Plain)),
     ...);  // NOLINT(bugprone-sizeof-expression)
  }

  template <class Number>
  bool add_number(Number x) {
    if (takes_numbers_ && x != 0 && x != 1) {
      numbers.emplace_back(x);
      put('?');
    } else {
      put('=', x);
    }
    return true;
  }

  bool add_tensor(nb::handle x) {
    const auto found = view_of(x);
    if (!found || !torch_.is_neg(x).is(Py_False)) return false;
    const auto& [view, misalignment] = *found;
    put(view.dtype(), view.rank());
    for (int axis = 0; axis < view.rank(); ++axis) put(view.shape()[axis], view.strides()[axis]);
    tensors.push_back(x);
    views.push_back(view);
    if (misalignment != 0 || !misalignments.empty()) misalignments.resize(views.size());
    if (misalignment != 0) misalignments.back() = misalignment;
    return true;
  }

  bool add(nb::handle x) {
    const nb::handle type = x.type();
    if (type.is(torch_.tensor) || type.is(torch_.parameter)) {
      put('T');
      return add_tensor(x);
    }
    put('o', type.ptr());
    if (PyFloat_CheckExact(x.ptr())) return add_number(PyFloat_AsDouble(x.ptr()));
    if (std::int64_t whole = 0; PyLong_CheckExact(x.ptr()))
      return nb::try_cast(x, whole) && add_number(whole);
    if (nb::isinstance<nb::list>(x) || nb::isinstance<nb::tuple>(x)) {
      const Py_ssize_t count = PySequence_Size(x.ptr());
      put(count);
      // The sequence keeps each item alive.
      for (Py_ssize_t i = 0; i < count; ++i) {
        if (!add(nb::steal(PySequence_GetItem(x.ptr(), i)))) return false;
      }
      return true;
    }
    if (nb::isinstance<nb::str>(x)) {
      const auto text = nb::cast<std::string_view>(x);
      put(text.size());
      key += text;
      return true;
    }
    if (type.is(torch_.device)) return x.equal(torch_.cpu);
    put(x.ptr());
    const auto has_type = [&](nb::handle kind) { return type.is(kind); };
    return x.is_none() || nb::isinstance<nb::bool_>(x) || has_type(torch_.singletons[0]) ||
           has_type(torch_.singletons[1]) || has_type(torch_.singletons[2]);
  }

  const Torch& torch_ = Torch::get();
  bool takes_numbers_;
};

/// How a program runs on PyTorch's tensors.
struct HostCall {
  std::string name;
  std::shared_ptr<const graph::Program> program;
  /// For each result: None, or the shape, strides and type of a new tensor, or the number of the
  /// tensor that it overwrites, or a function that makes PyTorch's tensor of one of ours.
  nb::tuple results;
  /// The numbers of the tensors that take the program's further results.
  std::vector<int> updated;
  /// Each gives a key, as one more input.
  nb::tuple draws;

  [[nodiscard]] nb::object run(Outline& call, nb::handle device) const {
    // Only an input may be misaligned.
    const auto writes = [](nb::handle how) { return nb::isinstance<nb::int_>(how); };
    if (!call.misalignments.empty() &&
        (!updated.empty() || (!results.empty() && writes(results[0]))))
      return nb::borrow(Py_NotImplemented);
    const Torch& torch = Torch::get();
    std::vector<nb::object> made;
    std::vector<std::optional<MutableView>> targets;
    made.reserve(results.size());
    targets.reserve(results.size() + updated.size());
    for (const nb::handle how : results) {
      if (writes(how)) {
        made.push_back(nb::borrow(call.tensors.at(nb::cast<int>(how))));
        targets.emplace_back(call.views[nb::cast<int>(how)]);
      } else if (nb::isinstance<nb::tuple>(how)) {
        const std::array<PyObject*, 4> arguments = {PyTuple_GetItem(how.ptr(), 0),
                                                    PyTuple_GetItem(how.ptr(), 1),
                                                    PyTuple_GetItem(how.ptr(), 2), torch.cpu.ptr()};
        made.push_back(nb::steal(PyObject_Vectorcall(torch.empty_strided.ptr(), arguments.data(), 2,
                                                     torch.keywords_of_empty.ptr())));
        if (!made.back().is_valid()) throw nb::python_error();
        const auto found = Outline::view_of(made.back());
        if (!found) return nb::borrow(Py_NotImplemented);
        targets.emplace_back(found->first);
      } else {
        made.push_back(nb::borrow(how));
        if (!how.is_none()) targets.emplace_back();
      }
    }
    for (const int number : updated) targets.emplace_back(call.views.at(number));
    graph::Tensors keys;
    for (const nb::handle draw : draws)
      call.views.push_back(keys.emplace_back(nb::cast<Tensor>(draw())));
    if (!call.misalignments.empty()) call.misalignments.resize(call.views.size());
    const graph::Tensors computed = python::call(
        name, [&] { return read_device(device).value_or(Device()); },
        [&](Device place) {
          return entry_point(name, [&] {
            return program->run(call.views, targets, place, Device(),
                                {call.numbers, call.misalignments});
          });
        });
    std::size_t next = 0;
    for (nb::object& result : made) {
      if (result.is_none()) continue;
      if (!targets[next]) result = result(computed[next]);
      ++next;
    }
    if (made.size() == 1) return made[0];
    return nb::tuple(nb::cast(made));
  }
};

class KnownCalls {
 public:
  explicit KnownCalls(std::size_t most) : most_(most) {}

  /// Gives NotImplemented for a call that it does not know, and Ellipsis for one left to PyTorch.
  nb::object run(nb::handle func, const nb::tuple& args, const nb::dict& kwargs, bool takes_numbers,
                 nb::handle device) const {
    Outline call(func, args, kwargs, takes_numbers);
    const auto found = call.is_plain ? calls_.find(call.key) : calls_.end();
    if (found == calls_.end()) return nb::borrow(Py_NotImplemented);
    // Another thread may forget the call while this one computes.
    const nb::object known = found->second;
    return known.is_none() ? nb::borrow(Py_Ellipsis)
                           : nb::cast<const HostCall&>(known).run(call, device);
  }

  void remember(nb::handle func, const nb::tuple& args, const nb::dict& kwargs, bool takes_numbers,
                nb::handle how) {
    Outline call(func, args, kwargs, takes_numbers);
    if (!call.is_plain) return;
    if (calls_.size() >= most_) clear();
    calls_.emplace(std::move(call.key), nb::borrow(how));
  }

  /// The table is whole again before any object of Python's is let go.
  void clear() { std::exchange(calls_, {}); }

 private:
  std::size_t most_;
  std::unordered_map<std::string, nb::object> calls_;
};

}  // namespace

void bind_known_calls(nb::module_& module) {
  nb::class_<HostCall>(module, "HostCall", "How a program runs on PyTorch's tensors on the CPU.")
      .def(nb::init<std::string, std::shared_ptr<const graph::Program>, nb::tuple, std::vector<int>,
                    nb::tuple>(),
           "name"_a, "program"_a, "results"_a, "updated"_a, "draws"_a,
           nb::sig("def __init__(self, name: str, program: Program, results: tuple[object, ...], "
                   "updated: list[int], draws: tuple[object, ...]) -> None"))
      .def(
          "run",
          [](const HostCall& how, const nb::tuple& tensors, nb::handle device) {
            Outline call(nb::none(), tensors, nb::dict(), false);
            return call.is_plain ? how.run(call, device) : nb::borrow(Py_NotImplemented);
          },
          nb::sig(
              "def run(self, tensors: tuple[object, ...], device: str | None, /) -> typing.Any"),
          nb::arg(), nb::arg().none());
  nb::class_<KnownCalls>(module, "KnownCalls", "Calls of PyTorch's, by their outlines.")
      .def(nb::init<std::size_t>(), "most"_a)
      .def("run", &KnownCalls::run,
           nb::sig("def run(self, func: object, args: object, kwargs: object, takes_numbers: bool, "
                   "device: str | None, /) -> typing.Any"),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def(
          "remember", &KnownCalls::remember,
          nb::sig(
              "def remember(self, func: object, args: object, kwargs: object, takes_numbers: bool, "
              "how: HostCall | None, /) -> None"),
          nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("clear", &KnownCalls::clear);
}

}  // namespace samebits::python
