#pragma once

// The terms of one sum, read in blocks so that a long row is never copied.

#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include "judge/numbers.hpp"

namespace samebits::judging {

inline Wide binade_of(Wide x) { return std::ldexp(Wide{1}, std::ilogb(x)); }

/// A power of two in which to count numbers up to `largest`, so that a double holds their fourth
/// powers. Within 2^-200 to 2^200 it already does, and the unit is 1.
inline Wide unit_for(Wide largest) {
  return largest == 0 || (largest > 0x1p-200 && largest < 0x1p200) ? 1 : binade_of(largest);
}

/// A sequence of doubles, counted in a unit that keeps their squares and products in range.
class Series {
 public:
  /// Writes the terms from `first` on, in the unit.
  using Fill = std::function<void(std::int64_t first, std::span<double> terms)>;

  Series(std::int64_t length, Fill fill, Wide unit = 1)
      : length_(length), fill_(std::move(fill)), unit_(unit) {}

  /// One part of the elements at `start` plus each offset of `loops`. They must outlive the series.
  static Series of(const View& x, std::int64_t start, const Extents& loops, std::int64_t length,
                   int part);

  [[nodiscard]] std::int64_t length() const { return length_; }
  [[nodiscard]] Wide unit() const { return unit_; }
  void fill(std::int64_t first, std::span<double> terms) const { fill_(first, terms); }

  [[nodiscard]] Series head(std::int64_t length) const { return {length, fill_, unit_}; }

  template <class Change>
  [[nodiscard]] Series map(Change change) const {
    return with_unit(
        [*this, change](std::int64_t first, std::span<double> terms, const auto& store) {
          fill_(first, terms);
          for (double& term : terms) term = store(change(term * unit_));
        });
  }

  template <class Combine>
  [[nodiscard]] Series zip(const Series& other, Combine combine) const {
    return with_unit(
        [*this, other, combine](std::int64_t first, std::span<double> terms, const auto& store) {
          Block seconds;
          fill_(first, terms);
          other.fill(first, std::span(seconds).first(terms.size()));
          for (std::size_t i = 0; i < terms.size(); ++i)
            terms[i] = store(combine(terms[i] * unit_, seconds[i] * other.unit_));
        });
  }

  /// The same series with one more term at the start.
  [[nodiscard]] Series after(double first_term) const;

  /// The terms of this series and of the other, in turn.
  [[nodiscard]] Series interleave(const Series& other) const;

  /// Visits the terms in the unit.
  template <class Visit>
  void for_each_scaled(const Visit& visit) const {
    Block block;
    for (std::int64_t first = 0; first < length_; first += std::ssize(block)) {
      const std::span terms =
          std::span(block).first(std::min<std::int64_t>(block.size(), length_ - first));
      fill_(first, terms);
      for (const double term : terms) visit(term);
    }
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for_each_scaled([&, unit = unit_](double term) { visit(term * unit); });
  }

 private:
  using Block = std::array<double, 256>;

  /// Runs `compute` once to find the unit.
  template <class Compute>
  [[nodiscard]] Series with_unit(Compute compute) const {
    Wide outlier = 0;
    bool ordinary = false;
    Series(length_, [&](std::int64_t first, std::span<double> terms) {
      compute(first, terms, [&](Wide term) {
        const double size = std::abs(static_cast<double>(term));
        if (size > 0x1p-200 && size < 0x1p200) {
          ordinary = true;
        } else if (std::isfinite(term)) {
          outlier = std::max(outlier, std::abs(term));
        }
        return 0.0;
      });
    }).for_each_scaled([](double /*term*/) {});
    const Wide unit = ordinary && outlier < 1 ? 1 : unit_for(outlier);
    return {length_,
            [compute, inverse = 1 / unit](std::int64_t first, std::span<double> terms) {
              compute(first, terms, [&](Wide term) {
                const auto scaled = static_cast<double>(term * inverse);
                // A term that vanished would make an inexact sum look exact.
                return scaled == 0 && term != 0 ? std::numeric_limits<double>::min() : scaled;
              });
            },
            unit};
  }

  std::int64_t length_;
  Fill fill_;
  Wide unit_;
};

}  // namespace samebits::judging
