#pragma once

// A group on the CPU: a list of vector loops that is run on one tile after another, so that what
// lies between the loops stays in the nearest cache. No code is generated.

#include <algorithm>

#include "graph/group.hpp"
#include "graph/tape_kernels.hpp"
#include "ops/elementwise/kernels.hpp"

namespace samebits::graph {

/// A loop is called for each row that is this long. Shorter ones are packed, and share one call.
inline constexpr std::int64_t kLongRow = 64;

/// How many values a register has in a tile.
enum class Spread : std::uint8_t { one, per_row, per_element };

struct Register {
  DType dtype;
  Spread spread;
  /// The size of an element.
  int bytes = size_of(dtype);
  bool has_variance_taken = false;
  /// Its space in a worker's scratch, or -1 if it lies in an array or in the task.
  int buffer = -1;
  /// Whether it may keep its contents from tile to tile, and so shares its buffer with no other.
  bool persists = false;
  /// The array that it is written to as it is computed, or -1.
  int target = -1;
  int last_use = -1;
};

/// Registers, and then -1 in each place that is left.
using Operands = std::array<int, kMostTileOperands>;

inline Operands operands_of(std::initializer_list<int> registers) {
  Operands operands;
  std::fill(std::ranges::copy(registers, operands.begin()).out, operands.end(), -1);
  return operands;
}

struct TapeStep {
  enum class Kind : std::uint8_t {
    nothing,
    borrow,  ///< The register is the array's own memory.
    gather,  ///< Copies from the array, and converts with `loop` if there is one.
    scalar,
    repeat,  ///< Gives each place of the result its operand's value.
    apply,   ///< `tile_loop` if there is one, or else `loop`.
    reduce,
    store,  ///< Converts with `loop` if there is one, and copies to the array.
  };

  Kind kind;
  int result = -1;
  /// The array, the scalar, the primitive or the Statistic.
  int detail = 0;
  RunLoop loop = nullptr;
  Operands operands = operands_of({});
  TileLoop tile_loop = nullptr;
};

/// How one array lies along the rows and the columns of a tile.
struct TileLayout {
  std::int64_t row_stride;
  Extents columns;
};

struct Tape {
  Tape(const GroupTask& task, Isa isa);

  /// Tiles step along `rows`, inside the `outer` loops.
  std::vector<ArrayLoop> outer;
  ArrayLoop rows = {1, {}};
  std::int64_t columns = 1;
  std::vector<TileLayout> layouts;
  std::int64_t tile_rows = 1;
  std::int64_t tile_columns = 1;

  std::vector<Register> registers;
  std::vector<TapeStep> steps;
  /// Buffer 0 is spare space for any one step.
  int buffers = 1;
  std::int64_t buffer_bytes = 0;
  /// About how long an element takes, in bytes that could be read meanwhile.
  double cost = 0;
};

}  // namespace samebits::graph
