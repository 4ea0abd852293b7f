// Bounds for the Fourier transforms. An error spreads over a whole transform, so they follow its
// size.

#include <bit>

#include "judge/rounding/fourier.hpp"
#include "judge/rounding/rounding_examiner.hpp"
#include "judge/rounding/sum_bounds.hpp"
#include "judge/rounding/uncertainty.hpp"
#include "samebits/sum.hpp"

namespace samebits::judging {
namespace {

/// Up to this length, or prime factor, a transform may be plain sums of products.
constexpr std::int64_t kLongestPlainSum = 2048;

std::int64_t plain_sum_length(std::int64_t length) {
  if (length <= kLongestPlainSum) return length;
  std::int64_t largest_factor = 1;
  for (std::int64_t factor = 2; factor <= kLongestPlainSum; ++factor) {
    for (; length % factor == 0; length /= factor) largest_factor = factor;
  }
  return length > 1 ? kLongestPlainSum : largest_factor;
}

bool is_real_transform(const Trial& trial) {
  return trial.operation.name.find('r') != std::string_view::npos;
}

Tensor our_transform(const Trial& trial, const View& x) {
  const JudgeOptions& options = trial.options;
  const fft::Norm norm = options.norm.value_or(fft::Norm::backward);
  const int kind = (is_real_transform(trial) ? 2 : 0) + (trial.operation.reversed ? 1 : 0);
  if (trial.form() == Form::fourier) {
    constexpr std::array kAlongOne = {fft::fft, fft::ifft, fft::rfft, fft::irfft};
    return kAlongOne.at(kind)(x, {.n = options.n, .axis = trial.one_axis(), .norm = norm});
  }
  constexpr std::array kAlongTwo = {fft::fft2, fft::ifft2, fft::rfft2, fft::irfft2};
  constexpr std::array kAlongAll = {fft::fftn, fft::ifftn, fft::rfftn, fft::irfftn};
  return (trial.operation.name.back() == '2' ? kAlongTwo : kAlongAll)
      .at(kind)(x, {.s = options.s, .axes = options.axes, .norm = norm});
}

class FourierExaminer : public RoundingExaminer {
 public:
  explicit FourierExaminer(const Trial& trial) : RoundingExaminer(trial) {
    expect({.values = packed(our_transform(trial, trial.x()))});
    for (const FourierAxis& along : fourier_axes(trial, shape())) {
      axes_ |= AxisSet{1} << along.axis;
      points_ *= static_cast<double>(along.length);
      lengths_ += static_cast<double>(along.length);
      plain_sums_ += static_cast<double>(plain_sum_length(along.length));
    }
    const fft::Norm norm = trial.options.norm.value_or(fft::Norm::backward);
    factor_ = norm == fft::Norm::ortho                                    ? 1 / std::sqrt(points_)
              : trial.operation.reversed == (norm == fft::Norm::backward) ? 1 / points_
                                                                          : 1;
    // The other axes number the transforms.
    std::int64_t step = 1;
    Strides strides = shape();
    for (int axis = shape().size() - 1; axis >= 0; --axis) {
      strides[axis] = has_axis(axes_, axis) ? 0 : step;
      step *= has_axis(axes_, axis) ? 1 : shape()[axis];
    }
    for (int axis = 0; axis < shape().size(); ++axis)
      append_extent(numbering_, {shape()[axis], strides[axis]});
  }

  [[nodiscard]] std::int64_t length() const override { return static_cast<std::int64_t>(points_); }

  Expectation expectation(std::int64_t result, int part) override {
    if (!wide_) widen_all();
    const std::int64_t transform = offset_at(numbering_, result);
    std::optional<Shared>& shared = shared_[transform];
    if (!shared) shared = bound_transform(transform);
    Expectation due = shared->due;
    due.exact = wide_at(result, part) * shrunk_by_;
    if (!(shared->norm > 0)) return due;
    // A plain sum of like terms drifts, and such a sum holds much of the whole transform.
    const double real = wide_at(result, 0) / shared->norm;
    const double imaginary = wide_at(result, 1) / shared->norm;
    const double share = real * real + imaginary * imaginary;
    due.widen(unit() * plain_sums_ / 2 * share * std::sqrt(share) * shared->norm * shrunk_by_);
    if (narrowing_ == 0) return due;
    // The errors of the two usual ways to narrow are known. Those of any other make a random walk.
    double known = 0;
    for (const auto& other : narrowed())
      known = std::max(known, std::abs(other->expectation(result, part).exact - due.exact));
    due.realistic += std::min(known + 2 * narrowing_ / std::sqrt(points_), narrowing_);
    due.rigorous += narrowing_;
    return due;
  }

