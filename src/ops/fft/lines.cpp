#include <algorithm>
#include <cstdlib>

#include "core/layout.hpp"
#include "numeric/element.hpp"
#include "ops/fft/backends.hpp"

namespace samebits::fft {

bool Lines::can_describe(const View& x, int axis) {
  return rows_of(x, AxisSet{1} << axis).kept.size() <= 2;
}

Lines Lines::along(const View& x, int axis) {
  const Extents loops = rows_of(x, AxisSet{1} << axis).kept;
  const std::int64_t parts = parts_of(x.dtype());
  const std::int64_t origin = x.location().offset * parts;
  const std::int64_t length = x.shape()[axis];
  return {{.first = 0,
           .inner_count = loops.back().size,
           .inner_stride = loops.back().stride * parts,
           .outer_stride = loops[0].stride * parts,
           .step = length > 1 ? x.strides()[axis] * parts : parts,
           .re = origin,
           .im = origin + 1,
           .re_length = length,
           .im_length = parts == 2 ? length : 0},
          x.location().base};
}

bool Lines::lie_side_by_side(std::int64_t count) const {
  return count > 1 && std::abs(inner_stride) < std::abs(step);
}

bool Lines::holds_packed_pairs() const { return step == 2 && std::abs(re - im) == 1; }

Lines Lines::from(std::int64_t line) const {
  Lines lines = *this;
  lines.first += line;
  return lines;
}

Lines Lines::cut_to(std::int64_t length) const {
  Lines lines = *this;
  lines.re_length = std::min(re_length, length);
  lines.im_length = std::min(im_length, length);
  return lines;
}

Lines Lines::exchanged() const {
  Lines lines = *this;
  std::swap(lines.re, lines.im);
  std::swap(lines.re_length, lines.im_length);
  return lines;
}

Lines Lines::paired() const {
  Lines lines = *this;
  lines.step = 2 * step;
  lines.im = re + step;
  lines.re_length = (re_length + 1) / 2;
  lines.im_length = re_length / 2;
  return lines;
}

}  // namespace samebits::fft
