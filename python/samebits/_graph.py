"""Builds graphs from the table of layers, and runs them on any kind of array."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

from samebits import _core
from samebits._arrays import NUMBERS, Array, DeviceLike, adopt_all, compute_into
from samebits._core import Program, Tensor


def run_layer(
    name: str,
    *operands: Array,
    results: int | None = None,
    out: Array = None,
    device: DeviceLike = None,
    **settings: Any,
) -> Array:
    """One array, or a tuple of the layer's first `results`, which are all of them by default.

    Each operand is an array, a number or None. `out` takes the first result, and no other is given.
    """
    places = [i for i, x in enumerate(operands) if x is not None and type(x) not in NUMBERS] or [0]
    tensors, restore = adopt_all(name, *[operands[i] for i in places])
    arguments = list(operands)
    for i, tensor in zip(places, tensors, strict=True):
        arguments[i] = _Input(tensor.dtype, tensor.shape)
    is_plain = all(map(_is_key, (*arguments, *settings.values())))
    build = _remembered_program if is_plain else _program
    program, count = build(name, results if out is None else 1, *arguments, **settings)
    if count > 1:
        return tuple(map(restore, program.run(tensors, [None] * count, device, name=name)))

    def run(target: Tensor | None, device: DeviceLike) -> Tensor:
        return program.run(tensors, [target], device, name=name)[0]

    return compute_into(name, run, (), out, device, restore)


class _Input(NamedTuple):
    dtype: str
    shape: tuple[int, ...]


def _program(
    name: str, results: int | None, /, *given: Any, **settings: Any
) -> tuple[Program, int]:
    """With the number of its results."""
    graph = _core.Graph()
    arguments = [graph.input(*x) if type(x) is _Input else x for x in given]
    values = _core.layer(name, arguments, settings)[:results]
    return Program(values), len(values)


_remembered_program = lru_cache(maxsize=64, typed=True)(_program)


def _is_key(x: Any) -> bool:
    """Whether all that equals it and has its type means the same, which -0.0 does not."""
    kind = type(x)
    if kind is tuple:
        return all(type(item) is int for item in x)
    if kind is float:
        return x != 0 or math.copysign(1, x) > 0
    return x is None or kind in (_Input, int, bool, str)
