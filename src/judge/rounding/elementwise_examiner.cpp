// Bounds for the elementwise operations and the maths functions.

#include <complex>
#include <numbers>

#include "core/gather.hpp"
#include "judge/rounding/rounding_examiner.hpp"
#include "judge/rounding/uncertainty.hpp"
#include "ops/elementwise/elementwise.hpp"

namespace samebits::judging {
namespace {

using Complex = std::complex<double>;

/// An exponential that is 4 ulp off has a relative error of up to 8 u. The sum and the quotient add
/// u each, and 10 u is at most 10 ulp.
constexpr double kSigmoidUlps = 10;

class ElementwiseExaminer : public RoundingExaminer {
 public:
  explicit ElementwiseExaminer(const Trial& trial)
      : RoundingExaminer(trial), number_(trial.operation.number) {
    std::vector<Operand> operands;
    operands.reserve(trial.inputs.size());
    for (const Input& input : trial.inputs) operands.push_back(input.number.value_or(input.array));
    expect({.values = packed(number_ == SB_COPY ? astype(trial.x(), *trial.options.dtype)
                                                : elementwise(number_, operands, {}))});
    for (const Input& input : trial.inputs) {
      // NumPy rounds a number to the 16 bits of the array beside it.
      const bool recast = input.number && is_floating(type());
      uncertainties_.emplace_back(trial, input, recast ? std::optional(grid()) : std::nullopt);
      complex_ = complex_ || is_complex(input.array.dtype());
    }
    complex_ = complex_ || is_complex(type());
  }

  Expectation expectation(std::int64_t result, int part) override {
    if (!is_floating(type()) && (number_ != SB_COPY || !is_floating(trial().x().dtype())))
      return {};
    if (result / kBlock != block_) load_block(result / kBlock);
    const std::int64_t at = result % kBlock;
    const Complex x = inputs_[0][at];
    if (!is_floating(type())) return whole_number(x, spreads_[at]);

    const Complex exact = exact_[at];
    Expectation due{.exact = part == 0 ? exact.real() : exact.imag()};
    const Complex y = inputs_.size() > 1 ? inputs_[1][at] : 0;
    if (complex_ && (number_ == SB_MULTIPLY || number_ == SB_DIVIDE || number_ == SB_ABS)) {
      bound_complex(due, exact, x, y);
    } else {
      bound_real(due, x.real(), y.real());
      if (trial().options.fast_maths && grid().digits <= 24)
        allow_intrinsic(due, x.real(), y.real());
    }
    if (flushes() && std::abs(due.exact) <= grid().least_normal()) due.widen(grid().least_normal());
    due.widen(spreads_[at]);
    due.undefined = due.undefined || std::isinf(spreads_[at]);
    return due;
  }

 private:
  static constexpr std::int64_t kBlock = 512;

  /// Evaluates the operation in float64.
  [[nodiscard]] std::vector<Complex> evaluate(
      const std::vector<std::vector<Complex>>& inputs) const {
    if (number_ == SB_COPY) return inputs[0];
    std::vector<Operand> operands;
    for (const std::vector<Complex>& input : inputs) {
      const Shape size{std::ssize(input)};
      operands.emplace_back(complex_ ? View(input)
                                     : View({.base = input.data()}, DType::float64, size, {2}));
    }
    return to_vector<Complex>(astype(elementwise(number_, operands, {}), DType::complex128));
  }

  void load_block(std::int64_t block) {
    block_ = block;
    const std::int64_t first = block * kBlock;
    const std::int64_t count = std::min(kBlock, results() - first);
    inputs_.clear();
    for (const Input& input : trial().inputs) {
      const DType dtype = input.array.dtype();
      const Tensor elements(dtype, {count});
      gather(elements.mutable_bytes(), input.array.bytes(), size_of(dtype),
             extents_of(broadcast_to(input.array, shape())), first, first + count);
      inputs_.push_back(to_vector<Complex>(astype(elements, DType::complex128)));
    }
    exact_ = evaluate(inputs_);
    spreads_.assign(count, 0);
    if (std::any_of(uncertainties_.begin(), uncertainties_.end(),
                    [](const Uncertainty& one) { return !one.is_none(); }))
      measure_spreads();
  }

