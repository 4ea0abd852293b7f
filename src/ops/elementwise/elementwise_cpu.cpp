// The CPU's one iteration engine. It cuts any layout into tiles, and gives a kernel each tile's
// elements side by side and in the kernel's type: in place where they lie so, else in a buffer.

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <memory>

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
/// A shorter row is not worth a call of its own.
constexpr std::int64_t kLeastOwnRun = 64;

struct alignas(64) Buffer {
  std::byte bytes[kBufferBytes];
};

/// What each code of a storage type becomes in a real type, as zero-extended bits.
using CodeTable = std::array<std::uint64_t, 256>;

const CodeTable& code_table(DType from, DType to) {
  // Not a once_flag, which a fork could leave held. Threads that race make equal tables.
  static std::array<std::array<std::atomic<const CodeTable*>, kDTypeCount>,
                    kDTypeCount - kArithmeticTypeCount>
      tables;
  std::atomic<const CodeTable*>& slot =
      tables.at(static_cast<int>(from) - kArithmeticTypeCount).at(static_cast<int>(to));
  const CodeTable* known = slot.load();
  if (known != nullptr) return *known;
  auto table = std::make_unique<CodeTable>();
  for (std::size_t code = 0; code < table->size(); ++code)
    (*table)[code] = sb_cast({code, 0}, type_code(from), type_code(to)).re;
  return slot.compare_exchange_strong(known, table.get()) ? *table.release() : *known;
}

/// The run has the table as `y`.
template <class Bits>
void look_up_codes(Run run) {
  const CodeTable& table = *static_cast<const CodeTable*>(run.y);
  for (std::int64_t i = 0; i < run.count; ++i)
    store_as(run.out, i, static_cast<Bits>(table[load_as<std::uint8_t>(run.x, i)]));
}

class Converter {
 public:
  Converter() = default;
  Converter(DType from, DType to, Isa isa) : from_(from), to_(to) {
    if (from == to) return;
    if (is_storage(from)) {
      table_ = &code_table(from, part_dtype(to));
      loop_ =
          visit_width(size_of(part_dtype(to)), []<class Bits>() { return look_up_codes<Bits>; });
    } else if (is_storage(to)) {
      format_ = storage_format(to);
      loop_ = visit_isa(isa, [&]<Isa kIsa>() { return storing_loop<kIsa>(from); });
    } else {
      loop_ = visit_isa(
          isa, [&]<Isa kIsa>() { return conversion_loop<kIsa>(part_dtype(from), part_dtype(to)); });
    }
  }

  explicit operator bool() const { return loop_ != nullptr; }

  void operator()(const std::byte* from, std::byte* to, std::int64_t count) const {
    const void* y = table_ != nullptr ? static_cast<const void*>(table_) : &format_;
    if (is_complex(from_) == is_complex(to_))
      return loop_({from, y, nullptr, to, is_complex(to_) ? 2 * count : count});
    Buffer real;
    loop_({from, y, nullptr, real.bytes, count});
    std::memset(to, 0, count * size_of(to_));
    scatter(to, {count, 2}, real.bytes, size_of(to_) / 2);
  }

 private:
  DType from_ = {};
  DType to_ = {};
  RunLoop loop_ = nullptr;
  const CodeTable* table_ = nullptr;
  SbStorageFormat format_ = {};
};

/// Such work gains from narrower vectors, of which fewer straddle two cache lines.
bool waits_for_memory(const ElementwiseTask& task) {
  constexpr std::int64_t kCachedElements = 1 << 20;
  const bool cheap =
      task.operation == SB_ADD || task.operation == SB_SUBTRACT || task.operation == SB_MULTIPLY;
  return cheap && task.out.size() > kCachedElements &&
         (task.working == DType::float32 || task.working == DType::float64);
}

RunKernel kernel_for(const ElementwiseTask& task, Isa isa) {
  // A copy has no loop, and the conversion of its result does all the work.
  return run_kernel(task.operation,
                    task.operation == SB_COPY ? task.inputs[0].dtype() : task.working,
                    isa == Isa::avx512 && waits_for_memory(task) ? Isa::avx2 : isa);
}

/// About how long an element takes, in bytes that could be read meanwhile.
double cost_of(const ElementwiseTask& task) {
  const double bytes = size_of(task.working) * static_cast<double>(task.inputs.size() + 1);
  return is_maths(task.operation) ? 4 * bytes : bytes;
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
      const int size = size_of(task.inputs[i].dtype());
      if (inner_.strides[i] == 0 && inner_.size >= kLeastOwnRun && size <= 8)
        fillers_[i] = visit_isa(isa, [&]<Isa kIsa>() { return filling_loop<kIsa>(size); });
      widest = std::max(widest, size);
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

  void pack(const Tile& tile, std::size_t i, const std::byte* from, std::byte* to) const {
    const int size = size_of(task_.inputs[i].dtype());
    if (fillers_[i] == nullptr)
      return gather(to, from, size, {tile.rows, outer_.strides[i]},
                    {tile.columns, inner_.strides[i]});
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      fillers_[i]({from + row * outer_.strides[i] * size, nullptr, nullptr,
                   to + row * tile.columns * size, tile.columns});
    }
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
      pack(tile, i, elements, packed);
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
  /// For an input that is the same along a row.
  std::array<RunLoop, kMostInputs> fillers_ = {};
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

RunKernel run_kernel(int operation, DType type, Isa isa) {
  return visit_isa(isa, [&]<Isa kIsa>() -> RunKernel {
    switch (primitive(operation).group) {
      case Group::arithmetic:
        return arithmetic_kernel<kIsa>(operation, type);
      case Group::piecewise:
        return piecewise_kernel<kIsa>(operation, type);
      case Group::maths:
        return {maths_loop<kIsa>(operation, type), type, type};
      case Group::conversion:
        break;
    }
    return {nullptr, type, type};
  });
}

void run_on_cpu(const ElementwiseTask& task, Isa isa) { Engine(task, isa).run(); }

}  // namespace samebits
