#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "samebits/tensor.hpp"

namespace samebits {

struct AccumulatorOptions {
  /// Also keep the exact sum of squares, which `var`, `std` and `norm` need.
  bool squares = false;
};

/// An exact running sum per element of `shape`, on the host. However the terms are batched, ordered
/// or merged, its results are the bits that the functions of sum.hpp give for all terms at once.
class Accumulator {
 public:
  explicit Accumulator(DType dtype, const Shape& shape = {},
                       const AccumulatorOptions& options = {});

  /// `x` has this type, and this shape after any leading axes, which are summed over. After an
  /// error, nothing has been added.
  void add(const View& x);

  /// `other` has the same type, shape and options.
  void merge(const Accumulator& other);

  /// The sum.
  [[nodiscard]] Tensor result(std::optional<DType> dtype = {}) const;
  [[nodiscard]] Tensor mean(std::optional<DType> dtype = {}) const;
  [[nodiscard]] Tensor norm(std::optional<DType> dtype = {}) const;
  [[nodiscard]] Tensor var(double correction = 0, std::optional<DType> dtype = {}) const;
  [[nodiscard]] Tensor std(double correction = 0, std::optional<DType> dtype = {}) const;

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] bool has_squares() const { return has_squares_; }

  /// How many terms each element has had.
  [[nodiscard]] std::int64_t count() const { return count_; }

  /// The memory that its sums take, whatever their count.
  [[nodiscard]] std::size_t storage_bytes() const {
    return (sums_.size() + squares_.size()) * sizeof(std::int64_t);
  }

  /// The same bytes for the same terms, on any machine.
  [[nodiscard]] std::string to_bytes() const;

  /// Throws ValueError for bytes that `to_bytes` could not have written.
  static Accumulator from_bytes(std::string_view bytes);

 private:
  [[nodiscard]] Tensor finish(int statistic, std::optional<DType> dtype, double correction) const;

  DType dtype_;
  Shape shape_;
  bool has_squares_;
  std::int64_t count_ = 0;
  /// One fixed-point number per real element, or per part of a complex one.
  std::vector<std::int64_t> sums_;
  std::vector<std::int64_t> squares_;
};

}  // namespace samebits
