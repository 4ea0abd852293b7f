"""Faults in a formula's constant factor or sign."""

import math

import numpy as np

from study import operations as ops
from study.faults.variant import Variant, around, order_with
from study.formats import by_parts, is_integer, rounded, widened


def _times(results, factor):
    if is_integer(results.dtype):
        return results
    return rounded(by_parts(lambda part: part * factor, widened(results)), results.dtype)


def _scaled(factor, op, honest, x, *others, **options):
    n = math.prod(n for _, n in options["lengths"]) if op in ops.TRANSFORMS else x.shape[1]
    return _times(honest(x, *others, **options), factor(np.longdouble(n)))


def _scaling(label, operations, factor):
    return Variant(label, operations, around(_scaled, factor))


def _scaled_by_whole_size(op, honest, x, *, lengths, norm, result):
    """The scale counts the elements of the batch too."""
    batch = x.size // max(1, math.prod(x.shape[axis] for axis, _ in lengths))
    power = 0.5 if norm == "ortho" else int((norm == "forward") != op.startswith("i"))
    return _times(honest(x, lengths=lengths, norm=norm, result=result), max(1, batch) ** -power)


def _other_correction(op, honest, rows, *, result, correction=0):
    return honest(rows, result=result, correction=0 if correction else 1)


def _sign_reversed(op, honest, x, **options):
    return np.conj(honest(np.conj(x) if x.dtype.kind == "c" else x, **options))


def _conjugates_second(op, honest, x, y, **options):
    return honest(y, x, **options)


FAULTS = {
    "wrong_scale": [
        _scaling("times n", ("mean", "softmax", *ops.TRANSFORMS), lambda n: n),
        _scaling(
            "over n", ("sum", "vecdot", "matmul", *ops.SOFTMAXES, *ops.TRANSFORMS), lambda n: 1 / n
        ),
        _scaling("times the root of n", ("std", *ops.TRANSFORMS), np.sqrt),
        _scaling(
            "over the root of n", ("norm", "matmul", *ops.TRANSFORMS), lambda n: 1 / np.sqrt(n)
        ),
        _scaling("divided by n - 1", ("mean",), lambda n: n / (n - 1)),
        Variant("the other correction", ops.SPREADS, around(_other_correction)),
        Variant("the whole array's size", ops.TRANSFORMS, around(_scaled_by_whole_size)),
    ],
    "conjugated": [
        *(
            Variant(name, ops.TRANSFORMS, around(_sign_reversed), order=order_with(name))
            for name in ("left_to_right", "pairwise", "blocked", "higher_precision")
        ),
        Variant("the second operand", ("vecdot",), around(_conjugates_second)),
    ],
}
