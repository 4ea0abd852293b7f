// The checked entry points of the expansions.

#include "ops/expansion/expansion.hpp"

#include "core/entry_point.hpp"
#include "core/text.hpp"
#include "device/output.hpp"
#include "ops/expansion/backends.hpp"
#include "ops/sum/backends.hpp"

namespace samebits {
namespace {

void require_real_floating(const View& x) {
  if (!is_real_floating(x.dtype()))
    throw TypeError(concat("expected a real floating type, got ", x.dtype()));
}

void require_contiguous(const char* name, const View& x) {
  if (!x.is_contiguous()) throw ValueError(concat(name, " must be contiguous"));
}

}  // namespace

Tensor grow_expansions(const MutableView& pairs, const View& terms, std::optional<Device> device) {
  return entry_point("grow_expansions", [&] {
    require_real_floating(terms);
    require_fit_output(pairs, DType::float64, {2, terms.size()});
    require_contiguous("pairs", pairs);
    const Placement placement(pairs, device);
    std::vector<std::int64_t> refused;
    if (terms.size() > 0) {
      const Tensor staged = placement.stage(pairs);
      const Tensor packed =
          terms.is_contiguous() ? placement.stage(terms) : to_device(terms, placement.device());
      placement.run(GrowTask{staged, packed, refused});
      if (!share_memory(pairs.device(), placement.device())) copy_into(pairs, staged);
    }
    Tensor places(DType::int64, {std::ssize(refused)});
    std::ranges::copy(refused, reinterpret_cast<std::int64_t*>(places.mutable_bytes()));
    return places;
  });
}

void divide_sums(const View& rows, std::int64_t divisor, const MutableView& out,
                 std::optional<Device> device) {
  entry_point("divide_sums", [&] {
    require_real_floating(rows);
    require_real_floating(out);
    require_contiguous("out", out);
    if (rows.rank() != 2 || rows.shape()[0] == 0)
      throw ValueError(concat("expected one or more rows, got shape ", rows.shape()));
    if (divisor < 1) throw ValueError(concat("the divisor must be positive, got ", divisor));
    const Placement placement(rows, device);
    const Tensor input = placement.stage(rows);
    const std::optional<MutableView> wanted = out;
    const Output output(placement, wanted, out.dtype(), {rows.shape()[1]},
                        std::array<const View*, 1>{&input});
    // A mean divides by the count that it is told, however many terms it reads.
    const SbReduction reduction =
        make_reduction(divisor == 1 ? SB_SUM : SB_MEAN, rows.dtype(), out.dtype(), divisor);
    if (out.size() > 0) {
      placement.run(ReduceTask{reduction, terms_of(input, input, AxisSet{1}, Parts::rows, true),
                               memory_of(output.target()), output.target().location().offset});
    }
    return output.finish();
  });
}

}  // namespace samebits
