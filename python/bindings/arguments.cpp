#include "bindings.hpp"
#include "core/text.hpp"
#include "ops/fft/names.hpp"

namespace samebits::python {
namespace {

std::string shown(nb::handle value) { return nb::repr(value).c_str(); }

template <class Overflow>
std::int64_t integer_of(std::string_view name, nb::handle value, const char* expected) {
  const nb::object index =
      PyBool_Check(value.ptr()) ? nb::object() : nb::steal(PyNumber_Index(value.ptr()));
  if (!index.is_valid()) {
    PyErr_Clear();
    throw TypeError(concat(name, " must be ", expected, ", got ", shown(value)));
  }
  std::int64_t number = 0;
  if (!nb::try_cast(index, number))
    throw Overflow(concat(name, ' ', shown(value), " is out of range"));
  return number;
}

}  // namespace

std::int64_t read_integer(std::string_view name, nb::handle value) {
  return integer_of<ValueError>(name, value, "an integer");
}

bool read_flag(std::string_view name, nb::handle value) {
  if (PyNumber_Check(value.ptr()) == 0)
    throw TypeError(concat(name, " must be True or False, got ", shown(value)));
  return static_cast<bool>(nb::bool_(value));
}

std::string_view read_word(std::string_view name, nb::handle value) {
  std::string_view word;
  if (!nb::try_cast(value, word))
    throw TypeError(concat(name, " must be a string, got ", shown(value)));
  return word;
}

double read_real(std::string_view name, nb::handle value) {
  double number = 0;
  if (!nb::try_cast(value, number))
    throw TypeError(concat(name, " must be a real number, got ", shown(value)));
  return number;
}

std::int64_t read_one_axis(nb::handle axis) {
  return integer_of<IndexError>("axis", axis, "one integer");
}

std::optional<std::int64_t> read_axis(nb::handle axis) {
  if (axis.is_none()) return std::nullopt;
  return integer_of<IndexError>("axis", axis, "one integer or None");
}

Axes read_axes(nb::handle axis) {
  constexpr const char* kExpected = "an integer, a tuple of integers or None";
  if (axis.is_none()) return {};
  if (!nb::isinstance<nb::tuple>(axis) && !nb::isinstance<nb::list>(axis)) {
    return integer_of<IndexError>("axis", axis, kExpected);
  }
  PerAxis<std::int64_t> list;
  for (const nb::handle item : axis)
    list.push_back(integer_of<IndexError>("axis", item, kExpected));
  return Axes(list);
}

std::optional<DType> read_dtype(nb::handle name) {
  if (name.is_none()) return std::nullopt;
  return parse_dtype(read_word("dtype", name));
}

std::optional<Device> read_device(nb::handle device) {
  if (device.is_none()) return std::nullopt;
  // It goes through str(), so that an entry of devices() or a torch.device serves as well.
  return Device(read_word("device", nb::str(device)));
}

fft::Norm read_norm(nb::handle norm) {
  return norm.is_none() ? fft::Norm::backward : fft::parse_norm(read_word("norm", norm));
}

std::optional<Shape> read_list(std::string_view name, nb::handle list) {
  if (list.is_none()) return std::nullopt;
  if (PySequence_Check(list.ptr()) == 0) return Shape{read_integer(name, list)};
  Shape items;
  for (const nb::handle item : list) items.push_back(read_integer(concat("each of ", name), item));
  return items;
}

Shape read_size(nb::handle size, std::string_view name) {
  if (const std::optional<Shape> shape = read_list(name, size)) return *shape;
  throw TypeError(concat(name, " must be a length or a shape, got None"));
}

nb::tuple to_tuple(const Shape& shape) {
  return nb::tuple(nb::cast(std::vector(shape.begin(), shape.end())));
}

}  // namespace samebits::python
