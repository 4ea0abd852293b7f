#pragma once

// What the checked entry point asks of the reference, the CPU kernels and the devices.

#include <array>
#include <cstdint>
#include <span>

#include "cpu/isa.hpp"
#include "numeric/cast.h"
#include "numeric/element.hpp"
#include "ops/elementwise/map.h"
#include "ops/table.hpp"

namespace samebits {

inline constexpr int kMostInputs = 3;

/// A number for each input, and last for the output.
using PerOperand = std::array<std::int64_t, kMostInputs + 1>;
inline constexpr int kOut = kMostInputs;

struct JointLoop {
  std::int64_t size;
  PerOperand strides;
};

/// Nested loops over all the operands at once, outermost first.
using JointLoops = PerAxis<JointLoop>;

/// The fewest loops, but at least one, that write `out` in the order of its memory.
JointLoops joint_loops(std::span<const Tensor> inputs, const View& out);

/// Where the outermost `depth` loops are at their step number `index`.
PerOperand offsets_at(const JointLoops& loops, int depth, std::int64_t index);

inline SbMapOperand& map_operand(SbMapParams& params, int i) {
  return *std::array{&params.x, &params.y, &params.z, &params.out}.at(i);
}

/// Gives a kernel as many of the inner loops as it takes, and returns how many the host must run.
int describe_loops(const JointLoops& loops, SbMapParams& params);

/// Convert the inputs to `working`, operate, and convert to the type of `out`, which is not empty.
/// An input is apart from `out`, or each of its elements lies where its result goes. Inputs are
/// where they will be read, except that one with a single element may be on the host.
struct ElementwiseTask {
  int operation;
  DType working;
  std::span<const Tensor> inputs;
  const Tensor& out;
  const JointLoops& loops;

  /// The type of the operation's own result.
  [[nodiscard]] DType computed() const {
    return operation == SB_ABS ? part_dtype(working) : working;
  }
};

void run_reference(const ElementwiseTask& task);
void run_on_cpu(const ElementwiseTask& task, Isa isa);
void run_on_device(const ElementwiseTask& task);

inline int type_code(DType type) {
  return is_storage(type) ? sb_storage_code(storage_number(type))
                          : sb_type_code(real_type(type), parts_of(type));
}

SbValue load_value(const void* array, std::int64_t index, DType type);
void store_value(void* array, std::int64_t index, DType type, SbValue value);

/// One element by the reference's route. The vector loops call it for those they cannot settle.
SbValue operate(int operation, DType type, SbValue x, SbValue y = {}, SbValue z = {});

}  // namespace samebits
