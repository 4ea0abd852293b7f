#include "samebits/softmax.hpp"

#include "core/entry_point.hpp"
#include "core/text.hpp"
#include "device/output.hpp"
#include "numeric/element.hpp"
#include "ops/formula/formula.hpp"
#include "ops/formula/softmax_cpu.hpp"
#include "samebits/select.hpp"

namespace samebits {
namespace formulas {
namespace {

Tensor below_largest(const Given& in) { return in[0] - max(in.array(0), {in.axes, true}); }

/// The last step writes to the output if it may, and otherwise over `spent`.
Tensor target(const Given& in, const Tensor& spent) {
  return in.out ? Tensor(*in.out, nullptr) : spent;
}

Tensors shares(const Given& in) {
  const Tensor d = below_largest(in);
  const Tensor e = exp(d, {.out = d});
  const Tensor out = target(in, d);
  divide(e, in.sum(e), {.out = out});
  return {out};
}

Tensors log_shares(const Given& in) {
  const Tensor d = below_largest(in);
  const Tensor out = target(in, d);
  subtract(d, log(in.sum(exp(d))), {.out = out});
  return {out};
}

Tensor along_axis(std::string_view name, Formula formula, const View& x,
                  const SoftmaxOptions& options) {
  return entry_point(name, [&] {
    if (!is_real_floating(x.dtype())) {
      throw TypeError(
          concat("expected a real floating type, got ", x.dtype(), "; convert with astype"));
    }
    const AxisSet axes = resolve_axes(options.axis, x.rank());
    const Placement placement(x, options.device);
    const Tensor input = placement.stage(x);
    const Output output(placement, options.out, x.dtype(), x.shape(),
                        std::array<const View*, 1>{&input});
    if (x.size() == 0 ||
        !fused_softmax(input, output.target(), axes, formula == log_shares, placement.device())) {
      evaluate(formula, {input}, {output.target()}, axes, working_dtype(x.dtype()),
               placement.device());
    }
    return output.finish();
  });
}

}  // namespace
}  // namespace formulas

Tensor softmax(const View& x, const SoftmaxOptions& options) {
  return formulas::along_axis("softmax", formulas::shares, x, options);
}

Tensor log_softmax(const View& x, const SoftmaxOptions& options) {
  return formulas::along_axis("log_softmax", formulas::log_shares, x, options);
}

}  // namespace samebits
