// The graph forms of the Fourier transforms, and of the parts of a complex number.

#include "device/placement.hpp"
#include "nn/opaque.hpp"
#include "numeric/element.hpp"
#include "ops/fft/names.hpp"

namespace samebits::layers {
namespace {

/// Part 0 is the real one.
View view_of_part(const View& z, int part) {
  Location location = z.location();
  location.offset = 2 * location.offset + part;
  Strides strides = z.strides();
  for (std::int64_t& stride : strides) stride *= 2;
  return {location, part_dtype(z.dtype()), z.shape(), strides};
}

void require_complex(const Value& z) {
  if (!is_complex(z.dtype())) throw TypeError(concat("expected a complex type, got ", z.dtype()));
}

Value part_of(const Value& z, int number) {
  require_complex(z);
  const auto copy = [=](const Tensor& in, Device device) {
    return to_device(view_of_part(in, number), device);
  };
  return opaque_of(number == 0 ? "real" : "imag", z, {part_dtype(z.dtype()), z.shape()}, copy);
}

/// As in PyTorch, a bool tells whether either part is not zero, and other types get the real part.
Value cast_from_complex(const Value& z, DType dtype) {
  const Value real = cast(part_of(z, 0), dtype);
  return dtype == DType::boolean ? real | part_of(z, 1) : real;
}

Value phase_of(const Value& z) { return graph::map(SB_ATAN2, {part_of(z, 1), part_of(z, 0)}); }

/// z / |z|, and 0 for 0.
Value direction_of(const Value& z) {
  const Value size = abs(z);
  return z / cast(where(equal(size, 0), 1, size), z.dtype());
}

Value complex_conjugate(const Value& z) {
  require_complex(z);
  return opaque_of("conjugate", z, z.node().type, [](const Tensor& in, Device device) {
    Tensor result = to_device(in, device);
    const MutableView imaginary(view_of_part(result, 1));
    negative(imaginary, {imaginary, device});
    return result;
  });
}

enum class Ends : std::uint8_t { complex, from_real, to_real };

template <Tensor (*kTransform)(const View&, const fft::AxesOptions&), Ends kEnds>
Value fourier_transform(const Value& x, const Shape& lengths, const Shape& axes,
                        std::string_view norm) {
  if (lengths.size() != axes.size()) throw ValueError("expected a length for each axis");
  Shape shape = x.rank() == 0 && !axes.empty() ? Shape{1} : x.shape();
  for (int i = 0; i < axes.size(); ++i) {
    const bool is_halved = kEnds == Ends::from_real && i == axes.size() - 1;
    shape[resolve_axis(axes[i], x.rank())] = is_halved ? lengths[i] / 2 + 1 : lengths[i];
  }
  const DType complex = fft::complex_type_for(x.dtype());
  const fft::Norm scaling = fft::parse_norm(norm);
  return opaque_of("fft", x, {kEnds == Ends::to_real ? part_dtype(complex) : complex, shape},
                   [=](const Tensor& in, Device device) {
                     return kTransform(in, {lengths, axes, scaling, {}, device});
                   });
}

}  // namespace

Layers complex_layers() {
  constexpr std::array<std::string_view, 4> kOfTransform = {"x", "s", "axes", "norm"};
  return {
      layer("cast_from_complex", cast_from_complex, {"x", "dtype"}),
      layer("conjugate", complex_conjugate, {"x"}),
      layer("phase", phase_of, {"x"}),
      layer("direction", direction_of, {"x"}),
      layer("fftn", fourier_transform<fft::fftn, Ends::complex>, kOfTransform),
      layer("ifftn", fourier_transform<fft::ifftn, Ends::complex>, kOfTransform),
      layer("rfftn", fourier_transform<fft::rfftn, Ends::from_real>, kOfTransform),
      layer("irfftn", fourier_transform<fft::irfftn, Ends::to_real>, kOfTransform),
  };
}

}  // namespace samebits::layers
