#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "samebits/tensor.hpp"

// IEEE arithmetic, element by element. Shapes broadcast and types promote as in the Python array
// API standard; a mix that NumPy and PyTorch treat differently is a TypeError.
namespace samebits {

namespace detail {

/// An integer of any size, as Python has them: `magnitude` times 2^shift. Of a longer one, the
/// leading 64 bits are kept, with the last of them set if anything was cut off.
struct Integer {
  bool negative = false;
  std::uint64_t magnitude = 0;
  std::int64_t shift = 0;
};

using OperandValue = std::variant<bool, Integer, double, std::complex<double>, View>;

}  // namespace detail

/// An array, which it borrows, or a number, which takes the type of the arrays beside it.
class Operand {  // NOLINT(bugprone-exception-escape): no alternative throws when it is moved.
 public:
  Operand(const View& array) : value_(array) {}
  template <Element T>
  Operand(const std::vector<T>& elements) : value_(View(elements)) {}

  template <std::same_as<bool> T>
  Operand(T truth) : value_(truth) {}
  template <std::signed_integral T>
  Operand(T number)
      : value_(detail::Integer{number < 0, number < 0 ? 0 - static_cast<std::uint64_t>(number)
                                                      : static_cast<std::uint64_t>(number)}) {}
  template <std::unsigned_integral T>
  Operand(T number) requires(!std::same_as<T, bool>) : value_(detail::Integer{false, number}) {}
  Operand(const detail::Integer& number) : value_(number) {}
  Operand(double number) : value_(number) {}
  template <Element T>
  Operand(std::complex<T> number) : value_(std::complex<double>(number)) {}

  [[nodiscard]] const detail::OperandValue& value() const { return value_; }

 private:
  detail::OperandValue value_;
};

struct ElementwiseOptions {
  /// It must have exactly the result's type and shape. It may overlap the inputs, but not itself.
  /// The result then views it without owning it.
  std::optional<MutableView> out = {};
  std::optional<Device> device = {};
};

struct AstypeOptions {
  std::optional<Device> device = {};
};

Tensor add(const Operand& x, const Operand& y, const ElementwiseOptions& options = {});
Tensor subtract(const Operand& x, const Operand& y, const ElementwiseOptions& options = {});
Tensor multiply(const Operand& x, const Operand& y, const ElementwiseOptions& options = {});
Tensor divide(const Operand& x, const Operand& y, const ElementwiseOptions& options = {});

/// -0 is below +0, and any NaN gives NaN.
Tensor maximum(const Operand& x, const Operand& y, const ElementwiseOptions& options = {});
Tensor minimum(const Operand& x, const Operand& y, const ElementwiseOptions& options = {});

/// x * y + z, rounded once.
Tensor fma(const Operand& x, const Operand& y, const Operand& z,
           const ElementwiseOptions& options = {});

Tensor negative(const Operand& x, const ElementwiseOptions& options = {});

/// For a complex number it gives the exact magnitude, rounded once.
Tensor abs(const Operand& x, const ElementwiseOptions& options = {});

Tensor sqrt(const Operand& x, const ElementwiseOptions& options = {});

/// Rounds once. Floating to integer cuts and saturates, with 0 for NaN; integer to integer wraps.
Tensor astype(const View& x, DType dtype, const AstypeOptions& options = {});

}  // namespace samebits