  /// How far the result moves when each part of each input goes to either end of what it stands
  /// for.
  void measure_spreads() {
    const int parts = complex_ ? 2 : 1;
    std::vector<std::vector<Complex>> radii = inputs_;
    for (std::size_t i = 0; i < radii.size(); ++i) {
      for (Complex& x : radii[i]) {
        x = {static_cast<double>(uncertainties_[i].radius(x.real())),
             complex_ ? static_cast<double>(uncertainties_[i].radius(x.imag())) : 0};
      }
    }
    std::vector<std::vector<Complex>> moved = inputs_;
    for (int corner = 0; corner < 1 << (parts * inputs_.size()); ++corner) {
      for (std::size_t i = 0; i < moved.size(); ++i) {
        const auto side = [&](int part) {
          return (corner >> (parts * i + part) & 1) != 0 ? 1 : -1;
        };
        for (std::size_t at = 0; at < spreads_.size(); ++at)
          moved[i][at] = inputs_[i][at] +
                         Complex(side(0) * radii[i][at].real(), side(1) * radii[i][at].imag());
      }
      const std::vector<Complex> results = evaluate(moved);
      for (std::size_t at = 0; at < spreads_.size(); ++at) {
        const auto distance = [](double a, double b) {
          return a == b || (std::isnan(a) && std::isnan(b)) ? 0
                 : std::isnan(a - b)                        ? kInfinite
                                                            : std::abs(a - b);
        };
        spreads_[at] = std::max({spreads_[at], distance(results[at].real(), exact_[at].real()),
                                 distance(results[at].imag(), exact_[at].imag())});
      }
    }
    for (std::size_t at = 0; at < spreads_.size(); ++at) {
      // The ends of an interval say little of a pole or a peak within it.
      const double radius = std::abs(radii.back()[at]);
      if (number_ == SB_DIVIDE && radius > 0 && std::abs(inputs_[1][at]) <= radius)
        spreads_[at] = kInfinite;
      if (number_ == SB_SIN || number_ == SB_COS) spreads_[at] += std::min(radius * radius, 2.0);
      if (number_ == SB_COSH) spreads_[at] += radius * radius;
      if (number_ == SB_TAN && std::abs(exact_[at]) * radius > 0.5) spreads_[at] = kInfinite;
      // Within its period, a remainder may have jumped any number of times.
      if ((number_ == SB_FMOD || number_ == SB_REMAINDER) && radius + std::abs(radii[0][at]) > 0)
        spreads_[at] = std::max(spreads_[at], jump_of_remainder(at, radii));
    }
  }

  [[nodiscard]] double jump_of_remainder(std::size_t at,
                                         const std::vector<std::vector<Complex>>& radii) const {
    const double divisor = std::abs(inputs_[1][at]);
    const double reach =
        std::abs(radii[0][at]) + std::abs(radii[1][at]) * (std::abs(inputs_[0][at]) / divisor + 1);
    return 2 * reach >= divisor ? 2 * divisor : 0;
  }

  /// Gives the expectation for a cast to an integer or to bool.
  [[nodiscard]] Expectation whole_number(Complex x, double spread) const {
    if (type() == DType::boolean) return {.undefined = spread > 0 && std::abs(x) <= spread};
    const int bits = 8 * size_of(type()) - (is_signed_integer(type()) ? 1 : 0);
    const auto fits = [&](double value) {
      return std::trunc(value) < std::ldexp(1, bits) &&
             std::trunc(value) >= (is_signed_integer(type()) ? -std::ldexp(1, bits) : 0);
    };
    const double low = x.real() - spread;
    const double high = x.real() + spread;
    return {.exact = x.real(),
            .realistic = std::trunc(high) - std::trunc(low),
            .undefined = !fits(low) || !fits(high)};
  }

