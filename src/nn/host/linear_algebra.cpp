// Factorisations and solves of batches of matrices, as in docs/torch/formulas.md. Every product
// and every difference is rounded, and the terms come in ascending order.

#include <cmath>

#include "nn/host/host.hpp"
#include "nn/host/scaled_product.hpp"
#include "nn/windows.hpp"

namespace samebits::layers {
namespace {

using Index = std::int64_t;

/// One matrix of a contiguous batch.
struct Matrix {
  double* first;
  Index rows;
  Index columns;

  Matrix(const Tensor& batch, Index number)
      : first(batch.mutable_data<double>()),
        rows(batch.shape()[batch.rank() - 2]),
        columns(batch.shape().back()) {
    first += number * rows * columns;
  }

  [[nodiscard]] double* operator[](Index row) const { return first + row * columns; }

  void copy(const Matrix& from) const { std::copy_n(from.first, rows * columns, first); }

  void swap_rows(Index a, Index b) const {
    if (a != b) std::swap_ranges((*this)[a], (*this)[a] + columns, (*this)[b]);
  }
};

/// row -= factor * other, from column `begin` to `end`.
void subtract_multiple(double* row, double factor, const double* other, Index begin, Index end) {
  for (Index j = begin; j < end; ++j) row[j] -= factor * other[j];
}

Shape batch_of(const Value& a) {
  if (a.rank() < 2) throw ValueError("the input must have at least 2 dimensions");
  const Shape shape = a.shape();
  return {shape.begin(), shape.end() - 2};
}

void require_square(const Value& a) {
  if (a.rank() < 2 || a.length(-1) != a.length(-2))
    throw ValueError(concat("expected batches of square matrices, got the shape ", a.shape()));
}

/// `recipe(arrays, number)` does one matrix of the batch of the first operand.
template <class Recipe>
Values for_each_matrix(std::string name, const Values& operands,
                       const std::vector<graph::ArrayType>& results, Recipe recipe) {
  const Index count = element_count(batch_of(operands[0]));
  const auto cost = static_cast<double>(operands[0].size() * operands[0].length(-1));
  return on_host(std::move(name), operands, results, [=](const HostArrays& arrays) {
    for_each_item(count, cost, [&](Index number) { recipe(arrays, number); });
  });
}

/// The lower factor, from the lower triangle, and the order of the first minor that is not
/// positive.
Values cholesky(const Value& a) {
  require_square(a);
  const auto recipe = [](const HostArrays& arrays, Index number) {
    const Matrix given(arrays.in[0], number);
    const Matrix l(arrays.out[0], number);
    for (Index i = 0; i < l.rows; ++i) {
      for (Index j = 0; j <= i; ++j) {
        double rest = given[i][j];
        for (Index k = 0; k < j; ++k) rest -= l[i][k] * l[j][k];
        if (j == i && !(rest > 0)) {
          l[i][i] = rest;
          arrays.result<Index>(1)[number] = i + 1;
          return;
        }
        l[i][j] = j == i ? std::sqrt(rest) : rest / l[j][j];
      }
    }
  };
  return for_each_matrix("cholesky", {a}, {a.node().type, {DType::int32, batch_of(a)}}, recipe);
}

/// Both factors in one matrix, the pivots, and the first pivot that is zero. They count from 1.
Values lu_factor(const Value& a) {
  const Shape batch = batch_of(a);
  const Index steps = std::min(a.length(-2), a.length(-1));
  const auto recipe = [steps](const HostArrays& arrays, Index number) {
    const Matrix lu(arrays.out[0], number);
    lu.copy({arrays.in[0], number});
    Index& singular = arrays.result<Index>(2)[number];
    for (Index k = 0; k < steps; ++k) {
      Index pivot = k;
      for (Index i = k + 1; i < lu.rows; ++i)
        pivot = std::abs(lu[i][k]) > std::abs(lu[pivot][k]) ? i : pivot;
      arrays.result<Index>(1)[number * steps + k] = pivot + 1;
      lu.swap_rows(k, pivot);
      if (lu[k][k] == 0 && singular == 0) singular = k + 1;
      for (Index i = k + 1; i < lu.rows && lu[k][k] != 0; ++i) {
        lu[i][k] /= lu[k][k];
        subtract_multiple(lu[i], lu[i][k], lu[k], k + 1, lu.columns);
      }
    }
  };
  return for_each_matrix(
      "lu_factor", {a},
      {a.node().type, {DType::int32, joined(batch, {steps})}, {DType::int32, batch}}, recipe);
}

/// Substitution in place. With `transposes`, it is by the transpose of that triangle of `a`.
void substitute(const Matrix& a, const Matrix& x, bool upper, bool unit, bool transposes) {
  const bool goes_up = upper != transposes;
  for (Index turn = 0; turn < x.rows; ++turn) {
    const Index i = goes_up ? x.rows - 1 - turn : turn;
    for (Index k = goes_up ? i + 1 : 0; k < (goes_up ? x.rows : i); ++k)
      subtract_multiple(x[i], transposes ? a[k][i] : a[i][k], x[k], 0, x.columns);
    for (Index j = 0; j < x.columns && !unit; ++j) x[i][j] /= a[i][i];
  }
}

/// Both in the batch that they broadcast to.
std::pair<Value, Value> in_one_batch(const Value& a, const Value& b) {
  require_square(a);
  const std::optional<Shape> batch = broadcast_shape(batch_of(a), batch_of(b));
  if (!batch || a.length(-1) != b.length(-2) || a.dtype() != b.dtype()) {
    throw ValueError(
        concat("incompatible operands ", a.dtype(), a.shape(), " and ", b.dtype(), b.shape()));
  }
  return {broadcast(a, joined(*batch, {a.length(-2), a.length(-1)})),
          broadcast(b, joined(*batch, {b.length(-2), b.length(-1)}))};
}

Value solve_triangular(const Value& factor, const Value& sides, bool upper, bool unit) {
  const auto [a, b] = in_one_batch(factor, sides);
  const auto recipe = [=](const HostArrays& arrays, Index number) {
    const Matrix x(arrays.out[0], number);
    x.copy({arrays.in[1], number});
    substitute({arrays.in[0], number}, x, upper, unit, false);
  };
  return for_each_matrix("solve_triangular", {a, b}, {b.node().type}, recipe)[0];
}

void exchange_rows(const Matrix& x, const Index* pivots, Index count, bool undoes) {
  for (Index turn = 0; turn < count; ++turn) {
    const Index k = undoes ? count - 1 - turn : turn;
    if (pivots[k] < 1 || pivots[k] > x.rows)
      throw IndexError(concat("pivots must be from 1 to ", x.rows, ", got ", pivots[k]));
    x.swap_rows(k, pivots[k] - 1);
  }
}

Value lu_solve(const Value& factors, const Value& pivots, const Value& sides, bool transposes) {
  const auto [lu, b] = in_one_batch(factors, sides);
  const auto recipe = [=](const HostArrays& arrays, Index number) {
    const Matrix x(arrays.out[0], number);
    const Index* own = arrays.integers(2) + number * x.rows;
    x.copy({arrays.in[1], number});
    if (!transposes) exchange_rows(x, own, x.rows, false);
    for (const bool upper : {transposes, !transposes})
      substitute({arrays.in[0], number}, x, upper, !upper, transposes);
    if (transposes) exchange_rows(x, own, x.rows, true);
  };
  const Value exchanges = broadcast(pivots, joined(batch_of(lu), {lu.length(-1)}));
  return for_each_matrix("lu_solve", {lu, b, exchanges}, {b.node().type}, recipe)[0];
}

/// The permutation matrix, and the two factors.
Values lu_unpack(const Value& lu, const Value& pivots) {
  const Shape batch = batch_of(lu);
  const Index steps = std::min(lu.length(-2), lu.length(-1));
  const auto recipe = [steps](const HostArrays& arrays, Index number) {
    const Matrix both(arrays.in[0], number);
    const Matrix p(arrays.out[0], number);
    const Matrix l(arrays.out[1], number);
    const Matrix u(arrays.out[2], number);
    for (Index i = 0; i < both.rows; ++i) {
      p[i][i] = 1;
      std::copy_n(both[i], std::min(i, steps), l[i]);
      if (i >= steps) continue;
      l[i][i] = 1;
      std::copy(both[i] + i, both[i] + both.columns, u[i] + i);
    }
    const Index count = arrays.in[1].size() == 0 ? 0 : steps;
    exchange_rows(p, arrays.integers(1) + number * count, count, true);
  };
  if (pivots.size() > 0 && pivots.shape() != joined(batch, {steps}))
    throw ValueError(concat("expected pivots of the shape ", joined(batch, {steps})));
  const auto type = [&](Index rows, Index columns) {
    return graph::ArrayType(lu.dtype(), joined(batch, {rows, columns}));
  };
  return for_each_matrix(
      "lu_unpack", {lu, pivots},
      {type(lu.length(-2), lu.length(-2)), type(lu.length(-2), steps), type(steps, lu.length(-1))},
      recipe);
}

/// The determinant, its sign and the logarithm of its magnitude.
Values lu_determinant(const Value& lu, const Value& pivots) {
  require_square(lu);
  const auto recipe = [](const HostArrays& arrays, Index number) {
    const Matrix u(arrays.in[0], number);
    ScaledProduct product;
    double sign = 1;
    double logarithm = 0;
    for (Index k = 0; k < u.rows; ++k) {
      const double factor = arrays.integers(1)[number * u.rows + k] == k + 1 ? u[k][k] : -u[k][k];
      product.multiply(factor);
      sign *= factor > 0 ? 1 : factor < 0 ? -1 : 0;
      logarithm += host_log(std::abs(factor));
    }
    arrays.result(0)[number] = product.value();
    arrays.result(1)[number] = sign + 0.0;
    arrays.result(2)[number] = logarithm;
  };
  const graph::ArrayType type(lu.dtype(), batch_of(lu));
  return for_each_matrix("lu_determinant", {lu, pivots}, {type, type, type}, recipe);
}

/// Householder's reflection I - tau v v^T, where v is 1 at row k and then column k of `a`.
void reflect(const Matrix& x, const Matrix& a, Index k, double tau, Index first_column) {
  std::vector<double> overlaps(x[k], x[k] + x.columns);
  for (Index i = k + 1; i < x.rows; ++i)
    subtract_multiple(overlaps.data(), -a[i][k], x[i], first_column, x.columns);
  for (Index i = k; i < x.rows; ++i)
    subtract_multiple(x[i], i == k ? tau : tau * a[i][k], overlaps.data(), first_column, x.columns);
}

/// Leaves v under the diagonal of column k, and returns tau. The signs are LAPACK's.
double make_reflection(const Matrix& a, Index k) {
  double largest = 0;
  for (Index i = k + 1; i < a.rows; ++i)
    largest = std::isnan(a[i][k]) ? kNan : std::max(largest, std::abs(a[i][k]));
  if (largest == 0) return 0;
  largest = std::max(largest, std::abs(a[k][k]));
  double squares = 0;
  for (Index i = k; i < a.rows; ++i) squares += a[i][k] / largest * (a[i][k] / largest);
  const double alpha = a[k][k];
  const double beta = -std::copysign(largest * std::sqrt(squares), alpha);
  for (Index i = k + 1; i < a.rows; ++i) a[i][k] /= alpha - beta;
  a[k][k] = beta;
  return (beta - alpha) / beta;
}

Values qr(const Value& given, bool is_complete) {
  const Shape batch = batch_of(given);
  const Index rows = given.length(-2);
  const Index steps = std::min(rows, given.length(-1));
  const Index inner = is_complete ? rows : steps;
  const auto recipe = [steps](const HostArrays& arrays, Index number) {
    const Matrix a(arrays.in[0], number);
    const Matrix q(arrays.out[0], number);
    const Matrix r(arrays.out[1], number);
    std::vector<double> taus(steps);
    for (Index k = 0; k < steps; ++k) {
      taus[k] = make_reflection(a, k);
      if (taus[k] != 0) reflect(a, a, k, taus[k], k + 1);
      std::copy(a[k] + k, a[k] + a.columns, r[k] + k);
    }
    for (Index i = 0; i < q.columns; ++i) q[i][i] = 1;
    for (Index k = steps - 1; k >= 0; --k) reflect(q, a, k, taus[k], k);
  };
  return for_each_matrix("qr", {given},
                         {{given.dtype(), joined(batch, {rows, inner})},
                          {given.dtype(), joined(batch, {inner, given.length(-1)})}},
                         recipe);
}

Value identity_like(const Value& a) {
  require_square(a);
  const auto recipe = [](const HostArrays& arrays, Index number) {
    const Matrix one(arrays.out[0], number);
    for (Index i = 0; i < one.rows; ++i) one[i][i] = 1;
  };
  return for_each_matrix("identity", {a}, {a.node().type}, recipe)[0];
}

}  // namespace

Layers linear_algebra_layers() {
  return {
      layer("cholesky", cholesky, {"a"}),
      layer("lu_factor", lu_factor, {"a"}),
      layer("lu_solve", lu_solve, {"lu", "pivots", "b", "transposes"}),
      layer("lu_unpack", lu_unpack, {"lu", "pivots"}),
      layer("lu_determinant", lu_determinant, {"lu", "pivots"}),
      layer("solve_triangular", solve_triangular, {"a", "b", "upper", "unit"}),
      layer("qr", qr, {"a", "complete"}),
      layer("identity_like", identity_like, {"a"}),
  };
}

}  // namespace samebits::layers
