// The CPU's one iteration engine. It cuts any layout into tiles, and gives a kernel each tile's
// elements side by side and in the kernel's type: in place where they lie so, else in a buffer.

#include <cstdlib>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/gather.hpp"
#include "core/thread_pool.hpp"
#include "ops/elementwise/backends.hpp"
#include "ops/elementwise/kernels.hpp"

namespace samebits {
namespace {

/// All the buffers of a tile stay in the first or second cache.
constexpr std::int64_t kBufferBytes = 8192;
constexpr std::int64_t kTaskElements = 1 << 16;

struct alignas(64) Buffer {
  std::byte bytes[kBufferBytes];
};

class Converter {
 public:
  Converter() = default;
  Converter(DType from, DType to, Isa isa) : from_(from), to_(to) {
    if (from == to) return;
    loop_ = visit_isa(
        isa, [&]<Isa kIsa>() { return conversion_loop<kIsa>(part_dtype(from), part_dtype(to)); });
  }

  explicit operator bool() const { return loop_ != nullptr; }

  void operator()(const std::byte* from, std::byte* to, std::int64_t count) const {
    if (is_complex(from_) == is_complex(to_))
      return loop_({from, nullptr, nullptr, to, is_complex(to_) ? 2 * count : count});
    Buffer real;
    loop_({from, nullptr, nullptr, real.bytes, count});
    std::memset(to, 0, count * size_of(to_));
    scatter(to, {count, 2}, real.bytes, size_of(to_) / 2);
  }

 private:
  DType from_ = {};
  DType to_ = {};
  RunLoop loop_ = nullptr;
};

/// Such work gains from narrower vectors, of which fewer straddle two cache lines.
bool waits_for_memory(const ElementwiseTask& task) {
  constexpr std::int64_t kCachedElements = 1 << 20;
  return task.operation <= SB_MULTIPLY && task.out.size() > kCachedElements &&
         (task.working == DType::float32 || task.working == DType::float64);
}

RunKernel kernel_for(const ElementwiseTask& task, Isa isa) {
  const DType type = task.working;
  // With no loop, the conversion of the result does all the work.
  if (task.operation == SB_COPY) return {nullptr, task.inputs[0].dtype(), task.inputs[0].dtype()};
  if (isa == Isa::avx512 && waits_for_memory(task)) isa = Isa::avx2;
  return visit_isa(isa, [&]<Isa kIsa>() -> RunKernel {
    if (task.operation < SB_EXP) return arithmetic_kernel<kIsa>(task.operation, type);
    return {size_of(type) == 2 ? tabulated_loop(task.operation, type)
                               : maths_loop<kIsa>(task.operation, type),
            type, type};
  });
}

/// About how long an element takes, in bytes that could be read meanwhile.
double cost_of(const ElementwiseTask& task) {
  const double bytes = size_of(task.working) * static_cast<double>(task.inputs.size() + 1);
  return task.operation >= SB_EXP ? 4 * bytes : bytes;
}

/// Up to `rows` steps of one loop by `columns` of the innermost.
struct Tile {
  PerOperand offsets;
  std::int64_t rows;
  std::int64_t columns;
};

class Engine {
 public:
  Engine(const ElementwiseTask& task, Isa isa)
      : task_(task), kernel_(kernel_for(task, isa)), inner_(task.loops.back()) {
    int widest = std::max(size_of(kernel_.reads), size_of(task.out.dtype()));
    converters_[kOut] = {kernel_.writes, task.out.dtype(), isa};
    bool buffered = converters_[kOut] || inner_.strides[kOut] != 1;
    for (std::size_t i = 0; i < task.inputs.size(); ++i) {
      converters_[i] = {task.inputs[i].dtype(), kernel_.reads, isa};
      widest = std::max(widest, size_of(task.inputs[i].dtype()));
      buffered = buffered || converters_[i] || inner_.strides[i] != 1;
    }
    plan_tiles(kBufferBytes / widest, buffered);
  }

  void run() const {
    const std::int64_t tiles = task_.out.size() / outer_.size / inner_.size * down_ * across_;
    const std::int64_t per_task = ceil_div(kTaskElements, rows_ * columns_);
    parallel_for_ranges(
        tiles, per_task, threads_for(cost_of(task_) * static_cast<double>(task_.out.size())),
        [&](std::int64_t begin, std::int64_t end, int /*worker*/) { run_tiles(begin, end); });
  }

 private:
  struct Scratch {
    std::array<Buffer, kMostInputs> inputs;
    std::array<const std::byte*, kMostInputs> staged = {};
    Tile last = {};
    Buffer computed;
    Buffer spare;
  };

  /// The loop along which an input lies closer than it does along the innermost, if there is one.
  [[nodiscard]] std::optional<int> transposed_loop() const {
    for (std::size_t i = 0; i < task_.inputs.size(); ++i) {
      for (int loop = 0; loop < task_.loops.size() - 1; ++loop) {
        const std::int64_t stride = std::abs(task_.loops[loop].strides[i]);
        if (stride != 0 && stride <= 2 && stride < std::abs(inner_.strides[i])) return loop;
      }
    }
    return std::nullopt;
  }

