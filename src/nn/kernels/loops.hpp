#pragma once

// The loops that attention, convolution and pooling run beside the products. They leave NaNs as
// they come.

#include <cmath>
#include <cstring>
#include <limits>

#include "core/layout.hpp"
#include "core/visit.hpp"
#include "cpu/isa.hpp"
#include "ops/elementwise/conversion_loops.hpp"
#include "ops/matmul/product.h"

namespace samebits::kernels {

/// Rows of an array of any real floating type, beside packed rows of the working type.
template <class Real>
struct RowTransfer {
  std::byte* array;
  DType dtype;
  Extent rows;
  Extent columns;
  Real* packed;
  std::int64_t pitch;
};

/// out[i] is the matmul recipe's sum of weights[t] * x[offsets[t] + i]. Both arrays have room for
/// `count` rounded up to `kTapSlack`.
template <class Real>
struct Taps {
  const Real* x;
  const Real* weights;
  const std::int64_t* offsets;
  std::int64_t taps;
  Real* out;
  std::int64_t count;
};

inline constexpr std::int64_t kTapSlack = 128;

struct KeyRange {
  std::int64_t first = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - first; }
};

template <class Real>
inline constexpr Real kClosed = -std::numeric_limits<Real>::infinity();

/// Plain loops, which each instruction set builds again.
template <class Real>
struct Plain {
  static void load(RowTransfer<Real> rows) {
    visit_stored(rows.dtype, [&]<class Stored>() {
      for_each_row<Stored>(rows, [](Real& packed, std::byte* array, std::int64_t at) {
        if constexpr (std::is_same_v<Stored, Real>) {
          packed = load_as<Real>(array, at);
        } else {
          packed = sb_to_float(load_as<std::uint16_t>(array, at), kFloatingType<Stored>);
        }
      });
    });
  }

  /// Adds a number to all, and rounds them to the array's type with our NaN.
  static void store(RowTransfer<Real> rows, Real bias) {
    visit_stored(rows.dtype, [&]<class Stored>() {
      for_each_row<Stored>(rows, [bias](Real& packed, std::byte* array, std::int64_t at) {
        if constexpr (std::is_same_v<Stored, Real>) {
          store_as(array, at, with_our_nan(packed + bias));
        } else {
          store_as(array, at, loops::converted<Stored>(packed + bias).bits);
        }
      });
    });
  }

  /// To an array of the working type.
  static void add(RowTransfer<Real> rows) {
    for (std::int64_t row = 0; row < rows.rows.size; ++row) {
      Real* totals = reinterpret_cast<Real*>(rows.array) + row * rows.rows.stride;
      const Real* terms = rows.packed + row * rows.pitch;
      with_constant(rows.columns.stride, [&](auto stride) {
        each(rows.columns.size, [&](std::int64_t i) {
          totals[i * stride] = with_our_nan(totals[i * stride] + terms[i]);
        });
      });
    }
  }

  static void mask_of_flags(const std::uint8_t* flags, Real* mask, std::int64_t count) {
    each(count, [=](std::int64_t i) { mask[i] = flags[i] != 0 ? 0 : kClosed<Real>; });
  }

  /// The lowest number of the mask's type closes a key only beside an open one. Returns whether
  /// there is one.
  static bool close_lowest(Real* mask, std::int64_t count, Real lowest) {
    int has_open = 0;
    for (std::int64_t i = 0; i < count; ++i) has_open |= mask[i] <= lowest ? 0 : 1;
    if (has_open == 0) return false;
    each(count, [=](std::int64_t i) { mask[i] = mask[i] == lowest ? kClosed<Real> : mask[i]; });
    return true;
  }

  static KeyRange open_range(const Real* mask, std::int64_t count) {
    constexpr std::int64_t kStretch = 64;
    const auto is_closed = [](const Real* stretch) {
      int has_open = 0;
      for (std::int64_t i = 0; i < kStretch; ++i) has_open |= stretch[i] == kClosed<Real> ? 0 : 1;
      return has_open == 0;
    };
    KeyRange open{0, count};
    while (open.size() >= kStretch && is_closed(mask + open.first)) open.first += kStretch;
    while (open.size() >= kStretch && is_closed(mask + open.end - kStretch)) open.end -= kStretch;
    while (open.size() > 0 && mask[open.first] == kClosed<Real>) ++open.first;
    while (open.size() > 0 && mask[open.end - 1] == kClosed<Real>) --open.end;
    return open;
  }

  /// The mask may be null. Unless it `closes` keys, it is only added.
  static void score(Real* x, const Real* mask, std::int64_t count, Real scale, bool closes) {
    if (mask == nullptr) return each(count, [=](std::int64_t i) { x[i] *= scale; });
    if (!closes) return each(count, [=](std::int64_t i) { x[i] = x[i] * scale + mask[i]; });
    each(count, [=](std::int64_t i) {
      const Real sum = x[i] * scale + mask[i];
      x[i] = mask[i] == kClosed<Real> ? mask[i] : sum;
    });
  }

  static void subtract(Real* x, std::int64_t count, Real y) {
    each(count, [=](std::int64_t i) { x[i] -= y; });
  }

  static void divide(Real* x, std::int64_t count, Real y) {
    each(count, [=](std::int64_t i) { x[i] /= y; });
  }

  static void multiply(Real* out, const Real* x, const Real* y, std::int64_t count) {
    each(count, [=](std::int64_t i) { out[i] = x[i] * y[i]; });
  }

  static void drop(Real* x, const float* draws, std::int64_t count, float p, Real scale) {
    each(count, [=](std::int64_t i) { x[i] = x[i] * (p <= draws[i] ? Real{1} : 0) * scale; });
  }