  [[nodiscard]] bool has_simulations() const override { return unit() > grid().unit(); }

  /// The stages' errors are independent and stay far below their bound, so the exact value stands
  /// in for an honest kernel.
  std::vector<double> simulate(std::int64_t result) override {
    return {expectation(result, 0).exact};
  }

 private:
  /// What holds for all results of one transform, and the norm of its part of `wide_`.
  struct Shared {
    Expectation due;
    double norm = 0;
  };

  [[nodiscard]] double unit() const {
    const std::optional<Precision> declared = trial().options.accumulate;
    return std::max(declared ? Grid::of(*declared).unit() : 0, grid().unit());
  }

  [[nodiscard]] double wide_at(std::int64_t result, int part) const {
    return part < parts_of(type())
               ? load_as<double>(wide_->bytes(), result * parts_of(type()) + part)
               : 0;
  }

  void widen_all() {
    const Tensor& x = trial().x();
    const Tensor input = packed(widened(x));
    // Our own float64 transform must not overflow on the way.
    if (any_value(input, [](double part) { return std::abs(part) > 0x1p900; }))
      shrunk_by_ = 0x1p100;
    wide_ = shrunk_by_ > 1
                ? packed(our_transform(
                      trial(), mapped(input, [&](double part) { return part / shrunk_by_; })))
            : grid().digits == 53 ? *ours().values
                                  : packed(our_transform(trial(), input));
    transforms_ = rows_of(*wide_, axes_);
    shared_.resize(transforms_.count);
    if (is_real_transform(trial()) && trial().operation.reversed && std::popcount(axes_) > 1)
      input_norms_ = norms_of_what_is_read(input);
    const Uncertainty uncertainty(trial(), trial().inputs[0]);
    if (uncertainty.is_none()) return;
    Wide radius = 0;
    for (std::int64_t i = 0; i < input.size() * parts_of(input.dtype()); ++i)
      radius = std::max(radius, uncertainty.radius(load_as<double>(input.bytes(), i)));
    (uncertainty.is_narrowing() ? narrowing_ : spread_) =
        static_cast<double>(radius * std::sqrt(parts_of(x.dtype())) * points_ * factor_);
  }

  /// The norm of the input that each inverse real transform reads.
  [[nodiscard]] Tensor norms_of_what_is_read(const Tensor& input) const {
    Tensor read = input;
    Shape axes;
    const std::vector<FourierAxis> all = fourier_axes(trial(), shape());
    for (const FourierAxis& along : all) {
      const std::int64_t length = &along == &all.back() ? along.length / 2 + 1 : along.length;
      read = head_of(read, along.axis, std::min(length, read.shape()[along.axis]));
    }
    for (int axis = 0; axis < shape().size(); ++axis) {
      if (has_axis(axes_, axis)) axes.push_back(axis);
    }
    return packed(samebits::norm(read, {.axis = Axes(axes)}));
  }

  /// The last axis of an inverse real transform drops imaginary parts. They can be far larger than
  /// the result, and the other axes have by then mixed their errors into it.
  [[nodiscard]] Wide dropped_norm(std::int64_t transform, Wide kept_squares) const {
    if (!input_norms_) return 0;
    const Wide whole = Wide{value_at(*input_norms_, transform)} * factor_;
    return std::isfinite(whole)
               ? std::sqrt(std::max(Wide{0}, whole * whole * points_ - kept_squares))
               : 0;
  }

