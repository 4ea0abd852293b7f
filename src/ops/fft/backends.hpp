#pragma once

#include <cstdint>

#include "cpu/isa.hpp"
#include "ops/fft/lines.h"
#include "samebits/tensor.hpp"

namespace samebits::fft {

/// Lines in one buffer.
struct Lines : SbLines {
  const void* buffer = nullptr;

  /// The lines of `x` along an axis. Its other axes must make at most two loops.
  static Lines along(const View& x, int axis);
  static bool can_describe(const View& x, int axis);

  /// Whether, among `count` lines, the next line is nearer than the next point.
  [[nodiscard]] bool lie_side_by_side(std::int64_t count) const;
  /// Whether a line is stored as an array of complex numbers is, with either part first.
  [[nodiscard]] bool holds_packed_pairs() const;

  [[nodiscard]] Lines from(std::int64_t line) const;
  [[nodiscard]] Lines cut_to(std::int64_t length) const;
  [[nodiscard]] Lines exchanged() const;
  /// Real points 2j and 2j + 1 as the parts of point j.
  [[nodiscard]] Lines paired() const;

  template <class Real>
  [[nodiscard]] Real* start(std::int64_t line) const {
    return static_cast<Real*>(const_cast<void*>(buffer)) + sb_line_start(this, line);
  }
};

/// What both tasks have. `in` and `out` are apart, or are the very same places.
struct LineWork {
  Device device;
  /// complex64 or complex128.
  DType type;
  std::int64_t count;
  std::int64_t length;
  Lines in, out;
  /// Rounded to the type, it multiplies every result.
  double scale = 1;
};

/// The forward transform, of a length that has a direct graph.
struct DirectTask : LineWork {};

struct StepTask : LineWork {
  /// SB_WEIGH or one of its kin.
  int kind;
  const void* table = nullptr;
};

void run_reference(const DirectTask& task);
void run_on_cpu(const DirectTask& task, Isa isa);
void run_on_device(const DirectTask& task);

void run_reference(const StepTask& task);
void run_on_cpu(const StepTask& task, Isa isa);
void run_on_device(const StepTask& task);

/// Calls `body.template operator()<Real>()` with the type of the parts of a complex `type`.
template <class Body>
decltype(auto) visit_parts(DType type, const Body& body) {
  if (type == DType::complex64) return body.template operator()<float>();
  return body.template operator()<double>();
}

}  // namespace samebits::fft
