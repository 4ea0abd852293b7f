"""Turns kernels into functions with the names and arguments of samebits' own."""

import math
from functools import partial

import numpy as np

from samebits._operations import OPERATIONS
from study import operations as ops
from study.formats import BFLOAT16, is_half, working_type
from study.kernels import elementwise, picks, softmax, sums, transforms


def kernel_for(order, op):
    if op in ops.PICKS:
        return partial(picks.pick, order, op)
    if op == "matmul":
        return partial(sums.matmul, order, op)
    if op in ops.SOFTMAXES:
        return partial(softmax.normalise, order, op)
    if op in ops.SUMS:
        return partial(sums.index_add if op == "index_add" else sums.add_up, order, op)
    return partial(
        elementwise.compute if op in ops.ELEMENTWISE else transforms.transform, order, op
    )


def default_axis(op):
    if op == "index_add":
        return 0
    return None if op in (*ops.EXTREMES, *ops.REDUCTIONS) and op != "vecdot" else -1


def as_rows(x, axis):
    """The rows, the axes that they run along, and the shape of the other axes."""
    x = np.atleast_1d(x)
    axes = range(x.ndim) if axis is None else sorted(a % x.ndim for a in np.atleast_1d(axis))
    kept = [size for a, size in enumerate(x.shape) if a not in axes]
    moved = np.moveaxis(x, axes, range(len(kept), x.ndim))
    return moved.reshape(math.prod(kept), math.prod(moved.shape[len(kept) :])), tuple(axes), kept


def _reduced(column, x, axes, kept, keepdims):
    results = column.reshape(kept)
    return np.expand_dims(results, axes) if keepdims and x.ndim else results


def _restored(rows, x, axes, kept):
    results = np.moveaxis(rows.reshape(*kept, rows.shape[1]), -1, axes[0])
    return results.reshape(()) if x.ndim == 0 and results.size else results


def _pick(op, kernel, x, *, axis, keepdims=False, return_counts=False, **options):
    rows, axes, kept = as_rows(x, axis)
    values, indices, counts = kernel(rows, **options)
    if op in ops.FIRST_LAST:
        outputs = [indices[:, 0], indices[:, 1]]
    elif op in ops.PAIRS:
        outputs = [values, indices, counts] if return_counts else [values, indices]
    else:
        outputs = [indices if op.startswith("arg") else values]
    if op in (*ops.SORTS, *ops.RUNNING, "topk"):
        return tuple(_restored(output, x, axes, kept) for output in outputs)
    return tuple(_reduced(output, x, axes, kept, keepdims) for output in outputs)


def _add_up(op, kernel, *inputs, axis, keepdims=False, dtype=None, **options):
    if op == "vecdot":
        inputs = np.broadcast_arrays(*(np.moveaxis(np.atleast_1d(x), axis, -1) for x in inputs))
        axis = -1
    x = inputs[0]
    rows, axes, kept = as_rows(x, axis)
    others = [as_rows(y, axis)[0] for y in inputs[1:]]
    totals = kernel(rows, *others, result=ops.result_type(op, x.dtype, dtype), **options)
    if op == "cumsum":
        return _restored(totals, x, axes, kept)
    return _reduced(totals, x, axes, kept, keepdims)


def _index_add(op, kernel, x, index, source, *, axis):
    rows, axes, kept = as_rows(x, axis)
    places = np.ravel(index).astype(np.int64)
    totals = kernel(rows.T, as_rows(source, axis)[0].T, index=places, result=x.dtype)
    return _restored(totals.T, x, axes, kept)


def as_matrices(x, y):
    """The factors with two axes or more, and the shape of their product."""
    a, b = x[None] if x.ndim == 1 else x, y[:, None] if y.ndim == 1 else y
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    return a, b, (*batch, *x.shape[-2:-1], *(y.shape[-1:] if y.ndim > 1 else ()))


def _matmul(op, kernel, x, y, bias=None):
    a, b, shape = as_matrices(x, y)
    factors = np.broadcast_arrays(a[..., None, :], b.swapaxes(-1, -2)[..., None, :, :])
    options = {} if bias is None else {"bias": np.broadcast_to(bias, shape).ravel()}
    return kernel(*(as_rows(z, -1)[0] for z in factors), result=x.dtype, **options).reshape(shape)


def _normalise(op, kernel, x, *, axis):
    rows, axes, kept = as_rows(x, axis)
    return _restored(kernel(rows, result=x.dtype), x, axes, kept)


def _promoted(inputs):
    """The type of the result, and the operands in the type of the computation."""
    types = {x.dtype for x in inputs if isinstance(x, np.ndarray)}
    scalars = [x for x in inputs if not isinstance(x, np.ndarray)]
    if len(types) > 1 and BFLOAT16 in types:
        types = {working_type(dtype) for dtype in types}
    if len(types) == 1 and is_half(*types) and not any(isinstance(x, complex) for x in scalars):
        (common,) = types
        computed = working_type(common) if scalars else common
    else:
        common = computed = np.result_type(*map(working_type, types), *scalars)
    return common, np.broadcast_arrays(*(np.asarray(x, computed) for x in inputs))


def _compute(op, kernel, *inputs, dtype=None):
    common, operands = _promoted(inputs)
    flat = kernel(*(x.ravel() for x in operands), result=ops.result_type(op, common, dtype))
    return flat.reshape(operands[0].shape)


def _transform(op, kernel, x, *, norm="backward", **arguments):
    x = np.atleast_1d(x) if op.endswith("fft") else x
    lengths = ops.transform_lengths(op, x.shape, arguments)
    return kernel(x, lengths=lengths, norm=norm, result=ops.result_type(op, x.dtype))


def on_arrays(op, kernel):
    """A function of the inputs and of keywords, which gives a tuple of arrays."""
    if op in ops.PICKS:
        call = _pick
    elif op in ("matmul", *ops.SOFTMAXES):
        call = _matmul if op == "matmul" else _normalise
    elif op in ops.SUMS:
        call = _index_add if op == "index_add" else _add_up
    else:
        call = _compute if op in ops.ELEMENTWISE else _transform
    return lambda *inputs, **arguments: ops.as_tuple(call(op, kernel, *inputs, **arguments))


def defaults(op):
    if op not in (*ops.PICKS, *ops.SUMS, *ops.SOFTMAXES):
        return {}
    return {"axis": default_axis(op), **({"largest": True} if op == "topk" else {})}


def public(op, call):
    """Adds what every function has: arguments by position, defaults and `out`."""
    count, flags = len(OPERATIONS[op].inputs + OPERATIONS[op].optional), OPERATIONS[op].flags

    def function(*given, out=None, **keywords):
        inputs = [
            x if op in ops.ELEMENTWISE and type(x) in (bool, int, float, complex) else np.asarray(x)
            for x in given[:count]
            if x is not None
        ]
        arguments = defaults(op) | dict(zip(flags, given[count:], strict=False)) | keywords
        with np.errstate(all="ignore"):
            outputs = [np.array(output, order="C") for output in call(*inputs, **arguments)]
        if out is not None:
            out[...] = outputs[0]
            return out
        return tuple(outputs) if len(outputs) > 1 else outputs[0]

    function.__name__ = op
    return function
