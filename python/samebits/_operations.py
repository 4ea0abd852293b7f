"""The one table of the operations: their inputs, their outputs and their keywords."""

from typing import NamedTuple


class Operation(NamedTuple):
    flags: tuple[str, ...]
    outputs: tuple[str, ...] = ("values",)
    """In order. The last ones may come only with a flag, or only from other libraries."""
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
_ARITHMETIC = {
    **dict.fromkeys(
        ["add", "subtract", "multiply", "divide", "maximum", "minimum"],
        Operation((), inputs=("x", "y")),
    ),
    "fma": Operation((), inputs=("x", "y", "z")),
    **dict.fromkeys(["negative", "abs", "sqrt"], Operation(())),
    "astype": Operation(("dtype",), required=("dtype",)),
}
_MATHS = dict.fromkeys(
    ["exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "sigmoid", "erf", "rsqrt"], Operation(())
)
_TRANSFORMS = {
    stem + form: Operation(("s", "axes", "norm") if form else ("n", "axis", "norm"))
    for form in ("", "2", "n")
    for stem in ("fft", "ifft", "rfft", "irfft")
}

_RECIPES = {
    "matmul": Operation((), inputs=("x", "y"), optional=("bias",)),
    **dict.fromkeys(["softmax", "log_softmax"], Operation(("axis",))),
    "random_bits": Operation(("size",), inputs=("key",), required=("size",)),
    **dict.fromkeys(
        ["random_uniform", "random_normal"],
        Operation(("size", "dtype"), inputs=("key",), required=("size",)),
    ),
}

OPERATIONS = _SELECTIONS | _SORTING | _SUMS | _ARITHMETIC | _MATHS | _TRANSFORMS | _RECIPES
