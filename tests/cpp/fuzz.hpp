#pragma once

// Seeded draws of the arguments that callers get wrong. SAMEBITS_FUZZ_ROUNDS sets how many.

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <limits>
#include <optional>
#include <random>
#include <vector>

#include "core/text.hpp"
#include "core/visit.hpp"
#include "samebits/samebits.hpp"

namespace samebits {

class Draw {
 public:
  explicit Draw(std::uint64_t seed) : random_(seed) {}

  std::int64_t below(std::size_t count) { return static_cast<std::int64_t>(random_() % count); }
  bool one_in(int count) { return below(count) == 0; }
  bool flag() { return one_in(2); }

  template <class T>
  T among(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

  template <class T>
  std::optional<T> maybe(const T& item, int odds = 2) {
    return one_in(odds) ? std::optional(item) : std::nullopt;
  }

  /// Too large for any memory, so that it is refused at once rather than worked on.
  std::int64_t huge() {
    return among<std::int64_t>({INT64_MAX, INT64_MAX - 1, 1LL << 62, (1LL << 56) + 1, 1LL << 50});
  }

  std::int64_t count() {
    if (one_in(8)) return one_in(3) ? -huge() - 1 : huge();
    return one_in(6) ? below(70) : below(7) - 1;
  }

  std::int64_t axis() {
    if (one_in(12)) return among<std::int64_t>({INT64_MIN, INT64_MAX, 1LL << 32, -(1LL << 32)});
    return one_in(4) ? below(9) - 4 : below(3) - 1;
  }

  Shape list(std::int64_t (Draw::*item)()) {
    Shape items;
    for (std::int64_t left = below(4); left > 0; --left) items.push_back((this->*item)());
    return items;
  }

  Axes axes() { return one_in(3) ? Axes() : Axes(list(&Draw::axis)); }

  DType dtype() { return flag() ? DType::float32 : static_cast<DType>(below(kDTypeCount)); }

  DType storage_type() {
    return static_cast<DType>(kArithmeticTypeCount + below(kDTypeCount - kArithmeticTypeCount));
  }

  double real() {
    using Limits = std::numeric_limits<double>;
    return among({0.0, 1.0, -1.0, 0.5, 1e300, -1e300, 0x1p63, Limits::denorm_min(),
                  Limits::infinity(), Limits::quiet_NaN()});
  }

  Shape shape() {
    Shape sizes;
    const bool deep = one_in(20);
    for (std::int64_t left = deep ? kMaxRank - below(2) : below(4); left > 0; --left)
      sizes.push_back(deep && !one_in(10) ? 1 : among({0, 1, 1, 2, 2, 3, 3, 4, 5, deep ? 2 : 17}));
    if (!deep && one_in(15)) {
      sizes = flag() ? Shape{0, huge()} : Shape{huge(), 0};
    }
    return sizes;
  }

  /// Its memory ends where its elements do, so that the sanitizer sees a step beyond them.
  Tensor array(DType type, const Shape& shape) {
    Strides strides = contiguous_strides(shape);
    std::int64_t before = 0;
    std::int64_t length = element_count(shape) == 0 ? 0 : 1;
    for (int axis = 0; axis < shape.size() && length > 0; ++axis) {
      if (one_in(4)) strides[axis] *= below(5) - 2;
      const std::int64_t reach = std::abs(strides[axis]) * (shape[axis] - 1);
      before += strides[axis] < 0 ? reach : 0;
      length += reach;
      if (shape[axis] == 1 && one_in(8)) strides[axis] = one_in(2) ? -huge() - 1 : huge();
    }
    const Tensor memory(type, {length});
    const bool small = flag();
    for (std::int64_t i = 0; i < length * size_of(type); ++i) {
      const std::int64_t byte = i % size_of(type) == 0 ? below(2) : 0;
      memory.mutable_bytes()[i] = static_cast<std::byte>(
          small || type == DType::boolean ? byte
                                          : among<std::int64_t>({0, 127, 128, 255, below(256)}));
    }
    return {View({memory.bytes(), before}, type, shape, strides), memory.owner()};
  }

  Tensor array() { return array(dtype(), shape()); }

  /// Mostly of the same type and shape, so that calls get past their first check.
  Tensor like(const View& x) {
    return array(one_in(6) ? dtype() : x.dtype(), one_in(4) ? shape() : x.shape());
  }

 private:
  std::mt19937_64 random_;
};

/// Calls `round(seed)` until a test fails. A round that hangs ends the program.
template <class Round>
void fuzz(std::int64_t rounds, const Round& round) {
  constexpr int kMostSeconds = 60;
  if (const char* setting = std::getenv("SAMEBITS_FUZZ_ROUNDS")) rounds = std::stoll(setting);
  for (std::int64_t seed = 0; seed < rounds && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(concat("seed ", seed));
    alarm(kMostSeconds);
    EXPECT_NO_THROW(round(seed));
  }
  alarm(0);
}

}  // namespace samebits
