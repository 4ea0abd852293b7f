#include "nn/kernels/pooling.hpp"

#include "nn/kernels/columns.hpp"

namespace samebits::kernels {
namespace {

class MaxPooler {
 public:
  MaxPooler(const View& x, const layers::Sliding& sliding, const Tensor& values,
            const Tensor& indices, const Toolkit<float>& kit)
      : x_(x),
        kit_(kit),
        axes_(sliding_axes(x, values, &sliding)),
        values_(values.mutable_data<float>()),
        indices_(indices.mutable_data<std::int64_t>()),
        places_(axes_[1].windows * axes_[2].windows) {}

  /// The windows of one plane that have one place along the first of the three axes.
  void run(std::int64_t slab) {
    const auto& [outer, middle, inner] = axes_;
    const float* plane = x_.data<float>() + slab / outer.windows * x_.strides()[1];
    float* best = values_ + slab * std::ssize(places_);
    std::fill_n(best, places_.size(), 0);
    std::ranges::fill(places_, -1);
    for (std::int64_t tap = 0; tap < outer.kernel * middle.kernel * inner.kernel; ++tap) {
      const std::int64_t layer =
          outer.element_at(slab % outer.windows, tap / inner.kernel / middle.kernel);
      const std::int64_t down = middle.element_at(0, tap / inner.kernel % middle.kernel);
      const std::int64_t across = inner.element_at(0, tap % inner.kernel);
      const auto [top, bottom] = middle.inside(down, middle.windows);
      const auto [left, right] = inner.inside(across, inner.windows);
      if (layer < 0 || layer >= outer.elements.size || left == right) continue;
      const std::int64_t column = across + left * inner.stride;
      for (std::int64_t row = top; row < bottom; ++row) {
        const std::int64_t line = down + row * middle.stride;
        const std::int64_t at = row * inner.windows + left;
        kit_.keep_larger(best + at, &places_[at],
                         plane + layer * outer.elements.stride + line * middle.elements.stride +
                             column * inner.elements.stride,
                         {right - left, inner.stride * inner.elements.stride},
                         static_cast<std::int32_t>(
                             (layer * middle.elements.size + line) * inner.elements.size + column),
                         static_cast<std::int32_t>(inner.stride));
      }
    }
    std::ranges::copy(places_, indices_ + slab * std::ssize(places_));
  }

 private:
  const View& x_;
  const Toolkit<float>& kit_;
  std::array<SlidingAxis, 3> axes_;
  float* values_;
  std::int64_t* indices_;
  std::vector<std::int32_t> places_;
};

}  // namespace

void max_pool(const View& x, const layers::Sliding& sliding, const Tensor& values,
              const Tensor& indices, Device device) {
  const std::int64_t slabs = x.shape()[1] * sliding_axes(x, values, &sliding)[0].windows;
  const int threads = threads_for(16 * static_cast<double>(x.size()));
  const std::int64_t per_task = ceil_div(slabs, std::int64_t{8} * threads);
  run_workers<MaxPooler>(
      ceil_div(slabs, per_task), threads,
      [&](MaxPooler& worker, std::int64_t task) {
        for (std::int64_t i = task * per_task; i < std::min((task + 1) * per_task, slabs); ++i)
          worker.run(i);
      },
      x, sliding, values, indices, Toolkit<float>(isa_of(device)));
}

}  // namespace samebits::kernels
