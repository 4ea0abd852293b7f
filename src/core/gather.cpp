#include "core/gather.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "core/host_memory.hpp"
#include "core/visit.hpp"

namespace samebits {
namespace {

/// Does what `visit_width` does, and takes elements of 16 bytes too.
template <class Body>
void visit_bytes(int size, const Body& body) {
  size == 16 ? body.template operator()<std::array<std::int64_t, 2>>() : visit_width(size, body);
}

/// Four rows that are neighbours in memory, of four elements each, transposed in registers.
template <class T>
void gather_square(std::byte* to, std::int64_t to_stride, const std::byte* from,
                   std::int64_t from_stride) {
  using Four [[gnu::vector_size(4 * sizeof(T))]] = T;
  Four in[4];
  for (int i = 0; i < 4; ++i)
    std::memcpy(&in[i], from + i * from_stride * std::int64_t{sizeof(T)}, sizeof(Four));
  const Four low01 = __builtin_shufflevector(in[0], in[1], 0, 4, 1, 5);
  const Four low23 = __builtin_shufflevector(in[2], in[3], 0, 4, 1, 5);
  const Four high01 = __builtin_shufflevector(in[0], in[1], 2, 6, 3, 7);
  const Four high23 = __builtin_shufflevector(in[2], in[3], 2, 6, 3, 7);
  const Four out[4] = {__builtin_shufflevector(low01, low23, 0, 1, 4, 5),
                       __builtin_shufflevector(low01, low23, 2, 3, 6, 7),
                       __builtin_shufflevector(high01, high23, 0, 1, 4, 5),
                       __builtin_shufflevector(high01, high23, 2, 3, 6, 7)};
  for (int i = 0; i < 4; ++i)
    std::memcpy(to + i * to_stride * std::int64_t{sizeof(T)}, &out[i], sizeof(Four));
}

template <class T>
void gather_as(std::byte* to, const std::byte* from, Extent outer, Extent inner) {
  if constexpr (sizeof(T) == 2 || sizeof(T) == 4) {
    if (outer.stride == 1 && outer.size >= 4 && inner.size >= 4) {
      constexpr std::int64_t kAhead = 16;
      // The last square of a line overlaps the one before it.
      for (std::int64_t next_column = 0; next_column < inner.size; next_column += 4) {
        const std::int64_t column = std::min(next_column, inner.size - 4);
        // The processor does not foresee steps from page to page.
        for (std::int64_t i = column + kAhead; i < std::min(column + kAhead + 4, inner.size); ++i) {
          const std::byte* line = from + i * inner.stride * std::int64_t{sizeof(T)};
          const std::int64_t bytes = std::min<std::int64_t>(outer.size * sizeof(T), 256);
          for (std::int64_t byte = 0; byte < bytes + 63; byte += 64) prefetch_ahead(line, byte);
        }
        for (std::int64_t next_row = 0; next_row < outer.size; next_row += 4) {
          const std::int64_t row = std::min(next_row, outer.size - 4);
          gather_square<T>(to + (row * inner.size + column) * std::int64_t{sizeof(T)}, inner.size,
                           from + (row + column * inner.stride) * std::int64_t{sizeof(T)},
                           inner.stride);
        }
      }
      return;
    }
  }
  // With the stride as a constant, the compiler moves whole vectors.
  const auto copy_rows = [=](auto stride) {
    for (std::int64_t row = 0; row < outer.size; ++row) {
      std::byte* __restrict packed = to + row * inner.size * std::int64_t{sizeof(T)};
      const std::byte* __restrict first = from + row * outer.stride * std::int64_t{sizeof(T)};
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < inner.size; ++i)
        store_as(packed, i, load_as<T>(first, i * stride));
    }
  };
  if (inner.size >= 16 && inner.stride == 0) return copy_rows(std::integral_constant<int, 0>());
  if (inner.size >= 16 && inner.stride == 2) return copy_rows(std::integral_constant<int, 2>());
  // Reading in memory order uses each cache line once.
  if (outer.size >= 8 && std::abs(outer.stride) < std::abs(inner.stride)) {
    for (std::int64_t column = 0; column < inner.size; ++column) {
      for (std::int64_t row = 0; row < outer.size; ++row) {
        store_as(to, row * inner.size + column,
                 load_as<T>(from, row * outer.stride + column * inner.stride));
      }
    }
  } else {
    copy_rows(inner.stride);
  }
}

}  // namespace

void copy_runs(std::byte* to, std::int64_t to_stride, const std::byte* from,
               std::int64_t from_stride, std::int64_t rows, std::int64_t bytes) {
  // Two moves of a fixed size, which may overlap, cost less than a call or a loop.
  const auto copy_ends = [=]<std::int64_t kEnd>() {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (const std::int64_t at : {std::int64_t{0}, bytes - kEnd})
        std::memcpy(to + row * to_stride + at, from + row * from_stride + at, kEnd);
    }
  };
  if (bytes >= 4 && bytes <= 8) return copy_ends.operator()<4>();
  if (bytes > 8 && bytes <= 16) return copy_ends.operator()<8>();
  if (bytes > 16 && bytes <= 32) return copy_ends.operator()<16>();
  if (bytes > 32 && bytes <= 64) return copy_ends.operator()<32>();
  for (std::int64_t row = 0; row < rows; ++row)
    std::memcpy(to + row * to_stride, from + row * from_stride, bytes);
}

void gather(std::byte* to, const std::byte* from, int size, Extent outer, Extent inner) {
  if (inner.stride == 1 && inner.size > 1 && inner.size * size >= 4) {
    copy_runs(to, inner.size * size, from, outer.stride * size, outer.size, inner.size * size);
  } else {
    visit_bytes(size, [&]<class T>() { gather_as<T>(to, from, outer, inner); });
  }
}

void gather(std::byte* to, const std::byte* from, int size, const Extents& extents,
            std::int64_t begin, std::int64_t end) {
  const Extent inner = extents.back();
  const Extent outer = extents.size() > 1 ? extents[extents.size() - 2] : Extent{1, 0};
  for (std::int64_t step = begin; step < end;) {
    // Whole runs go together, so that a short innermost loop costs no division per run.
    const std::int64_t used = step % inner.size;
    const std::int64_t width = std::min(end - step, inner.size - used);
    const std::int64_t runs =
        width < inner.size ? 1
                           : std::min((end - step) / width, outer.size - step / width % outer.size);
    gather(to + (step - begin) * size, from + offset_at(extents, step) * size, size,
           {runs, outer.stride}, {width, inner.stride});
    step += runs * width;
  }
}

void scatter(std::byte* to, Extent along, const std::byte* from, int size) {
  if (along.stride == 1) {
    std::memcpy(to, from, along.size * size);
    return;
  }
  visit_bytes(size, [=]<class T>() {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < along.size; ++i)
      store_as(to, i * along.stride, load_as<T>(from, i));
  });
}

}  // namespace samebits