  /// Sets the realistic bound to `ulps`. By our convention a result is wrong only once it is four
  /// times as far off and has lost half of its digits.
  void allow_ulps(Expectation& due, double ulps, double size) const {
    if (!std::isfinite(size)) return;
    const Grid format = grid();
    // Steps double at a power of two, which a result this near may have crossed.
    const double step =
        format.ulp(std::min(size * (1 + 4 * ulps * format.unit()), format.largest()));
    due.realistic = ulps * step;
    due.rigorous = std::max(4 * ulps, static_cast<double>(1 << format.digits / 2)) * step;
  }

  /// The steps that are realistic for a 16-bit result are those of float32.
  void compute_in_float32(Expectation& due) const {
    if (grid().digits < 24) due.realistic *= Grid::of(DType::float32).unit() / grid().unit();
  }

  void bound_real(Expectation& due, double x, double y) const {
    const Grid format = grid();
    const double size = std::abs(due.exact);
    const auto exp_overflows = [&](double argument) {
      return argument > std::log(format.largest());
    };
    switch (number_) {
      case SB_MAXIMUM:
      case SB_MINIMUM:
        due.undefined = trial().options.rules == Rules::onnx && std::isnan(due.exact);
        return;
      case SB_DIVIDE:
        // A library may multiply by the reciprocal, which can leave the range.
        due.may_overflow = std::isfinite(y) && y != 0 && std::abs(y) * format.largest() < 1;
        if (std::isfinite(y) && std::abs(y) * format.least_normal() > 1)
          due.underflow = std::abs(x) * underflow_of(format);
        allow_ulps(due, kQuotientUlps, size);
        // Only a divisor that serves many results has a reciprocal worth storing in 16 bits.
        if (trial().inputs[1].array.size() == results()) compute_in_float32(due);
        return;
      case SB_SQRT:
        allow_ulps(due, kRootUlps, size);
        return compute_in_float32(due);
      case SB_FMA:
        // The product may be rounded before the sum.
        due.may_overflow =
            std::isfinite(x) && std::isfinite(y) && std::abs(x * y) > format.largest();
        if (std::isfinite(x * y)) due.widen(format.unit() * std::abs(x * y) + underflow_of(format));
        if (std::isfinite(size)) due.widen(format.digits < 24 ? 0x1p-24 * size : 0);
        return;
      case SB_COPY:
        return bound_cast(due);
      case SB_SINH:
      case SB_COSH:
        due.may_overflow = exp_overflows(std::abs(x));
        return allow_ulps(due, kLibraryUlps, size);
      case SB_TANH:
        due.may_overflow = exp_overflows(2 * std::abs(x));
        return allow_ulps(due, kLibraryUlps, size);
      case SB_SIGMOID:
        due.may_overflow = exp_overflows(std::abs(x));
        due.may_vanish = exp_overflows(-x);
        return allow_ulps(due, kSigmoidUlps, size);
      default:
        if (is_maths(number_)) allow_ulps(due, kLibraryUlps, size);
    }
  }

  /// Allows the errors that the CUDA programming guide gives for its float32 intrinsics. The 1.173,
  /// the -21.41, the -21.19 and the 2^-11 are its figures.
  void allow_intrinsic(Expectation& due, double x, double y) const {
    if (!std::isfinite(x) || !std::isfinite(due.exact)) return;
    const double size = std::abs(due.exact);
    const double ulp = Grid::of(DType::float32).ulp(size);
    // It rounds x log2(e) before it raises 2 to that.
    const double exp_ulps = std::floor(1.173 * std::abs(x));
    switch (number_) {
      case SB_EXP:
        return due.widen(exp_ulps * ulp);
      case SB_SIGMOID:
        return due.widen(2 * exp_ulps * (1 - size) * ulp);
      case SB_LOG:
        return due.widen(x >= 0.5 && x <= 2 ? std::exp2(-21.41) : 0);
      case SB_SIN:
      case SB_COS:
        // Beyond pi the guide gives no figure. Rounding x / 2 pi moves the angle in proportion.
        return due.widen(std::exp2(number_ == SB_SIN ? -21.41 : -21.19) *
                         std::max(std::abs(x) / std::numbers::pi, 1.0));
      case SB_TANH:
        return due.widen(0x1p-11 * size);
      case SB_DIVIDE:
        // The reciprocal of such a divisor is flushed.
        return due.widen(std::abs(y) > 0x1p126 ? size : 0);
      default:
        return;
    }
  }

