#pragma once

#include <vector>

#include "ops/fft/kernels.hpp"
#include "ops/fft/stages.hpp"

namespace samebits::fft {

/// Consecutive stages as sweeps over a tile, and the places of their twiddles in a table. A pass
/// that starts the graph has one set of twiddles. In a later one, each lane is another point of the
/// transforms made so far, and each tile has its own set.
class TilePass {
 public:
  /// The stages start from transforms of length `span`, and use the table from `table_start` on.
  TilePass(std::span<const int> stages, std::int64_t span, int lanes, std::int64_t table_start);

  [[nodiscard]] std::int64_t points() const { return std::ssize(slots_); }
  /// Where each point must be loaded: at its number with the digits reversed.
  [[nodiscard]] const std::int32_t* slots() const { return slots_.data(); }
  [[nodiscard]] std::span<const TileSweep> sweeps() const { return sweeps_; }

  [[nodiscard]] std::int64_t twiddles_of(std::int64_t tile) const {
    return twiddles_ + tile * twiddles_each_;
  }
  [[nodiscard]] std::int64_t table_end() const;

  template <class Real>
  void fill(Real* table, const UnitRoots<Real>& roots, std::int64_t length) const;

 private:
  std::int64_t span_;
  /// It is 1 where all lanes are alike.
  int lanes_;
  std::vector<std::int32_t> slots_;
  std::vector<TileSweep> sweeps_;
  std::int64_t twiddles_ = 0;
  std::int64_t twiddles_each_ = 0;
};

/// The first of the `lanes` columns of a tile. The last tile overlaps the one before it.
inline std::int64_t first_column(std::int64_t tile, std::int64_t columns, int lanes) {
  return std::min(tile * lanes, columns - lanes);
}

}  // namespace samebits::fft
