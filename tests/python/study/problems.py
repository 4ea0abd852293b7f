"""Seeded calls: an operation with its inputs and arguments."""

import math
from dataclasses import dataclass, replace

import numpy as np

from samebits._operations import OPERATIONS
from study import operations as ops
from study.distributions import DISTRIBUTIONS, LAYOUTS, choose, laid_out, values
from study.formats import COMPLEX, FLOATS, INTEGERS, is_integer, is_real_float, named

TYPES = (*FLOATS * 5, *("float32",) * 5, *COMPLEX * 4, *INTEGERS)
"""Repeated in proportion to their share of the cases."""

_LONGEST_TRANSFORM = 2**16
_LONGEST_PRODUCT = 2**14
_MOST_PRODUCT_TERMS = 2**16
_PRIMES = (2, 3, 5, 7, 13, 31, 61, 97, 127, 251, 509, 1009, 2003, 4099, 10007, 65537)


@dataclass(frozen=True)
class Problem:
    op: str
    inputs: tuple
    arguments: dict
    distribution: str = "given"
    layout: str = "c"

    @property
    def x(self):
        return self.inputs[0]

    def solved_by(self, functions):
        return ops.as_tuple(functions[self.op](*self.inputs, **self.arguments))

    def __str__(self):
        arguments = ", ".join(f"{name}={value}" for name, value in self.arguments.items())
        scalars = "".join(f" with {y}" for y in self.inputs if not isinstance(y, np.ndarray))
        others = "".join(f", {list(y.shape)}" for y in self.inputs[1:] if self.op == "matmul")
        return (
            f"{self.op}({arguments}) of {self.x.dtype}{list(self.x.shape)}{scalars}{others}, "
            f"{self.distribution}, {self.layout}"
        )


@dataclass(frozen=True)
class Scope:
    """What a problem may be drawn from."""

    types: tuple = TYPES
    distributions: tuple = DISTRIBUTIONS
    layouts: tuple = ("c", "c", "c", *LAYOUTS)
    shortest: int = 1
    fewest_rows: int = 1
    largest: int = 2**20


def _length(rng, scope):
    ceiling = choose(rng, [64] * 50 + [1024] * 90 + [8192] * 45 + [131072] * 14 + [2**20])
    ceiling = max(min(ceiling, scope.largest), 4 * scope.shortest)
    n = round(math.exp(rng.uniform(math.log(max(scope.shortest, ceiling / 64)), math.log(ceiling))))
    near = choose(rng, [n, n, 2 ** round(math.log2(n)) + int(rng.integers(-1, 2)), None])
    return max(scope.shortest, near or min(_PRIMES, key=lambda prime: abs(prime - n)))