  /// Libraries round twice: to 16 bits by way of float32, and from 64-bit integers by way of
  /// float64.
  void bound_cast(Expectation& due) const {
    const DType from = part_dtype(trial().x().dtype());
    if (!std::isfinite(due.exact)) return;
    const bool long_integer = is_integer(from) && size_of(from) >= 4;
    if (grid().digits < 24 && (from == DType::float64 || long_integer)) {
      if (Grid::of(DType::float32).round(due.exact) != due.exact)
        due.widen(Grid::of(DType::float32).ulp(due.exact) / 2);
    } else if (grid().digits == 24 && long_integer && std::abs(due.exact) > 0x1p53) {
      due.widen(0x1p-52 * std::abs(due.exact));
    }
  }

  /// Errors are relative to the magnitude of the whole result, as a part may cancel.
  void bound_complex(Expectation& due, Complex exact, Complex x, Complex y) const {
    const Grid format = grid();
    const auto size = [](Complex z) { return std::hypot(Wide{z.real()}, Wide{z.imag()}); };
    const auto finite = [](Complex z) {
      return std::isfinite(z.real()) && std::isfinite(z.imag());
    };
    if (!finite(x) || !finite(y) || (number_ == SB_DIVIDE && y == 0.0)) {
      // C's recovery of infinities and the plain formulas disagree, and both are in use.
      due.any_non_finite = true;
      due.undefined = number_ == SB_DIVIDE && !finite(y);
      return;
    }
    const Wide product = size(x) * size(number_ == SB_ABS ? x : y);
    const Wide square = number_ == SB_DIVIDE ? size(y) * size(y) : 0;
    const Wide magnitude = number_ == SB_ABS      ? size(x)
                           : number_ == SB_DIVIDE ? size(x) / size(y)
                                                  : product;
    allow_ulps(due, number_ == SB_DIVIDE ? 2 * kLibraryUlps : kLibraryUlps,
               static_cast<double>(std::min<Wide>(magnitude, format.largest())));
    due.scale = static_cast<double>(magnitude);
    due.may_overflow = std::max(product, square) > format.largest();
    // Once one part is infinite, the other is of no account.
    due.any_non_finite = !finite({format.round(exact.real()), format.round(exact.imag())});
    const Wide lost = 2 * underflow_of(format);
    if (number_ == SB_MULTIPLY) due.widen(static_cast<double>(lost));
    if (number_ == SB_ABS)
      due.underflow = static_cast<double>(std::min(std::sqrt(lost), lost / magnitude));
    if (number_ != SB_DIVIDE) return;
    due.may_overflow = due.may_overflow || square < lost || size(x) > format.largest() / 2;
    due.may_vanish = square > format.largest();
    due.underflow = static_cast<double>(lost * (1 + magnitude) / square + lost * size(x));
  }

  int number_;
  bool complex_ = false;
  std::vector<Uncertainty> uncertainties_;
  /// One block of results at a time is kept, as doubles.
  std::int64_t block_ = -1;
  std::vector<std::vector<Complex>> inputs_;
  std::vector<Complex> exact_;
  std::vector<double> spreads_;
};

}  // namespace

std::unique_ptr<Examiner> examine_elementwise(const Trial& trial) {
  return std::make_unique<ElementwiseExaminer>(trial);
}

}  // namespace samebits::judging
