"""Awkward variants of a kernel's example inputs, of the same kind and on the same device."""

import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samebits import _core
from samebits._arrays import Array, observe
from samebits._arrays.torch_tensors import is_torch
from samebits._references.traced import is_array

Inputs = tuple[Any, ...]


class Variant(NamedTuple):
    name: str
    inputs: Inputs
    lay_out: Callable[[Inputs], Inputs] = tuple
    """Gives a smaller case the same layout."""


def is_real(x: Any) -> bool:
    return is_array(x) and "float" in str(x.dtype)


def values_of(x: Array) -> NDArray[Any]:
    """On the host, and in a type that NumPy has."""
    tensor = observe("assert_kernel", x)
    return np.asarray((_core.astype(tensor, "float64", None) if is_real(x) else tensor).numpy())


def like(model: Array, values: NDArray[Any]) -> Array:
    """A new array in C order."""
    typed = _core.astype(
        observe("assert_kernel", np.array(values, order="C")),
        observe("assert_kernel", model).dtype,
        None,
    )
    if is_torch(model):
        made = sys.modules["torch"].from_dlpack(_core.host_capsule(typed))
        return made.to(model.device, copy=True)
    if isinstance(model, np.ndarray | np.generic):
        return np.array(typed.numpy())
    return model.__array_namespace__().asarray(typed.numpy(), device=model.device)


def _changed(inputs: Inputs, chosen: Sequence[Any], change: Callable[[Any], Array]) -> Inputs:
    """An array that is passed twice stays one array."""
    made = {id(x): change(x) for x in chosen}
    return tuple(made.get(id(x), x) for x in inputs)


class Length(NamedTuple):
    """The axes that have one length are taken to belong together. So are those of one position."""

    length: int
    axis: int | None = None
    """It counts from the end."""

    def axes_of(self, x: Any) -> list[int]:
        axes = range(-len(x.shape), 0) if is_array(x) else ()
        return [i for i in axes if x.shape[i] == self.length and self.axis in (None, i)]

    def resized(self, inputs: Inputs, length: int) -> Inputs:
        def resize(x: Array) -> Array:
            values = values_of(x)
            for axis in self.axes_of(x):
                values = values.take(np.arange(length), axis, mode="wrap")
            return like(x, values)

        return _changed(inputs, [x for x in inputs if self.axes_of(x)], resize)


def lengths_of(inputs: Inputs) -> list[Length]:
    pairs = {(x.shape[i], i) for x in inputs if is_array(x) for i in range(-len(x.shape), 0)}
    found = []
    for length in sorted({length for length, _ in pairs if length > 1}, reverse=True):
        axes = sorted(axis for each, axis in pairs if each == length)
        found += [Length(length), *(Length(length, axis) for axis in axes if len(axes) > 1)]
    return found


def _of_lengths(inputs: Inputs) -> Iterator[Variant]:
    for each in lengths_of(inputs):
        place = "" if each.axis is None else f" along axis {each.axis}"
        # An even length may be all that the reference takes, as in a rotary embedding.
        for length in sorted({1, each.length - 1, each.length + 2}, reverse=True):
            yield Variant(
                f"the length {length} for {each.length}{place}", each.resized(inputs, length)
            )


def _transposed(x: Array) -> Array:
    return like(x, values_of(x).swapaxes(-1, -2)).swapaxes(-1, -2)


def _in_longer_rows(x: Array) -> Array:
    """The gaps hold other numbers, so that a kernel which reads them goes wrong."""
    values = values_of(x)
    return like(x, np.concatenate([values[..., -1:], values, values[..., ::-1]], -1))[
        ..., 1 : x.shape[-1] + 1
    ]


def _with_gaps(x: Array) -> Array:
    return like(x, values_of(x).repeat(2, -1))[..., ::2]


def _after_an_offset(x: Array) -> Array:
    values = values_of(x).ravel()
    return like(x, np.concatenate([values[-1:], values]))[1:].reshape(x.shape)


def _of_layouts(inputs: Inputs) -> Iterator[Variant]:
    for name, least_rank, change in (
        ("the last two axes exchanged in memory", 2, _transposed),
        ("rows that are part of longer ones", 2, _in_longer_rows),
        ("a stride of 2 along the last axis", 1, _with_gaps),
        ("arrays that start one element into their memory", 1, _after_an_offset),
    ):
        lay_out = partial(_laid_out, change, least_rank)
        if not all(map(operator.is_, changed := lay_out(inputs), inputs)):
            yield Variant(name, changed, lay_out)


def _laid_out(change: Callable[[Array], Array], least_rank: int, inputs: Inputs) -> Inputs:
    chosen = [x for x in inputs if is_array(x) and len(x.shape) >= least_rank and 0 not in x.shape]
    return _changed(inputs, chosen, change)


def _tied(values: NDArray[Any]) -> NDArray[Any]:
    """Each element becomes one of five, so that signs and ranges stay."""
    levels = np.quantile(values, [0.1, 0.3, 0.5, 0.7, 0.9], method="nearest")
    return levels[np.searchsorted(levels[:-1] / 2 + levels[1:] / 2, values)]


def _of_values(inputs: Inputs) -> Iterator[Variant]:
    """The first floating input is the data. Others may be tables or scales, which have limits."""
    data = [
        x for x in inputs if is_real(x) and 0 not in x.shape and np.isfinite(values_of(x)).all()
    ]
    if not data:
        return
    changes: dict[str, Callable[[NDArray[Any]], NDArray[Any]]] = {
        "tiny values": lambda x: x / 1024,
        "large values": lambda x: x * 128,
        "values with an offset": lambda x: x + 32 * np.sqrt(np.mean(x * x)),
    }
    for name, change in changes.items():
        changed = like(data[0], change(values_of(data[0])))
        if np.isfinite(values_of(changed)).all():
            yield Variant(name, tuple(changed if x is data[0] else x for x in inputs))
    peers = [x for x in data if len(x.shape) == len(data[0].shape)]
    yield Variant("tied values", _changed(inputs, peers, lambda x: like(x, _tied(values_of(x)))))


def variants_of(inputs: Inputs) -> Iterator[Variant]:
    yield from _of_lengths(inputs)
    yield from _of_layouts(inputs)
    yield from _of_values(inputs)


def smaller(inputs: Inputs) -> Iterator[Inputs]:
    """The smallest come first. Some keep a length's remainder, on which a failure may depend."""
    for each in lengths_of(inputs):
        half = 1 << (each.length - 1).bit_length() - 1
        for length in sorted(
            {1, 2, 3, each.length // 2, each.length - half, each.length - half // 2}
        ):
            if length < each.length:
                yield each.resized(inputs, length)