def _shape_and_axis(rng, scope):
    shape = [_length(rng, scope)]
    rows = max(scope.fewest_rows, min(choose(rng, [1, 1, 2, 3, 6, 17, 64]), 16384 // shape[0]))
    others = [] if rows == 1 else choose(rng, [[rows], [rows], [2, (rows + 1) // 2]])
    axis = choose(rng, [len(others), int(rng.integers(len(others) + 1))])
    return (*others[:axis], *shape, *others[axis:]), axis


def _transform_arguments(rng, op, shape, axis):
    arguments = {"norm": choose(rng, ["backward", "backward", "ortho", "forward"])}
    if op.endswith("fft"):
        if rng.random() < 0.25 or shape[axis] == 1:
            arguments["n"] = max(1, int(shape[axis] * rng.uniform(0.5, 2)))
        return arguments | {"axis": axis}
    count = 2 if op.endswith("2") else int(rng.integers(1, len(shape) + 1))
    axes = tuple(rng.permutation(len(shape))[:count].tolist())
    if rng.random() < 0.25 or shape[axes[-1]] == 1:
        arguments["s"] = tuple(max(1, shape[a] + int(rng.integers(-2, 4))) for a in axes)
    return arguments | {"axes": axes}


def _arguments(rng, op, dtype, shape, axis):
    if op in ops.TRANSFORMS:
        return _transform_arguments(rng, op, shape, axis)
    if op == "astype":
        return {"dtype": choose(rng, COMPLEX if dtype.kind == "c" else TYPES)}
    if op in ops.ELEMENTWISE:
        return {}
    flags, n = OPERATIONS[op].flags, shape[axis]
    arguments = {"axis": choose(rng, [axis, axis - len(shape)])}
    if op in (*ops.EXTREMES, *ops.REDUCTIONS) and op != "vecdot":
        several = [(0, len(shape) - 1)] if len(shape) > 1 and not op.startswith("arg") else []
        arguments["axis"] = choose(rng, [arguments["axis"]] * 5 + [None, *several])
    if "keepdims" in flags and rng.random() < 0.2:
        arguments["keepdims"] = True
    if "k" in flags:
        arguments["k"] = int(rng.integers(1, choose(rng, [n, min(n, 50)]) + 1))
    for flag in ("descending", "largest", "return_counts"):
        if flag in flags:
            arguments[flag] = bool(rng.integers(2))
    if "correction" in flags:
        arguments["correction"] = int(rng.integers(2))
    if op in ("sum", "mean", "cumsum") and is_real_float(dtype) and rng.random() < 0.1:
        arguments["dtype"] = "float32" if dtype.itemsize == 2 else "float64"
    return arguments


def _input_shapes(rng, op, shape, axis):
    """None stands for a Python scalar."""
    if op == "index_add":
        places = max(1, shape[axis] // choose(rng, [1, 4, 100, 10_000]))
        return [(*shape[:axis], places, *shape[axis + 1 :]), shape]
    others = [shape] * 6 + ([shape[-1:], None] if op in ops.BASIC else [])
    return [shape, *(choose(rng, others) for _ in OPERATIONS[op].inputs[1:])]


def _product_shapes(rng, scope):
    """Of the two factors, and at times of a bias."""
    k = _length(rng, replace(scope, largest=min(scope.largest, _LONGEST_PRODUCT)))
    batch = choose(rng, [(), (), (), (2,), (3,), (2, 2)])
    results = max(4, scope.fewest_rows, _MOST_PRODUCT_TERMS // (k * math.prod(batch)))
    m = min(choose(rng, [1, 2, 5, 16, 33, 64]), results // 2)
    n = min(choose(rng, [1, 3, 8, 17, 32, 70]), results // m)
    left, right, result = choose(
        rng,
        [
            *[((*batch, m, k), (*batch, k, n), (*batch, m, n))] * 4,
            ((*batch, m, k), (k, n), (*batch, m, n)),
            ((*batch, m, k), (k,), (*batch, m)),
            ((k,), (*batch, k, n), (*batch, n)),
            ((k,), (k,), ()),
        ],
    )
    bias = choose(rng, [None, None, None, result[-1:], result[-1:], result])
    return [left, right, bias] if bias else [left, right]


def _form(rng, op, scope, dtype):
    """The shapes of the operands, and the arguments."""
    if op == "matmul":
        return _product_shapes(rng, scope), {}
    if op in ops.TRANSFORMS:
        scope = replace(scope, largest=min(scope.largest, _LONGEST_TRANSFORM))
    shape, axis = _shape_and_axis(rng, scope)
    if op.endswith("2") and len(shape) == 1:
        side = max(2, math.isqrt(shape[0]))
        shape = (side, shape[0] // side + 1)
    arguments = _arguments(rng, op, dtype, shape, axis)
    return _input_shapes(rng, op, shape, axis), arguments


def draw(op, scope, rng, form=None):
    """`form` draws the types, shapes and arguments, so that problems can share them."""
    form = form or rng
    dtype = named(choose(form, [name for name in scope.types if ops.accepts(op, named(name))]))
    shapes, arguments = _form(form, op, scope, dtype)
    distribution, layout = choose(rng, scope.distributions), choose(rng, scope.layouts)

    def operand(shape):
        if shape is None:
            return 3 if is_integer(dtype) else choose(rng, [0.1, 3.0, -1e-3])
        x = values(rng, distribution, shape, dtype)
        if op in ("log", "log1p", "sqrt", "rsqrt") and rng.random() < 0.8:
            x = np.abs(x)
        return laid_out(rng, layout, x)

    inputs = [operand(shape) for shape in shapes]
    if op == "index_add":
        places, count = (shape[arguments["axis"]] for shape in shapes)
        inputs.insert(1, rng.integers(places, size=count))
    return Problem(op, tuple(inputs), arguments, distribution, layout)
