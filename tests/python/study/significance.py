"""Decides without the judge whether a result lies beyond honest rounding."""

from dataclasses import replace

import numpy as np

from study import honest, reference, tensor_cores
from study import operations as ops
from study.formats import is_half, is_integer, limits, part_type, ulp, wide_type, widened
from study.kernels.picks import tied
from study.legality import is_legal

MARGIN = 4
"""How many times the worst honest error an error must be."""
LIBRARY_ULPS = 4


def errors(y, exact):
    """Infinite where just one of the two is NaN or infinite."""
    y, exact = y.astype(wide_type(y.dtype)), exact.astype(wide_type(y.dtype))
    if y.dtype.kind == "c":
        return np.maximum(errors(y.real, exact.real), errors(y.imag, exact.imag))
    distance = np.abs(y - exact)
    return np.where(tied(y, exact), 0, np.where(np.isnan(distance), np.inf, distance))


def _undefined(problem, exact):
    """The results that may be anything."""
    op, x = problem.op, problem.x
    if op == "astype" and exact.dtype.kind in "iu" and not is_integer(x.dtype):
        whole, info = np.trunc(x.astype(np.longdouble)), np.iinfo(exact.dtype)
        return ~((whole >= info.min) & (whole <= info.max))
    if op in ops.SPREADS:
        return np.bool_(x.size // exact.size <= problem.arguments.get("correction", 0))
    if op in ops.TRANSFORMS:
        return ~np.isfinite(x).all()
    if x.dtype.kind == "c" and op in ("multiply", "divide", "abs"):
        finite = np.isfinite(x) & np.isfinite(problem.inputs[-1])
        return ~finite | ((problem.inputs[-1] == 0) & (op == "divide"))
    return np.False_


def worst_honest_error(problem, exact):
    # The other orders repeat the transforms of these two, or are more precise.
    names = ("left_to_right", "pairwise") if problem.op in ops.TRANSFORMS else honest.ORDERS
    orders = [problem.solved_by(honest.backend(order))[0] for order in names]
    if problem.op == "matmul" and is_half(problem.x.dtype):
        orders.append(tensor_cores.matmul("A100", 1, *problem.inputs))
    worst = np.max([errors(y, exact) for y in orders], axis=0)
    if problem.op in ops.ELEMENTWISE:
        return worst
    # At any one place every order may be lucky, so results of the same size share their worst.
    finite = np.where(np.isfinite(worst), worst, 0)
    if problem.op == "softmax":
        step = ulp(np.nan_to_num(widened(exact)), exact.dtype)
        return np.maximum(worst, (finite / step).max() * step)
    if problem.op != "cumsum":
        return np.maximum(worst, finite.max())
    axis = problem.arguments.get("axis", -1) % worst.ndim
    across = finite.max(axis=tuple(set(range(worst.ndim)) - {axis}), keepdims=True)
    return np.maximum(worst, np.maximum.accumulate(across, axis=axis))


def _with_scalars_narrowed(problem):
    """NumPy rounds a Python scalar to a 16-bit array's type, where we round it to float32."""
    inputs = tuple(np.asarray(x, problem.x.dtype) for x in problem.inputs)
    return reference.ours(replace(problem, inputs=inputs))[0]


def _rounds_freely(problem):
    is_complex = problem.x.dtype.kind == "c" and problem.op in ("multiply", "divide", "abs")
    return is_complex or problem.op in (*ops.ACCUMULATING, *ops.TRANSFORMS)


@np.errstate(all="ignore")
def places_beyond_rounding(problem, y):
    """A mask of the results of an operation that computes."""
    exact = reference.most_exact(problem)
    defined = ~_undefined(problem, exact)
    if is_integer(y.dtype):
        return defined & (y.astype(exact.dtype) != exact)
    error = np.where(defined, errors(y, exact), 0)
    size = np.minimum(np.nan_to_num(np.abs(widened(exact))), float(limits(y.dtype).max))
    step = ulp(size, part_type(y.dtype))
    # PyTorch's square root is a library function too: it is not always correctly rounded.
    if problem.op in (*ops.MATHS, "sqrt"):
        # The reference is itself up to half an ulp off.
        return error > (LIBRARY_ULPS + 0.5) * step
    if not _rounds_freely(problem):
        return (error > 0) & ~tied(y, _with_scalars_narrowed(problem))
    large = error > MARGIN * step
    return large & (error > MARGIN * worst_honest_error(problem, exact)) if large.any() else large


@np.errstate(all="ignore")
def is_beyond_rounding(problem, outputs, rules="any"):
    if problem.op in ops.PICKS:
        return not is_legal(problem, outputs, rules)
    return bool(places_beyond_rounding(problem, outputs[0]).any())
