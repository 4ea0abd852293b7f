#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "numeric/element.hpp"
#include "ops/sum/reduction.hpp"
#include "ops/sum/terms.hpp"

namespace samebits {

/// The exact totals of one result, on the host.
class Totals {
 public:
  explicit Totals(const SbReduction& reduction)
      : reduction_(&reduction), size_(sb_total_words(&reduction)) {
    std::fill_n(words_.data(), size_, 0);
  }
  Totals(const Totals& other) { *this = other; }
  Totals& operator=(const Totals& other) {
    if (this == &other) return *this;
    reduction_ = other.reduction_;
    size_ = other.size_;
    std::copy_n(other.words_.data(), size_, words_.data());
    return *this;
  }

  /// The element at an offset in `array`.
  void add(const void* array, std::int64_t offset) {
    sb_totals_add(words(), reduction_, load_bits(array, offset, reduction_->input.bytes), 0, 0);
  }

  /// Adds all that term `index` of a row contributes.
  void add(const Terms& terms, std::int64_t row, std::int64_t index) {
    const int bytes = reduction_->input.bytes;
    for (int part = 0; part < reduction_->parts; ++part) {
      const std::uint64_t y =
          has_factor(*reduction_)
              ? load_bits(terms.y.base,
                          terms.y.offset(row, index) + sb_partner(reduction_->statistic, part),
                          bytes)
              : 0;
      sb_totals_add(words(), reduction_,
                    load_bits(terms.x.base, terms.x.offset(row, index) + part, bytes), y, part);
    }
  }

  /// Adds carried totals of the same reduction.
  void merge(const std::int64_t* other) {
    carry();
    for (int i = 0; i < size_; ++i) words_[i] += other[i];
    carry();
  }

  void carry() { sb_totals_carry(words(), reduction_); }

  void store_result(void* array, std::int64_t offset) {
    store_bits(array, offset, reduction_->output.bytes, sb_totals_finish(words(), reduction_));
  }

  [[nodiscard]] std::int64_t* words() { return words_.data(); }
  [[nodiscard]] int size() const { return size_; }

 private:
  /// What the variance of complex128 takes.
  static constexpr int kMostWords = 292;

  const SbReduction* reduction_ = nullptr;
  int size_ = 0;
  std::array<std::int64_t, kMostWords> words_;
};

}  // namespace samebits
