// Plans and launches the elementwise kernels, the same way for CUDA and OpenCL.

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "device/accelerator.hpp"
#include "device/packets.hpp"
#include "ops/elementwise/backends.hpp"

namespace samebits {
namespace {

void require_arithmetic(const ElementwiseTask& task, const Accelerator& accelerator) {
  const int operation = task.operation;
  const DType type = task.working;
  if (accelerator.traits().float64 || type < DType::float16 || operation == SB_COPY) return;
  // The maths functions have a route in integers alone.
  const bool rounds = primitive(operation).rounds && !is_maths(operation);
  if ((rounds && part_dtype(type) == DType::float64) ||
      (is_complex(type) && (operation == SB_MULTIPLY || operation == SB_DIVIDE)) ||
      (size_of(type) == 2 && operation == SB_FMA)) {
    accelerator.require_float64(type);
  }
  if ((operation == SB_DIVIDE || operation == SB_SQRT) && !accelerator.traits().exact_division) {
    throw DeviceError(concat(accelerator.device(),
                             " has neither correctly rounded float32 division nor float64"));
  }
}

class Launcher {
 public:
  explicit Launcher(const ElementwiseTask& task)
      : task_(task),
        accelerator_(Accelerator::of(task.out.device())),
        host_loops_(describe_loops(task.loops, params_)) {
    require_arithmetic(task, accelerator_);
    params_.operation = task.operation;
    params_.working = type_code(task.working);
    for (int i = 0; i <= kOut; ++i) {
      const View* x = view(i);
      map_operand(params_, i).type =
          type_code(x != nullptr && !is_constant(i) ? x->dtype() : task.working);
      if (x == nullptr) continue;
      if (is_constant(i)) {
        map_operand(params_, i).single = sb_cast(load_value(x->bytes(), 0, x->dtype()),
                                                 type_code(x->dtype()), type_code(task.working));
      } else {
        map_operand(params_, i).origin = x->location().offset;
        buffers_.at(i) = x->location().base;
      }
    }
  }

  void run() {
    if (host_loops_ == 0 && deserves_packets(params_.end)) return run_packets();
    const Kernel kernel = element_kernel();
    for (std::int64_t step = 0; step < task_.out.size() / params_.end; ++step) {
      SbMapParams params = params_;
      const PerOperand offsets = offsets_at(task_.loops, host_loops_, step);
      for (int i = 0; i <= kOut; ++i) map_operand(params, i).origin += offsets.at(i);
      launch(kernel, params.end, params);
    }
  }

 private:
  /// Null for an input that the operation lacks.
  [[nodiscard]] const View* view(int i) const {
    if (i == kOut) return &task_.out;
    return i < std::ssize(task_.inputs) ? &task_.inputs[i] : nullptr;
  }

  [[nodiscard]] bool is_constant(int i) const { return view(i)->device().is_host(); }

  [[nodiscard]] bool casts_storage() const {
    return is_storage(task_.working) || is_storage(task_.inputs[0].dtype());
  }

  /// Such an operation has one kernel for all types. The others share one for each type.
  [[nodiscard]] bool has_own_kernel() const {
    return is_maths(task_.operation) || primitive(task_.operation).group == Group::piecewise;
  }

  [[nodiscard]] Kernel element_kernel() const {
    if (casts_storage()) return {"ops/elementwise/cast_storage.cl"};
    if (!has_own_kernel())
      return {"ops/elementwise/map_elements.cl", {{"SB_TYPE", type_code(task_.working)}}};
    return {"ops/elementwise/map_function.cl",
            {{"SB_OPERATION", task_.operation}, {"SB_INPUTS", std::ssize(task_.inputs)}}};
  }

  void run_packets() {
    const int inner = task_.loops.size() - 1;
    std::vector<PacketArray> arrays;
    for (int i = 0; i <= kOut; ++i) {
      const DType type = buffers_.at(i) != nullptr ? view(i)->dtype() : task_.working;
      PacketArray& array =
          arrays.emplace_back(PacketArray{type_code(type), size_of(type), i == kOut});
      if (buffers_.at(i) == nullptr) continue;
      array.stride = task_.loops[inner].strides.at(i);
      array.starts_at(*view(i));
      for (int loop = 0; loop < inner; ++loop) array.repeats_every(task_.loops[loop].strides.at(i));
    }
    // Each element is a copy of the operation's code.
    const PacketPlan plan = plan_packets(arrays, inner + 1, task_.loops[inner].size,
                                         is_maths(task_.operation) ? 4 : 16);
    launch({"ops/elementwise/map_packets.cl",
            {{"SB_OPERATION", task_.operation},
             {"SB_BY_APPLY", has_own_kernel()},
             {"SB_TYPE", type_code(task_.working)},
             {"SB_RESULT_TYPE", type_code(task_.computed())}},
            plan.text},
           ceil_div(params_.end, plan.elements), params_);
  }

  void launch(const Kernel& kernel, std::int64_t threads, const SbMapParams& params) {
    accelerator_.launch(kernel, ceil_div(threads, kGroupSize), params,
                        {buffers_[0], buffers_[1], buffers_[2], buffers_[kOut]});
  }

  const ElementwiseTask& task_;
  Accelerator& accelerator_;
  SbMapParams params_ = {};
  int host_loops_;
  std::array<const void*, kMostInputs + 1> buffers_ = {};
};

}  // namespace

int describe_loops(const JointLoops& loops, SbMapParams& params) {
  const int host_loops = std::max(loops.size() - SB_MAP_LOOPS, 0);
  params.rank = loops.size() - host_loops;
  params.end = 1;
  for (int loop = 0; loop < params.rank; ++loop) {
    const JointLoop& joint = loops[host_loops + loop];
    params.sizes[loop] = joint.size;
    params.inverses[loop] = inverse_of(joint.size);
    params.end *= joint.size;
    for (int i = 0; i <= kOut; ++i) map_operand(params, i).strides[loop] = joint.strides[i];
  }
  return host_loops;
}

void run_on_device(const ElementwiseTask& task) { Launcher(task).run(); }

}  // namespace samebits
