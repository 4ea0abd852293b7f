#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "samebits/device.hpp"
#include "samebits/dtype.hpp"
#include "samebits/shape.hpp"

namespace samebits {

/// Where the element at index zero lies.
struct Location {
  /// A host pointer or a CUDA device pointer. On OpenCL it is opaque, and comes from a Tensor.
  const void* base = nullptr;
  /// Elements from `base`.
  std::int64_t offset = 0;
  Device device = {};
};

/// A typed, strided, read-only window on memory that somebody else owns.
class View {
 public:
  template <Element T>
  View(const T* data, const Shape& shape) : View(data, shape, contiguous_strides(shape)) {}

  template <Element T>
  View(const T* data, const Shape& shape, const Strides& strides)
      : View(Location{.base = data}, dtype_of<T>, shape, strides) {}

  /// The whole vector, as one axis.
  template <Element T>
  View(const std::vector<T>& elements)
      : View(elements.data(), Shape{static_cast<std::int64_t>(elements.size())}) {}

  /// Use this for device memory, or a type known only at run time. Throws ValueError if the
  /// description cannot be right: a null or misaligned address, or offsets that overflow.
  View(const Location& location, DType dtype, const Shape& shape, const Strides& strides);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Strides& strides() const { return strides_; }
  [[nodiscard]] int rank() const { return shape_.size(); }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] const Location& location() const { return location_; }
  [[nodiscard]] Device device() const { return location_.device; }
  [[nodiscard]] bool is_contiguous() const;

  /// The element at index zero. Throws TypeError unless T is the element type, and DeviceError
  /// unless the memory is the host's.
  template <Element T>
  [[nodiscard]] const T* data() const {
    require_dtype(dtype_of<T>);
    return reinterpret_cast<const T*>(bytes());
  }

  /// The same address as `data` gives, without a type.
  [[nodiscard]] const std::byte* bytes() const;

 private:
  void require_dtype(DType expected) const;

  Location location_;
  DType dtype_;
  Shape shape_;
  Strides strides_;
  std::int64_t size_;
};

/// A view that may be written through.
class MutableView : public View {
 public:
  template <Element T>
  MutableView(T* data, const Shape& shape) : View(data, shape) {}

  template <Element T>
  MutableView(T* data, const Shape& shape, const Strides& strides) : View(data, shape, strides) {}

  template <Element T>
  MutableView(std::vector<T>& elements) : View(elements) {}

  /// The caller vouches that the memory is writable.
  explicit MutableView(const View& view) : View(view) {}

  template <Element T>
  [[nodiscard]] T* mutable_data() const {
    return const_cast<T*>(data<T>());
  }
  [[nodiscard]] std::byte* mutable_bytes() const { return const_cast<std::byte*>(bytes()); }
};

/// A view that keeps its memory alive. Copies share the memory.
class Tensor : public MutableView {
 public:
  /// Uninitialised elements in C order.
  Tensor(DType dtype, const Shape& shape, Device device = {});

  /// Existing memory, which `owner` keeps alive.
  Tensor(const View& view, std::shared_ptr<const void> owner)
      : MutableView(view), owner_(std::move(owner)) {}

  /// Null for a result that was written to `out`.
  [[nodiscard]] const std::shared_ptr<const void>& owner() const { return owner_; }

 private:
  Tensor(DType dtype, const Shape& shape, Device device, std::shared_ptr<const void> memory);

  std::shared_ptr<const void> owner_;
};

/// A copy of `x` in C order that lives on `device`. Operations on it run there by default.
Tensor to_device(const View& x, Device device);

/// The elements in C order, from any device.
template <Element T>
std::vector<T> to_vector(const View& x) {
  const Tensor host = to_device(x, Device());
  return std::vector<T>(host.data<T>(), host.data<T>() + host.size());
}

/// SHA-256, in hex, of a line such as "float32[2,3]\n" and then the elements in C order.
std::string digest(const View& x);

}  // namespace samebits