  [[nodiscard]] Shared bound_transform(std::int64_t transform) const {
    const std::int64_t start = offset_at(transforms_.kept, transform);
    const auto result_at = [&](std::int64_t i) {
      return start + offset_at(transforms_.reduced, i);
    };
    const int parts = parts_of(type());
    const Totals totals = totals_of(Series(
        transforms_.length * parts,
        [&](std::int64_t first, std::span<double> terms) {
          for (double& term : terms) {
            term = wide_at(result_at(first >> (parts - 1)), static_cast<int>(first & (parts - 1)));
            ++first;
          }
        },
        shrunk_by_));
    Expectation due;
    if (!totals.finite) {
      // Which outputs a NaN reaches depends on the graph, but it reaches some.
      for (std::int64_t i = 0; i < transforms_.length * parts && !due.undefined; ++i)
        due.undefined = !std::isfinite(
            value_at(*got().values, result_at(i / parts), static_cast<int>(i % parts)));
      return {due};
    }
    const Wide norm = std::sqrt(totals.squares);
    const Wide rms = norm / std::sqrt(transforms_.length);
    const double stages = std::log2(points_) + 1;
    const Wide dropped = dropped_norm(transform, totals.squares);
    const Wide lost = underflow_of(grid());
    // The errors of the stages and of plain sums are random, so they grow with the roots of their
    // counts, and they are larger near a peak. The factors here and in the rigorous bound are
    // chosen, not derived.
    due.realistic =
        static_cast<double>(unit() * (8 * std::sqrt(stages) + 2 * std::sqrt(plain_sums_)) *
                                (rms + 0.6 * (totals.largest + dropped)) +
                            8 * lost * std::sqrt(points_ * stages));
    due.simulated = due.realistic;
    due.rigorous = static_cast<double>(2 * unit() * (lengths_ + 32 * stages) * (norm + dropped)) +
                   due.realistic;
    due.underflow = static_cast<double>(4 * lost * points_ * stages);
    due.scale = static_cast<double>(rms);
    // The convolution in Bluestein's algorithm is larger than its result by up to the length.
    due.may_overflow = norm / factor_ * 4 * points_ > grid().largest();
    // An imaginary part that the last axis drops may have met a zero twiddle before.
    due.any_non_finite = totals.largest > grid().largest() ||
                         (input_norms_ && !std::isfinite(value_at(*input_norms_, transform)));
    due.widen(spread_);
    return {due, static_cast<double>(norm / shrunk_by_)};
  }

  AxisSet axes_ = 0;
  double points_ = 1;
  double lengths_ = 0;
  double plain_sums_ = 0;
  /// The factor that the argument `norm` applies to the results.
  double factor_ = 1;
  /// What uncertain inputs can change at worst, and what narrowed ones can.
  double spread_ = 0;
  double narrowing_ = 0;
  double shrunk_by_ = 1;
  Extents numbering_;
  std::optional<Tensor> wide_;
  std::optional<Tensor> input_norms_;
  Rows transforms_;
  std::vector<std::optional<Shared>> shared_;
};

}  // namespace

std::vector<FourierAxis> fourier_axes(const Trial& trial, const Shape& result) {
  const JudgeOptions& options = trial.options;
  Shape named;
  const int count = trial.operation.name.back() == '2' ? 2
                    : options.s                        ? options.s->size()
                                                       : trial.x().rank();
  for (int axis = -count; axis < 0; ++axis) named.push_back(axis);
  if (options.axes) named = *options.axes;
  if (trial.form() == Form::fourier) named = {trial.one_axis()};
  std::vector<FourierAxis> axes;
  for (const std::int64_t given : named) {
    const int axis = resolve_axis(given, result.size());
    axes.push_back({axis, result[axis]});
  }
  // A forward real transform gives only half of its points.
  if (is_real_transform(trial) && !trial.operation.reversed) {
    const std::int64_t given = options.s ? options.s->back() : options.n.value_or(-1);
    axes.back().length = given > 0               ? given
                         : trial.x().rank() == 0 ? 1
                                                 : trial.x().shape()[axes.back().axis];
  }
  return axes;
}

std::unique_ptr<Examiner> examine_fourier(const Trial& trial) {
  return std::make_unique<FourierExaminer>(trial);
}

}  // namespace samebits::judging
