#pragma once

#include <cstdint>
#include <optional>

#include "samebits/tensor.hpp"

// Discrete Fourier transforms of any length, with NumPy's conventions. Each is one fixed graph of
// IEEE operations, which docs/recipes/fft.md writes out. 16-bit floats are widened to float32, and
// integers to float64.
namespace samebits::fft {

/// Which direction is divided by the length. `ortho` divides both by its square root.
enum class Norm : std::uint8_t { backward, ortho, forward };

struct Options {
  /// The transform's length, to which the input is cut or padded with zeros.
  std::optional<std::int64_t> n = {};
  std::int64_t axis = -1;
  Norm norm = Norm::backward;
  /// It must have exactly the result's type and shape. It may overlap the input, but not itself.
  /// The result then views it without owning it.
  std::optional<MutableView> out = {};
  std::optional<Device> device = {};
};

struct AxesOptions {
  /// The length along each of `axes`, where -1 keeps the input's.
  std::optional<Shape> s = {};
  /// The `2` transforms take the last two axes by default. The `n` transforms take as many of the
  /// last as `s` has entries, or all.
  std::optional<PerAxis<std::int64_t>> axes = {};
  Norm norm = Norm::backward;
  std::optional<MutableView> out = {};
  std::optional<Device> device = {};
};

Tensor fft(const View& x, const Options& options = {});
Tensor ifft(const View& x, const Options& options = {});

/// The first n / 2 + 1 terms of the transform of a real input.
Tensor rfft(const View& x, const Options& options = {});

/// The inverse of `rfft`. For m terms, the default length is 2 (m - 1).
Tensor irfft(const View& x, const Options& options = {});

// The real forms take the last of their axes as the real one.
Tensor fft2(const View& x, const AxesOptions& options = {});
Tensor ifft2(const View& x, const AxesOptions& options = {});
Tensor rfft2(const View& x, const AxesOptions& options = {});
Tensor irfft2(const View& x, const AxesOptions& options = {});
Tensor fftn(const View& x, const AxesOptions& options = {});
Tensor ifftn(const View& x, const AxesOptions& options = {});
Tensor rfftn(const View& x, const AxesOptions& options = {});
Tensor irfftn(const View& x, const AxesOptions& options = {});

}  // namespace samebits::fft
