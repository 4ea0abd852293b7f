#pragma once

// The words in which a formula is written. Each adds a node to its operands' graph, and throws
// TypeError, ValueError or IndexError at once for operands that do not suit it.

#include "graph/graph.hpp"
#include "ops/table.h"
#include "samebits/elementwise.hpp"

namespace samebits::graph {

/// A value, or a number, which is rounded to the type of the values beside it.
class Term {
 public:
  Term(Value value) : term_(std::move(value)) {}
  template <class Number>
  requires std::is_arithmetic_v<Number> Term(Number number)
      : term_(std::make_shared<Operand>(number)) {}
  /// It must not be an array.
  explicit Term(const Operand& number) : term_(std::make_shared<Operand>(number)) {}

  /// Null for a number.
  [[nodiscard]] const Value* value() const { return std::get_if<Value>(&term_); }

  /// A value is cast, and a number becomes a scalar of that graph.
  [[nodiscard]] Value as(DType dtype, const Graph& graph) const;

 private:
  std::variant<Value, std::shared_ptr<const Operand>> term_;
};

/// As `astype`. It is `x` itself if that has the type.
Value cast(const Value& x, DType dtype);

/// Any primitive of the operation table. At least one term is a value, and all values have one
/// type, since nothing is promoted here.
Value map(int operation, const std::vector<Term>& terms);

inline Value operator+(const Term& x, const Term& y) { return map(SB_ADD, {x, y}); }
inline Value operator-(const Term& x, const Term& y) { return map(SB_SUBTRACT, {x, y}); }
inline Value operator*(const Term& x, const Term& y) { return map(SB_MULTIPLY, {x, y}); }
inline Value operator/(const Term& x, const Term& y) { return map(SB_DIVIDE, {x, y}); }
inline Value operator-(const Value& x) { return map(SB_NEGATIVE, {x}); }
inline Value fma(const Term& x, const Term& y, const Term& z) { return map(SB_FMA, {x, y, z}); }
inline Value maximum(const Term& x, const Term& y) { return map(SB_MAXIMUM, {x, y}); }
inline Value minimum(const Term& x, const Term& y) { return map(SB_MINIMUM, {x, y}); }
inline Value copysign(const Term& x, const Term& y) { return map(SB_COPYSIGN, {x, y}); }
inline Value abs(const Value& x) { return map(SB_ABS, {x}); }
inline Value floor(const Value& x) { return map(SB_FLOOR, {x}); }
inline Value ceil(const Value& x) { return map(SB_CEIL, {x}); }
inline Value trunc(const Value& x) { return map(SB_TRUNC, {x}); }
inline Value round(const Value& x) { return map(SB_ROUND, {x}); }
inline Value fmod(const Term& x, const Term& y) { return map(SB_FMOD, {x, y}); }
inline Value sqrt(const Value& x) { return map(SB_SQRT, {x}); }
inline Value rsqrt(const Value& x) { return map(SB_RSQRT, {x}); }
inline Value exp(const Value& x) { return map(SB_EXP, {x}); }
inline Value log(const Value& x) { return map(SB_LOG, {x}); }
inline Value log1p(const Value& x) { return map(SB_LOG1P, {x}); }
inline Value expm1(const Value& x) { return map(SB_EXPM1, {x}); }
inline Value exp2(const Value& x) { return map(SB_EXP2, {x}); }
inline Value pow(const Term& x, const Term& y) { return map(SB_POW, {x, y}); }
inline Value sin(const Value& x) { return map(SB_SIN, {x}); }
inline Value tan(const Value& x) { return map(SB_TAN, {x}); }
inline Value tanh(const Value& x) { return map(SB_TANH, {x}); }
inline Value cos(const Value& x) { return map(SB_COS, {x}); }
inline Value sigmoid(const Value& x) { return map(SB_SIGMOID, {x}); }
inline Value erf(const Value& x) { return map(SB_ERF, {x}); }

// A comparison gives a flag: 1 or 0 in its operands' type, which keeps a fused loop in one width.

inline Value less(const Term& x, const Term& y) { return map(SB_LESS, {x, y}); }
inline Value less_equal(const Term& x, const Term& y) { return map(SB_LESS_EQUAL, {x, y}); }
inline Value equal(const Term& x, const Term& y) { return map(SB_EQUAL, {x, y}); }
inline Value is_nan(const Value& x) { return equal(equal(x, x), 0); }
inline Value operator!(const Value& flag) { return equal(flag, 0); }
inline Value operator&(const Value& a, const Value& b) { return minimum(a, cast(b, a.dtype())); }
inline Value operator|(const Value& a, const Value& b) { return maximum(a, cast(b, a.dtype())); }

/// The very bits of `yes` or of `no`. The flag may have any real type.
Value where(const Value& flag, const Term& yes, const Term& no);

/// The reduced axes are kept. Without `dtype`, the result has the type that the public function
/// gives. A variance divides by the number of terms.
Value reduce(Statistic statistic, const Value& x, const Axes& axes,
             std::optional<DType> dtype = {});

inline Value sum(const Value& x, const Axes& axes, std::optional<DType> dtype = {}) {
  return reduce(Statistic::sum, x, axes, dtype);
}
inline Value mean(const Value& x, const Axes& axes, std::optional<DType> dtype = {}) {
  return reduce(Statistic::mean, x, axes, dtype);
}
inline Value var(const Value& x, const Axes& axes) { return reduce(Statistic::var, x, axes); }
inline Value max(const Value& x, const Axes& axes) { return reduce(Statistic::max, x, axes); }

/// As the public function, with its promotion of types.
Value matmul(const Value& x, const Value& y, const std::optional<Value>& bias = {});

/// The most general view. Every index that it reaches must lie inside `x`.
Value restride(const Value& x, const Shape& shape, const Restride& how);

/// One length may be -1, for whatever is left.
Value reshape(const Value& x, const Shape& shape);
Value permute(const Value& x, const Shape& order);
/// Exchanges the last two axes.
Value transposed(const Value& x);
Value slice(const Value& x, std::int64_t axis, std::int64_t first, std::int64_t count);
Value broadcast(const Value& x, const Shape& shape);

/// The procedure's results must have these types. It may also check its operands and throw.
Values opaque(const Graph& graph, std::string name, const Values& operands,
              const std::vector<ArrayType>& results, Procedure procedure);

Value written(const Graph& graph, std::string name, const Values& operands, const ArrayType& result,
              Writer writer);

/// Number `number` of those that each run is given, rounded to a floating type.
Value parameter(const Graph& graph, int number, bool is_negated, DType dtype);

/// A table that was made on the host as the graph was built. The graph keeps it alive.
Value constant(const Graph& graph, const Tensor& table);

}  // namespace samebits::graph
