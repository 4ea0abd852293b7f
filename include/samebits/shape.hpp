#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <iterator>

#include "samebits/error.hpp"

namespace samebits {

inline constexpr int kMaxRank = 32;

namespace detail {
[[noreturn]] void refuse_rank(std::int64_t rank);
}

/// One item per axis. It never allocates, which keeps calls on small tensors cheap.
template <class T>
class PerAxis {
 public:
  PerAxis() {}  // NOLINT(modernize-use-equals-default): "= default" would zero all of items_.
  PerAxis(std::initializer_list<T> items) : PerAxis(items.begin(), items.end()) {}
  template <std::forward_iterator Iterator>
  PerAxis(Iterator first, Iterator last) {
    require_rank(std::distance(first, last));
    for (; first != last; ++first) push_back(static_cast<T>(*first));
  }
  PerAxis(const PerAxis& other) { *this = other; }
  PerAxis& operator=(const PerAxis& other) {
    if (this == &other) return *this;
    size_ = other.size_;
    for (int axis = 0; axis < size_; ++axis) items_[axis] = other.items_[axis];
    return *this;
  }

  void push_back(const T& item) {
    require_rank(size_ + 1);
    items_[size_++] = item;
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  T& operator[](int axis) { return items_[axis]; }
  const T& operator[](int axis) const { return items_[axis]; }
  T& back() { return items_[size_ - 1]; }
  [[nodiscard]] const T& back() const { return items_[size_ - 1]; }
  T* begin() { return items_.data(); }
  T* end() { return items_.data() + size_; }
  [[nodiscard]] const T* begin() const { return items_.data(); }
  [[nodiscard]] const T* end() const { return items_.data() + size_; }

  friend bool operator==(const PerAxis& a, const PerAxis& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  static void require_rank(std::int64_t rank) {
    if (rank > kMaxRank) detail::refuse_rank(rank);
  }

  int size_ = 0;
  std::array<T, kMaxRank> items_;
};

using Shape = PerAxis<std::int64_t>;

/// Steps between neighbours, in elements. They may be negative or zero.
using Strides = PerAxis<std::int64_t>;

/// The axes a reduction runs over: all of them (the default), one, or a list.
class Axes {
 public:
  Axes() = default;
  Axes(std::int64_t axis) : all_(false), list_{axis} {}
  Axes(std::initializer_list<std::int64_t> axes) : all_(false), list_(axes) {}
  explicit Axes(const PerAxis<std::int64_t>& axes) : all_(false), list_(axes) {}

  [[nodiscard]] bool all() const { return all_; }
  [[nodiscard]] const PerAxis<std::int64_t>& list() const { return list_; }

 private:
  bool all_ = true;
  PerAxis<std::int64_t> list_;
};

/// The number of elements. Throws ValueError for a negative size or a count past 2^63.
std::int64_t element_count(const Shape& shape);

Strides contiguous_strides(const Shape& shape);

/// Prints "[2, 3]".
std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace samebits