  static void zero_closed(Real* x, const Real* mask, std::int64_t count) {
    each(count, [=](std::int64_t i) { x[i] = mask[i] == kClosed<Real> ? 0 : x[i]; });
  }

  /// From the gradient of the shares to that of the product of the queries and the keys.
  static void pull_back(Real* grad, const Real* shares, std::int64_t count, Real total,
                        Real scale) {
    each(count, [=](std::int64_t i) { grad[i] = shares[i] * (grad[i] - total) * scale; });
  }

  /// A NaN is the largest, and the first of equals stays. A place of -1 has seen nothing yet.
  static void keep_larger(Real* best, std::int32_t* places, const Real* x, Extent along,
                          std::int32_t first_place, std::int32_t step) {
    with_constant(along.stride, [=](auto stride) {
      each(along.size, [=](std::int64_t i) {
        const Real next = x[i * stride];
        const bool wins = (!(next <= best[i]) & !std::isnan(best[i])) | (places[i] < 0);
        places[i] = wins ? first_place + static_cast<std::int32_t>(i) * step : places[i];
        best[i] = wins ? next : best[i];
      });
    });
  }

  static bool is_finite(const Real* x, std::int64_t count) {
    int others = 0;
    for (std::int64_t i = 0; i < count; ++i)
      others |= std::abs(x[i]) <= std::numeric_limits<Real>::max() ? 0 : 1;
    return others == 0;
  }

 private:
  template <class Step>
  static void each(std::int64_t count, const Step& step) {
    SAMEBITS_INDEPENDENT_STEPS
    for (std::int64_t i = 0; i < count; ++i) step(i);
  }

  template <class Body>
  static void visit_stored(DType dtype, const Body& body) {
    if constexpr (std::is_same_v<Real, float>) {
      if (dtype == DType::float16) return body.template operator()<Float16>();
      if (dtype == DType::bfloat16) return body.template operator()<BFloat16>();
    }
    body.template operator()<Real>();
  }

  /// With the stride as a constant, the compiler moves whole vectors.
  template <class Body>
  static void with_constant(std::int64_t stride, const Body& body) {
    if (stride == 1) return body(std::integral_constant<std::int64_t, 1>());
    stride == 2 ? body(std::integral_constant<std::int64_t, 2>()) : body(stride);
  }

  /// Rows are often short. Their last piece overlaps the one before it, so no loop has a tail.
  template <int kPiece, class Stored, class Move>
  static void move_in_pieces(const RowTransfer<Real>& rows, const Move& move) {
    for (std::int64_t row = 0; row < rows.rows.size; ++row) {
      std::byte* array = rows.array + row * rows.rows.stride * std::int64_t{sizeof(Stored)};
      Real* packed = rows.packed + row * rows.pitch;
      for (std::int64_t next = 0; next < rows.columns.size; next += kPiece) {
        const std::int64_t first = std::min(next, rows.columns.size - kPiece);
        SAMEBITS_INDEPENDENT_STEPS
        SB_ROLLED
        for (std::int64_t i = 0; i < kPiece; ++i) move(packed[first + i], array, first + i);
      }
    }
  }

  template <class Stored, class Move>
  static void for_each_row(const RowTransfer<Real>& rows, const Move& move) {
    if (rows.columns.stride == 1 && rows.columns.size >= 4 && rows.columns.size < 64) {
      return rows.columns.size >= 8 ? move_in_pieces<8, Stored>(rows, move)
                                    : move_in_pieces<4, Stored>(rows, move);
    }
    with_constant(rows.columns.stride, [&](auto stride) {
      for (std::int64_t row = 0; row < rows.rows.size; ++row) {
        std::byte* array = rows.array + row * rows.rows.stride * std::int64_t{sizeof(Stored)};
        Real* packed = rows.packed + row * rows.pitch;
        each(rows.columns.size, [&](std::int64_t i) { move(packed[i], array, i * stride); });
      }
    });
  }
};

template <class Real>
struct Loops {
  using P = Plain<Real>;

  decltype(&P::load) load;
  decltype(&P::store) store;
  decltype(&P::add) add;
  decltype(&P::mask_of_flags) mask_of_flags;
  decltype(&P::close_lowest) close_lowest;
  decltype(&P::open_range) open_range;
  decltype(&P::score) score;
  decltype(&P::subtract) subtract;
  decltype(&P::divide) divide;
  decltype(&P::multiply) multiply;
  decltype(&P::drop) drop;
  decltype(&P::zero_closed) zero_closed;
  decltype(&P::pull_back) pull_back;
  decltype(&P::keep_larger) keep_larger;
  decltype(&P::is_finite) is_finite;
  void (*add_taps)(const Taps<Real>&);

  template <class Build>
  static constexpr Loops built(void (*taps)(const Taps<Real>&)) {
    return {Build::template kBuilt<P::load>,         Build::template kBuilt<P::store>,
            Build::template kBuilt<P::add>,          Build::template kBuilt<P::mask_of_flags>,
            Build::template kBuilt<P::close_lowest>, Build::template kBuilt<P::open_range>,
            Build::template kBuilt<P::score>,        Build::template kBuilt<P::subtract>,
            Build::template kBuilt<P::divide>,       Build::template kBuilt<P::multiply>,
            Build::template kBuilt<P::drop>,         Build::template kBuilt<P::zero_closed>,
            Build::template kBuilt<P::pull_back>,    Build::template kBuilt<P::keep_larger>,
            Build::template kBuilt<P::is_finite>,    taps};
  }
};

/// Specialised in loops_portable.cpp and loops_simd.cpp.
template <Isa kIsa, class Real>
Loops<Real> loops_for();

}  // namespace samebits::kernels
