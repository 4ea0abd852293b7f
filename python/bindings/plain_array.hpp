#pragma once

// The quickest way into a NumPy array, for calls so short that a DLPack exchange would show.

#include "bindings.hpp"

namespace samebits::python {

class PlainArray {
 public:
  PlainArray() = default;
  PlainArray(const PlainArray&) = delete;
  PlainArray& operator=(const PlainArray&) = delete;
  ~PlainArray() { PyBuffer_Release(&buffer_); }

  /// Valid while this object lives. Nothing unless `x` is just an ndarray that needs no copy.
  std::optional<View> borrow(nb::handle x) {
    static const nb::handle ndarray =
        nb::object(nb::module_::import_("numpy").attr("ndarray")).release();
    if (!x.type().is(ndarray)) return std::nullopt;
    if (PyObject_GetBuffer(x.ptr(), &buffer_, PyBUF_RECORDS_RO) != 0) {
      PyErr_Clear();
      return std::nullopt;
    }
    const std::optional<DType> type = dtype();
    if (!type || buffer_.ndim > kMostAxes) return std::nullopt;
    Strides strides(buffer_.strides, buffer_.strides + buffer_.ndim);
    for (std::int64_t& stride : strides) {
      if (stride % buffer_.itemsize != 0) return std::nullopt;
      stride /= buffer_.itemsize;
    }
    return View({.base = buffer_.buf}, *type, Shape(buffer_.shape, buffer_.shape + buffer_.ndim),
                strides);
  }

 private:
  static constexpr int kMostAxes = 8;

  /// NumPy puts a prefix on the format of elements that are not native and aligned.
  [[nodiscard]] std::optional<DType> dtype() const {
    using enum DType;
    constexpr std::pair<std::string_view, DType> kFormats[] = {
        {"f", float32}, {"d", float64}, {"e", float16}, {"Zf", complex64}, {"Zd", complex128},
        {"?", boolean}, {"b", int8},    {"B", uint8},   {"h", int16},      {"H", uint16},
        {"i", int32},   {"I", uint32},  {"l", int64},   {"L", uint64}};
    for (const auto& [format, type] : kFormats) {
      if (format == buffer_.format && size_of(type) == buffer_.itemsize) return type;
    }
    return std::nullopt;
  }

  Py_buffer buffer_ = {};
};

}  // namespace samebits::python
