#pragma once

#include <cstdint>
#include <functional>

#include "samebits/tensor.hpp"

namespace samebits::fft {

inline constexpr std::int64_t kMostCachedBytes = std::int64_t{256} << 20;
inline constexpr std::size_t kMostCachedTables = 128;

enum class Table : std::uint8_t {
  roots,
  one_pass,
  more_passes,
  split,
  join,
  chirp,
  chirp_spectrum,
};

struct TableKey {
  Table table;
  std::int64_t length;
  DType type;
  Device device;

  friend bool operator==(const TableKey&, const TableKey&) = default;
};

/// The table, on the key's device. `make` may build it there or on the host. The least recently
/// used tables are dropped, though each lives on while a caller holds it.
Tensor cached_table(const TableKey& key, const std::function<Tensor()>& make);

}  // namespace samebits::fft
