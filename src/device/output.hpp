#pragma once

#include <optional>
#include <span>

#include "device/placement.hpp"

namespace samebits {

struct Addresses {
  std::int64_t begin;
  std::int64_t end;
};

/// Two arrays of one device can overlap only if these do. An OpenCL buffer counts as one address.
Addresses addresses_of(const View& x);

/// Throws unless `out` has this type and shape and does not overlap itself.
void require_fit_output(const View& out, DType dtype, const Shape& shape);

/// Where an operation that takes `out` writes: straight into it where that is safe, and otherwise
/// into a new tensor.
class Output {
 public:
  /// Throws, with `out` untouched, unless it has this type and shape and does not overlap itself.
  Output(const Placement& placement, const std::optional<MutableView>& out, DType dtype,
         const Shape& shape, std::span<const View* const> inputs);

  /// On the computing device, and apart from every one of `inputs`.
  [[nodiscard]] const Tensor& target() const { return target_; }

  /// The operation's result, once the target is written.
  [[nodiscard]] Tensor finish() const;

 private:
  const Placement& placement_;
  const std::optional<MutableView>& out_;
  bool direct_;
  Tensor target_;
};

}  // namespace samebits
