"""The right answer to a problem."""

import numpy as np

import samebits as sb
from study import honest
from study import operations as ops
from study.assembly import kernel_for
from study.formats import rounded, wide_type

OURS = {op: getattr(sb.fft if op in ops.TRANSFORMS else sb, op) for op in ops.ALL}
OURS["matmul"] = lambda x, y, bias=None: sb.matmul(x, y, bias=bias)


def ours(problem):
    return tuple(map(np.asarray, problem.solved_by(OURS)))


@np.errstate(all="ignore")
def _in_higher_precision(problem):
    inputs = (x.astype(wide_type(problem.x.dtype)) for x in problem.inputs)
    function = honest.backend("higher_precision")[problem.op]
    return np.asarray(rounded(function(*inputs, **problem.arguments), problem.x.dtype))


def most_exact(problem):
    """Our own values are the exact ones rounded once, except where a recipe defines them."""
    op, x = problem.op, problem.x
    if op in ("matmul", *ops.SOFTMAXES):
        return _in_higher_precision(problem)
    if op not in ops.TRANSFORMS:
        return ours(problem)[0]
    return kernel_for(honest.ORDERS["higher_precision"], op)(
        x,
        lengths=ops.transform_lengths(op, x.shape, problem.arguments),
        norm=problem.arguments.get("norm"),
        result=wide_type(ops.result_type(op, x.dtype)),
    )
