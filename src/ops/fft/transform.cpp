#include "ops/fft/transform.hpp"

#include <algorithm>
#include <bit>

#include "ops/fft/stages.hpp"
#include "ops/fft/table_cache.hpp"
#include "samebits/threads.hpp"

namespace samebits::fft {
namespace {

/// Shorter real lines gain little from being paired, and lose more of their accuracy.
constexpr std::int64_t kLeastPaired = 64;

LineWork redirected(LineWork work, std::int64_t length, const Lines& in, const Lines& out,
                    double scale = 1) {
  return {work.device, work.type, work.count, length, in, out, scale};
}

/// Calls `body(part, room)` on stretches of the batch, with room for as many lines of `length`. On
/// the host that room stays in the cache.
template <class Body>
void with_room(const LineWork& work, std::int64_t length, const Body& body) {
  const std::int64_t bytes = work.device.is_host() ? get_num_threads() * (512 << 10) : 256 << 20;
  const std::int64_t most =
      std::clamp<std::int64_t>(bytes / byte_count(length, size_of(work.type)), 1, work.count);
  const Tensor room(work.type, {most, length}, work.device);
  for (std::int64_t first = 0; first < work.count; first += most) {
    body(LineWork{work.device, work.type, std::min(most, work.count - first), work.length,
                  work.in.from(first), work.out.from(first), work.scale},
         Lines::along(room, 1));
  }
}

/// Entry k is `entry(roots, k)`, with the roots of unity of `order`.
template <class Entry>
Tensor table_from_roots(const TableKey& key, std::int64_t size, std::int64_t order,
                        const Entry& entry) {
  return cached_table(key, [&] {
    Tensor table(key.type, {size});
    visit_parts(key.type, [&]<class Real>() {
      const UnitRoots<Real> roots(order);
      auto* entries = table.mutable_data<std::complex<Real>>();
      for (std::int64_t k = 0; k < size; ++k) entries[k] = entry(roots, k);
    });
    return table;
  });
}

Tensor fold_table(const LineWork& work, Table table) {
  return table_from_roots(
      {table, work.length, work.type, work.device}, work.length / 2 + 1, work.length,
      [&](const auto& roots, std::int64_t k) {
        const auto w = roots[k];
        return decltype(w){w.imag(), table == Table::split ? -w.real() : w.real()};
      });
}

Tensor chirp_table(const LineWork& work) {
  const std::int64_t order = 2 * work.length;
  return table_from_roots({Table::chirp, work.length, work.type, work.device}, work.length, order,
                          [&](const auto& roots, std::int64_t k) {
                            __extension__ using Wide = unsigned __int128;
                            return roots[static_cast<std::int64_t>(Wide(k) * k % order)];
                          });
}

/// The least power of two times 1, 3 or 5 that holds the convolution.
std::int64_t convolution_length(std::int64_t length) {
  const auto eighth = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(2 * length - 1) / 8);
  for (const int eighths : {5, 6}) {
    if (eighths * eighth >= 2 * length - 1) return eighths * eighth;
  }
  return 8 * eighth;
}

Tensor chirp_spectrum(const Placement& placement, const LineWork& work, const Tensor& chirp) {
  return cached_table({Table::chirp_spectrum, work.length, work.type, work.device}, [&] {
    const std::int64_t size = convolution_length(work.length);
    Tensor filter(work.type, {size});
    visit_parts(work.type, [&]<class Real>() {
      const Tensor on_host = reachable_from(Device(), chirp);
      const auto* from = on_host.data<std::complex<Real>>();
      auto* to = filter.mutable_data<std::complex<Real>>();
      std::fill_n(to, size, 0);
      for (std::int64_t k = 0; k < work.length; ++k)
        to[k] = to[k == 0 ? 0 : size - k] = std::conj(from[k]);
    });
    if (!work.device.is_host()) filter = placement.stage(filter);
    const Lines line = Lines::along(filter, 0);
    placement.run(
        DirectTask{{work.device, work.type, 1, size, line, line, 1 / static_cast<double>(size)}});
    return filter;
  });
}

void bluestein(const Placement& placement, const LineWork& work) {
  const Tensor chirp = chirp_table(work);
  const Tensor spectrum = chirp_spectrum(placement, work, chirp);
  const std::int64_t n = work.length;
  const std::int64_t m = spectrum.size();
  with_room(work, m, [&](const LineWork& part, const Lines& room) {
    const auto weigh = [&](const LineWork& step, const Tensor& table) {
      placement.run(StepTask{step, SB_WEIGH, table.location().base});
    };
    weigh(redirected(part, n, part.in, room), chirp);
    placement.run(DirectTask{redirected(part, m, room.cut_to(n), room)});
    weigh(redirected(part, m, room, room), spectrum);
    placement.run(DirectTask{redirected(part, m, room.exchanged(), room.exchanged().cut_to(n))});
    weigh(redirected(part, n, room, part.out, part.scale), chirp);
  });
}

bool is_paired(std::int64_t length) { return length % 2 == 0 && length >= kLeastPaired; }

}  // namespace

void complex_forward(const Placement& placement, const LineWork& work) {
  if (!has_direct_graph(work.length)) return bluestein(placement, work);
  placement.run(DirectTask{work});
}

void complex_inverse(const Placement& placement, const LineWork& work) {
  complex_forward(placement, redirected(work, work.length, work.in.exchanged(),
                                        work.out.exchanged(), work.scale));
}

void real_forward(const Placement& placement, const LineWork& work) {
  if (!is_paired(work.length)) return complex_forward(placement, work);
  const std::int64_t half = work.length / 2;
  const Tensor table = fold_table(work, Table::split);
  with_room(work, half, [&](const LineWork& part, const Lines& room) {
    complex_forward(placement, redirected(part, half, part.in.paired(), room));
    placement.run(StepTask{redirected(part, half + 1, room, part.out, part.scale / 2), SB_SPLIT,
                           table.location().base});
  });
}

void real_inverse(const Placement& placement, const LineWork& work) {
  const std::int64_t n = work.length;
  if (!is_paired(n)) {
    return with_room(work, n, [&](const LineWork& part, const Lines& room) {
      placement.run(StepTask{redirected(part, n, part.in, room), SB_MIRROR});
      complex_inverse(placement, redirected(part, n, room, part.out, part.scale));
    });
  }
  const Tensor table = fold_table(work, Table::join);
  with_room(work, n / 2, [&](const LineWork& part, const Lines& room) {
    placement.run(StepTask{redirected(part, n / 2, part.in, room), SB_JOIN, table.location().base});
    complex_inverse(placement, redirected(part, n / 2, room, part.out.paired(), part.scale));
  });
}

}  // namespace samebits::fft
