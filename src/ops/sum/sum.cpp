// The checked entry points of the sums.

#include "samebits/sum.hpp"

#include "core/entry_point.hpp"
#include "core/text.hpp"
#include "core/visit.hpp"
#include "device/output.hpp"
#include "device/placement.hpp"
#include "numeric/element.hpp"
#include "ops/gather/gather.hpp"
#include "ops/sum/backends.hpp"

namespace samebits {
namespace {

template <class Task>
void run(const Placement& placement, const Task& task) {
  if (task.terms.x.rows.count > 0) placement.run(task);
}

Tensor reduce(std::string_view name, int statistic, const View& x, const VarOptions& options) {
  return entry_point(name, [&] {
    const DType dtype = result_dtype(statistic, x.dtype(), options.dtype);
    const AxisSet axes = resolve_axes(options.axis, x.rank());
    const Placement placement(x, options.device);
    const Tensor input = placement.stage(x);
    const Parts parts = statistic <= SB_MEAN   ? Parts::rows
                        : statistic == SB_NORM ? Parts::terms
                                               : Parts::pairs;
    const Terms terms = terms_of(input, input, axes, parts, true);
    const SbReduction reduction =
        make_reduction(statistic, x.dtype(), dtype, terms.x.rows.length, options.correction);
    const Tensor result =
        placement.allocate(dtype, reduced_shape(x.shape(), axes, options.keepdims));
    run(placement, ReduceTask{reduction, terms, memory_of(result)});
    return placement.deliver(result);
  });
}

Tensor reduce(std::string_view name, int statistic, const View& x, const SumOptions& options) {
  return reduce(name, statistic, x,
                VarOptions{options.axis, options.keepdims, 0, options.dtype, options.device});
}

void require_same_dtype(const View& a, const View& b, const char* names) {
  require_arithmetic_type(a.dtype());
  require_arithmetic_type(b.dtype());
  if (a.dtype() != b.dtype()) {
    throw TypeError(concat(names, " must have one type, got ", a.dtype(), " and ", b.dtype()));
  }
}

}  // namespace

Tensor sum(const View& x, const SumOptions& options) { return reduce("sum", SB_SUM, x, options); }
Tensor mean(const View& x, const SumOptions& options) {
  return reduce("mean", SB_MEAN, x, options);
}
Tensor norm(const View& x, const SumOptions& options) {
  return reduce("norm", SB_NORM, x, options);
}
Tensor var(const View& x, const VarOptions& options) { return reduce("var", SB_VAR, x, options); }
Tensor std(const View& x, const VarOptions& options) { return reduce("std", SB_STD, x, options); }

Tensor vecdot(const View& x, const View& y, const VecdotOptions& options) {
  return entry_point("vecdot", [&] {
    require_same_dtype(x, y, "x and y");
    const Placement placement(x, options.device);
    const Tensor a = placement.stage(with_axis_last(x, options.axis));
    const Tensor b = placement.stage(with_axis_last(y, options.axis));
    const std::optional<Shape> shape = broadcast_shape(a.shape(), b.shape());
    if (!shape || a.shape().back() != b.shape().back()) {
      throw ValueError(concat("shapes ", x.shape(), " and ", y.shape(), " must agree along axis ",
                              options.axis, " and broadcast along the others"));
    }
    const AxisSet axes = AxisSet{1} << (shape->size() - 1);
    const Terms terms =
        terms_of(broadcast_to(a, *shape), broadcast_to(b, *shape), axes, Parts::pairs, true);
    const DType dtype = result_dtype(SB_DOT, x.dtype(), {});
    const Tensor result = placement.allocate(dtype, reduced_shape(*shape, axes, false));
    const int parts = parts_of(dtype);
    for (int part = 0; part < parts; ++part) {
      const SbReduction reduction =
          make_reduction(part == 0 ? SB_DOT : SB_CROSS, x.dtype(), dtype, shape->back());
      run(placement, ReduceTask{reduction, terms, memory_of(result), part, parts});
    }
    return placement.deliver(result);
  });
}

Tensor cumsum(const View& x, const CumsumOptions& options) {
  return entry_point("cumsum", [&] {
    const DType dtype = result_dtype(SB_SUM, x.dtype(), options.dtype);
    const AxisSet axes = resolve_axes(options.axis, x.rank());
    const Placement placement(x, options.device);
    const Tensor input = placement.stage(x);
    const Output output(placement, options.out, dtype, x.shape(),
                        std::array<const View*, 1>{&input});
    if (x.size() > 0) {
      run(placement, ScanTask{make_reduction(SB_SUM, x.dtype(), dtype, 1),
                              terms_of(input, output.target(), axes, Parts::rows, false)});
    }
    return output.finish();
  });
}

Tensor index_add(const View& x, const View& index, const View& source,
                 const IndexAddOptions& options) {
  return entry_point("index_add", [&] {
    require_same_dtype(x, source, "x and source");
    if (!is_integer(index.dtype()))
      throw TypeError(concat("index must have an integer type, got ", index.dtype()));
    if (index.rank() > 1)
      throw ValueError(concat("index must have one axis, got shape ", index.shape()));
    const int axis = resolve_axis(options.axis, x.rank());
    Shape expected = x.rank() == 0 ? Shape{1} : x.shape();
    const std::int64_t destinations = x.rank() == 0 ? 1 : x.shape()[axis];
    expected[axis] = index.size();
    if (source.shape() != expected && !(source.rank() == 0 && expected == Shape{1})) {
      throw ValueError(concat("source must have shape ", expected, " for x of shape ", x.shape(),
                              " and ", index.size(), " indices along axis ", axis, ", got ",
                              source.shape()));
    }
    const Placement placement(x, options.device);
    const Tensor places = placement.stage(with_axis_last(index, 0));
    const View& checked = index.device().is_host() ? index : places;
    require_in_range(checked, destinations, axis,
                     checked.device().is_host() ? Device() : checked.device());

    const Tensor result = placement.allocate(x.dtype(), x.shape());
    copy_into(result, x);
    if (source.size() > 0) {
      const Tensor input = placement.stage(broadcast_to(source, expected));
      // The loops are the source's; along the axis, the result is addressed by the indices instead.
      const Strides strides = x.rank() == 0 ? Strides{1} : result.strides();
      Terms terms = terms_of(input, View(result.location(), x.dtype(), expected, strides),
                             AxisSet{1} << axis, Parts::rows, false);
      terms.y.rows.reduced = {{destinations, strides[axis] * parts_of(x.dtype())}};
      run(placement, ScatterTask{make_reduction(SB_SUM, x.dtype(), x.dtype(), 1), terms, places,
                                 destinations});
    }
    return placement.deliver(result);
  });
}

}  // namespace samebits
