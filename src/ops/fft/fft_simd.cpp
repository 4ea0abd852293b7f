#include "ops/fft/panels_simd.hpp"
#include "ops/fft/sweeps_simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

template <class Real>
void weigh_tile(Real* tile, std::int64_t points, const Real* weights) {
  using S = Slots<Real>;
  for (std::int64_t p = 0; p < points; ++p, tile += S::kSize)
    S::write(sb_times(S::repeat(weights + 2 * p), S::read(tile)), tile);
}

/// Vectors of `sb_step` over [begin, end), where all that they read exists. Returns their end.
template <class Real>
std::int64_t step_vectors(const fft::StepTask& task, const Real* from, Real* to, std::int64_t begin,
                          std::int64_t end) {
  using S = Slots<Real>;
  const typename S::D d;
  const auto* table = static_cast<const Real*>(task.table);
  const auto scale = hn::Set(d, static_cast<Real>(task.scale));
  const bool weigh = task.kind == SB_WEIGH;
  const bool read_exchanged = task.in.im < task.in.re;
  const bool write_exchanged = task.out.im < task.out.re;
  const std::int64_t mirror = task.length - (task.kind == SB_SPLIT ? 1 : 0);
  from += std::min(task.in.re, task.in.im);
  to += std::min(task.out.re, task.out.im);
  // Only weighing may work in place, so the others can end with a vector that overlaps the last.
  if (weigh || end - begin < S::kWidth) end -= (end - begin) % S::kWidth;
  for (std::int64_t next = begin; next < end; next += S::kWidth) {
    const std::int64_t k = std::min(next, end - S::kWidth);
    const auto u = S::read_interleaved(table + 2 * k);
    auto z = S::read_interleaved(from + 2 * k);
    if (read_exchanged) z = {z.im, z.re};
    if (weigh) {
      z = sb_times(u, z);
    } else {
      const auto b = S::read_interleaved(from + 2 * (mirror - k - (S::kWidth - 1)));
      z = sb_fold(z, {hn::Reverse(d, b.re), hn::Reverse(d, b.im)}, u);
    }
    if (write_exchanged) z = {z.im, z.re};
    S::write_interleaved({S::finished(z.re, scale), S::finished(z.im, scale)}, to + 2 * k);
  }
  return end;
}

template <class Real>
void step(const fft::StepTask& task, std::int64_t line, std::int64_t begin, std::int64_t end) {
  const Real* from = task.in.start<Real>(line);
  Real* to = task.out.start<Real>(line);
  const std::int64_t readable = std::min(task.in.re_length, task.in.im_length);
  const std::int64_t inner_end = task.length - (task.kind == SB_SPLIT ? 1 : 0);
  const bool packed = task.kind != SB_MIRROR && task.in.holds_packed_pairs() &&
                      task.out.holds_packed_pairs() && readable >= inner_end;
  // A fold treats its ends apart.
  const std::int64_t first = task.kind == SB_WEIGH ? begin : std::max<std::int64_t>(begin, 1);
  const std::int64_t last = std::min({end, inner_end, task.out.re_length, task.out.im_length});
  const std::int64_t done =
      packed && first < last ? step_vectors(task, from, to, first, last) : first;
  for (const auto& [low, high] : {std::pair(begin, first), std::pair(done, end)}) {
    for (std::int64_t k = low; k < high; ++k) {
      sb_write_point(
          to, &task.out, k,
          sb_step(task.kind, from, &task.in, static_cast<const Real*>(task.table), task.length, k),
          static_cast<Real>(task.scale));
    }
  }
}

template <class Real>
constexpr fft::FftKernels<Real> kKernels = {
    Slots<Real>::kWidth,       Mover<Real>::load,        Mover<Real>::store, Mover<Real>::transpose,
    Sweeper<Real, false>::run, Sweeper<Real, true>::run, weigh_tile<Real>,   step<Real>};

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits::fft {

template <>
const FftKernels<float>& fft_kernels<simd::kIsa, float>() {
  return simd::kKernels<float>;
}

template <>
const FftKernels<double>& fft_kernels<simd::kIsa, double>() {
  return simd::kKernels<double>;
}

}  // namespace samebits::fft
