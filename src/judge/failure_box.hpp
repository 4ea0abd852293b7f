#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/layout.hpp"
#include "core/text.hpp"

namespace samebits::judging {

/// The smallest box of indices that holds all the failures.
class FailureBox {
 public:
  explicit FailureBox(const Shape& shape) : shape_(shape), first_(shape), last_(shape) {
    std::ranges::fill(last_, -1);
  }

  void add(std::int64_t result) {
    ++count_;
    for (int axis = shape_.size() - 1; axis >= 0; --axis) {
      first_[axis] = std::min(first_[axis], result % shape_[axis]);
      last_[axis] = std::max(last_[axis], result % shape_[axis]);
      result /= shape_[axis];
    }
  }

  /// A lone failure gets no description, since its finding already gives its place.
  [[nodiscard]] std::optional<std::string> describe() const {
    if (count_ < 2) return std::nullopt;
    std::vector<std::string> slices;
    std::int64_t size = 1;
    for (int axis = 0; axis < shape_.size(); ++axis) {
      const std::int64_t length = last_[axis] + 1 - first_[axis];
      size *= length;
      slices.push_back(length == shape_[axis] ? ":"
                       : length == 1          ? concat(first_[axis])
                                              : concat(first_[axis], ':', last_[axis] + 1));
    }
    if (size == element_count(shape_)) {
      return count_ == size ? std::nullopt
                            : std::optional("The failures are spread over the whole result.");
    }
    const std::string box = concat('[', join(slices, ", "), ']');
    return count_ == size ? concat("The failures fill ", box, '.')
                          : concat("The failures lie within ", box, ", and are ",
                                   (200 * count_ + size) / (2 * size), "% of it.");
  }

 private:
  Shape shape_;
  Shape first_;
  Shape last_;
  std::int64_t count_ = 0;
};

}  // namespace samebits::judging
