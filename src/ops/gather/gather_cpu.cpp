#include <cstring>

#include "core/thread_pool.hpp"
#include "core/visit.hpp"
#include "ops/gather/backends.hpp"

namespace samebits {
namespace {

/// Moves elements [begin, end), counted along the loops.
template <class T, bool kPuts>
void move_range(const GatherTask& given, std::int64_t begin, std::int64_t end) {
  // No store can change a local copy, so its fields stay in registers.
  const GatherTask task = given;  // NOLINT(performance-unnecessary-copy-initialization)
  const JointLoop inner = task.loops.back();
  const int outer = task.loops.size() - 1;
  const JointLoop next = outer > 0 ? task.loops[outer - 1] : JointLoop{1, {}};
  std::byte* indexed = MutableView(task.indexed).mutable_bytes();
  std::byte* dense = MutableView(task.dense).mutable_bytes();
  const auto* index = task.index.data<std::int64_t>();
  const auto move = [=](std::int64_t there, std::int64_t here, std::int64_t count) {
    std::byte* partner = indexed + there * std::int64_t{sizeof(T)};
    std::byte* own = dense + here * std::int64_t{sizeof(T)};
    std::memcpy(kPuts ? partner : own, kPuts ? own : partner, count * sizeof(T));
  };
  const bool moves_rows =
      inner.strides[0] == 1 && inner.strides[1] == 0 && inner.strides[kOut] == 1;

  std::int64_t first = begin % inner.size;
  PerOperand at = {};
  // Short runs could not afford a division each, so the second loop is stepped as well.
  for (std::int64_t run = begin / inner.size, left = 0; begin < end; ++run, --left, first = 0) {
    if (left == 0) {
      at = offsets_at(task.loops, outer, run);
      left = next.size - run % next.size;
    }
    const std::int64_t last = std::min(inner.size, first + end - begin);
    if (moves_rows) {
      move(at[0] + first + task.offset_of(index[at[1]]), at[kOut] + first, last - first);
    } else {
      for (std::int64_t i = first; i < last; ++i) {
        move(at[0] + i * inner.strides[0] + task.offset_of(index[at[1] + i * inner.strides[1]]),
             at[kOut] + i * inner.strides[kOut], 1);
      }
    }
    begin += last - first;
    for (int i = 0; i <= kOut; ++i) at[i] += next.strides[i];
  }
}

}  // namespace

void run_on_cpu(const GatherTask& task, Isa /*isa*/) {
  constexpr std::int64_t kBatch = 1 << 14;
  const int size = size_of(task.dense.dtype());
  const auto move_as = [&]<class T>() {
    const auto move = task.puts ? move_range<T, true> : move_range<T, false>;
    const double bytes = static_cast<double>(task.dense.size()) * (size + sizeof(std::int64_t));
    parallel_for_ranges(
        task.dense.size(), kBatch, threads_for(bytes),
        [&](std::int64_t begin, std::int64_t end, int /*worker*/) { move(task, begin, end); });
  };
  size == 16 ? move_as.operator()<std::array<std::int64_t, 2>>() : visit_width(size, move_as);
}

}  // namespace samebits
