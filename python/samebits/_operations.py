"""The one table of the operations: their inputs, their outputs and their keywords."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samebits import _core


class Operation(NamedTuple):
    flags: tuple[str, ...]
    outputs: tuple[str, ...] = ("values",)
    """The outputs in order. The last may come only with a flag, or only from other libraries."""
    inputs: tuple[str, ...] = ("x",)
    required: tuple[str, ...] = ()
    """The flags that have no default."""
    optional: tuple[str, ...] = ()
    """Inputs that may follow the others."""


_REDUCING = ("axis", "keepdims")
_PAIR = ("values", "indices")

_SELECTIONS = {
    "argmax": Operation((*_REDUCING, "ties"), ("indices",)),
    "argmin": Operation((*_REDUCING, "ties"), ("indices",)),
    "argmax_first_last": Operation(_REDUCING, ("first", "last")),
    "argmin_first_last": Operation(_REDUCING, ("first", "last")),
    "max": Operation(_REDUCING, _PAIR),
    "min": Operation(_REDUCING, _PAIR),
    "mode": Operation(
        (*_REDUCING, "ties", "index", "return_counts"), ("values", "indices", "counts")
    ),
}
_SORTING = {
    "sort": Operation(("axis", "descending"), _PAIR),
    "argsort": Operation(("axis", "descending"), ("indices",)),
    "topk": Operation(("k", "axis", "largest"), _PAIR, required=("k",)),
    "kthvalue": Operation(("k", *_REDUCING), _PAIR, required=("k",)),
    "median_low": Operation(_REDUCING, _PAIR),
    **dict.fromkeys(["cummax", "cummin"], Operation(("axis",), _PAIR)),
}
_SUMS = {
    **dict.fromkeys(["sum", "mean", "norm"], Operation((*_REDUCING, "dtype"))),
    **dict.fromkeys(["var", "std"], Operation((*_REDUCING, "correction", "dtype"))),
    "vecdot": Operation(("axis",), inputs=("x", "y")),
    "cumsum": Operation(("axis", "dtype")),
    "index_add": Operation(("axis",), inputs=("x", "index", "source")),
}
_PRIMITIVES = [row for row in _core.primitives() if row.is_public]
_ELEMENTWISE = {
    **{row.name: Operation((), inputs=("x", "y", "z")[: row.inputs]) for row in _PRIMITIVES},
    "astype": Operation(("dtype",), required=("dtype",)),
}
_TRANSFORMS = {
    stem + form: Operation(("s", "axes", "norm") if form else ("n", "axis", "norm"))
    for form in ("", "2", "n")
    for stem in ("fft", "ifft", "rfft", "irfft")
}

_PRODUCTS = {"matmul": Operation((), inputs=("x", "y"), optional=("bias",))}
_SOFTMAXES = dict.fromkeys(["softmax", "log_softmax"], Operation(("axis",)))
_DRAWS = {
    "random_bits": Operation(("size",), inputs=("key",), required=("size",)),
    **dict.fromkeys(
        ["random_uniform", "random_normal"],
        Operation(("size", "dtype"), inputs=("key",), required=("size",)),
    ),
}

OPERATIONS = (
    _SELECTIONS | _SORTING | _SUMS | _ELEMENTWISE | _TRANSFORMS | _PRODUCTS | _SOFTMAXES | _DRAWS
)

_NORM = ("axis", "eps")
LAYERS = {
    "layer_norm": Operation(_NORM, optional=("weight", "bias")),
    "rms_norm": Operation(_NORM, optional=("weight",)),
    "gelu": Operation(("approximate",)),
    "silu": Operation(()),
    "cross_entropy": Operation(
        ("reduction", "ignore_index", "label_smoothing"),
        inputs=("x", "target"),
        optional=("weight",),
    ),
    "attention": Operation(("causal", "scale"), inputs=("q", "k", "v"), optional=("mask",)),
    "convolution": Operation(
        ("stride", "padding", "dilation", "groups"), inputs=("x", "weight"), optional=("bias",)
    ),
}
"""Those of `samebits.nn`."""

PRIMITIVES = frozenset(row.name for row in _PRIMITIVES)
MATHS = tuple(row.name for row in _PRIMITIVES if row.group == "maths")
"""The correctly rounded functions."""
DOMAINS = {row.name: row.domain for row in _PRIMITIVES if row.domain != "all"}
"""Of the operations that give NaN for many arguments."""


def within_domain(op: str, x: NDArray[Any]) -> NDArray[Any]:
    """Moves ordinary arguments to where the operation gives numbers."""
    if op not in DOMAINS:
        return x
    size = np.abs(x)
    moved = {"positive": size, "unit": x / (size + 1), "above_one": size + 1}
    return np.asarray(moved[DOMAINS[op]], x.dtype)
