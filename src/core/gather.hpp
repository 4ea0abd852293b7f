#pragma once

// Copies between strided and consecutive places on the host.

#include <cstddef>
#include <cstdint>

#include "core/layout.hpp"

namespace samebits {

/// Copies `rows` runs of so many bytes. The strides count bytes too.
void copy_runs(std::byte* to, std::int64_t to_stride, const std::byte* from,
               std::int64_t from_stride, std::int64_t rows, std::int64_t bytes);

/// Copies an `outer` by `inner` block of elements of `size` bytes to consecutive places.
void gather(std::byte* to, const std::byte* from, int size, Extent outer, Extent inner);

/// Copies steps [begin, end) of the loops to consecutive places.
void gather(std::byte* to, const std::byte* from, int size, const Extents& extents,
            std::int64_t begin, std::int64_t end);

/// The reverse of gathering one loop: from consecutive places to `along.size` strided ones.
void scatter(std::byte* to, Extent along, const std::byte* from, int size);

}  // namespace samebits