  void plan_tiles(std::int64_t capacity, bool buffered) {
    constexpr std::int64_t kLeastOwnRun = 64;
    constexpr std::int64_t kTransposedRows = 32;
    const std::optional<int> transposed = transposed_loop();
    const int outer = transposed.value_or(task_.loops.size() - 2);
    for (int loop = 0; loop < task_.loops.size() - 1; ++loop) {
      if (loop == outer) {
        outer_ = task_.loops[loop];
      } else {
        others_.push_back(task_.loops[loop]);
      }
    }
    if (!buffered && (outer < 0 || inner_.size >= kLeastOwnRun)) {
      columns_ = std::min(inner_.size, kTaskElements);
      direct_ = kernel_.loop != nullptr;
      rows_ = direct_ ? std::min(outer_.size, kTaskElements / columns_) : 1;
    } else {
      columns_ = std::min(
          inner_.size, transposed ? capacity / std::min(kTransposedRows, outer_.size) : capacity);
      // Even tiles leave no stub, and a broadcast value that fills one serves the next.
      columns_ =
          std::min(columns_, round_up(ceil_div(inner_.size, ceil_div(inner_.size, columns_)), 64));
      rows_ = std::min(outer_.size, capacity / columns_);
    }
    down_ = ceil_div(outer_.size, rows_);
    across_ = ceil_div(inner_.size, columns_);
  }

  void run_tiles(std::int64_t begin, std::int64_t end) const {
    Scratch scratch;
    std::int64_t column = begin % across_ * columns_;
    std::int64_t row = begin / across_ % down_ * rows_;
    std::int64_t plane = begin / across_ / down_;
    PerOperand origin = offsets_at(others_, others_.size(), plane);
    for (std::int64_t number = begin; number < end; ++number) {
      Tile tile{origin, std::min(rows_, outer_.size - row),
                std::min(columns_, inner_.size - column)};
      for (int i = 0; i <= kOut; ++i)
        tile.offsets[i] += row * outer_.strides[i] + column * inner_.strides[i];
      direct_ ? run_in_place(tile) : run_tile(tile, scratch);
      column += columns_;
      if (column < inner_.size) continue;
      column = 0;
      row += rows_;
      if (row < outer_.size) continue;
      row = 0;
      origin = offsets_at(others_, others_.size(), ++plane);
    }
  }

  [[nodiscard]] bool is_packed(const Tile& tile, std::size_t operand) const {
    return inner_.strides[operand] == 1 &&
           (tile.rows == 1 || outer_.strides[operand] == tile.columns);
  }

  const std::byte* stage(const Tile& tile, std::size_t i, Scratch& scratch) const {
    // What is broadcast is often in its buffer already.
    if (tile.offsets[i] == scratch.last.offsets[i] && tile.rows <= scratch.last.rows &&
        (tile.rows == 1 ? tile.columns <= scratch.last.columns
                        : tile.columns == scratch.last.columns)) {
      return scratch.staged[i];
    }
    const int size = size_of(task_.inputs[i].dtype());
    const std::byte* elements = task_.inputs[i].bytes() + tile.offsets[i] * size;
    std::byte* buffer = scratch.inputs[i].bytes;
    if (!is_packed(tile, i)) {
      std::byte* packed = converters_[i] ? scratch.spare.bytes : buffer;
      gather(packed, elements, size, {tile.rows, outer_.strides[i]},
             {tile.columns, inner_.strides[i]});
      elements = packed;
    }
    if (!converters_[i]) return elements;
    converters_[i](elements, buffer, tile.rows * tile.columns);
    return buffer;
  }

  void run_in_place(const Tile& tile) const {
    const int size = size_of(kernel_.reads);
    const int out_size = size_of(kernel_.writes);
    std::array<const std::byte*, kMostInputs> inputs = {};
    PerOperand steps = {};
    for (std::size_t i = 0; i < task_.inputs.size(); ++i) {
      inputs[i] = task_.inputs[i].bytes() + tile.offsets[i] * size;
      steps[i] = outer_.strides[i] * size;
    }
    std::byte* out = task_.out.mutable_bytes() + tile.offsets[kOut] * out_size;
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      kernel_.loop({inputs[0] + row * steps[0], inputs[1] + row * steps[1],
                    inputs[2] + row * steps[2], out + row * outer_.strides[kOut] * out_size,
                    tile.columns});
    }
  }

  void run_tile(const Tile& tile, Scratch& scratch) const {
    for (std::size_t i = 0; i < task_.inputs.size(); ++i)
      scratch.staged[i] = stage(tile, i, scratch);
    scratch.last = tile;

    const std::int64_t count = tile.rows * tile.columns;
    const int size = size_of(task_.out.dtype());
    std::byte* out = task_.out.mutable_bytes() + tile.offsets[kOut] * size;
    std::byte* packed = is_packed(tile, kOut) ? out : scratch.spare.bytes;
    const std::byte* results = scratch.staged[0];
    if (kernel_.loop != nullptr) {
      std::byte* computed = converters_[kOut] ? scratch.computed.bytes : packed;
      kernel_.loop({scratch.staged[0], scratch.staged[1], scratch.staged[2], computed, count});
      results = computed;
    }
    if (converters_[kOut]) {
      converters_[kOut](results, packed, count);
      results = packed;
    }
    for (std::int64_t row = 0; results != out && row < tile.rows; ++row) {
      scatter(out + row * outer_.strides[kOut] * size, {tile.columns, inner_.strides[kOut]},
              results + row * tile.columns * size, size);
    }
  }

  const ElementwiseTask& task_;
  RunKernel kernel_;
  std::array<Converter, kMostInputs + 1> converters_;
  JointLoop inner_;
  JointLoop outer_ = {1, {}};
  JointLoops others_;
  /// Whether the kernel reads and writes each row where it lies.
  bool direct_ = false;
  std::int64_t rows_ = 1;
  std::int64_t columns_ = 1;
  /// Tiles along the outer and the inner loop.
  std::int64_t down_ = 1;
  std::int64_t across_ = 1;
};

}  // namespace

void run_on_cpu(const ElementwiseTask& task, Isa isa) { Engine(task, isa).run(); }

}  // namespace samebits
