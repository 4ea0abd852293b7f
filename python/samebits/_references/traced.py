"""Follows a reference that is written with our own operations, on arrays of any kind."""

import linecache
import sys
from collections.abc import Callable, Mapping, Sequence
from traceback import walk_stack
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from samebits import _elementwise, _matmul
from samebits._arrays import Array, observe
from samebits._core import Tensor, Value
from samebits._printed import printing_of
from samebits._references.formulas import add_call, bound
from samebits._references.graph import Question, ReferenceGraph, flattened_arrays, traced_by
from samebits._report import Report
from samebits._wording import printable


def _operator(name: str, is_reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        return _elementwise.apply(name, operands[::-1] if is_reflected else operands, None, None)

    return method


class Traced:
    """An array inside a reference. It takes our operations, arithmetic operators and views."""

    # NumPy's operators then leave it to ours.
    __array_ufunc__ = None

    def __init__(self, array: NDArray[Any], value: Value) -> None:
        self.array = array
        self.value = value
        self.shape, self.dtype, self.ndim, self.size = (
            array.shape,
            array.dtype,
            array.ndim,
            array.size,
        )

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", True)
    __neg__, __abs__ = _operator("negative"), _operator("abs")

    def __matmul__(self, other: Array) -> Any:
        return _matmul.matmul(self, other)

    def __rmatmul__(self, other: Array) -> Any:
        return _matmul.matmul(other, self)

    def astype(self, dtype: Any) -> Any:
        return _elementwise.astype(self, dtype)

    def reshape(self, *shape: Any) -> "Traced":
        array = self.array.reshape(*shape)
        return Traced(array, self.value.reshape(array.shape))

    def transpose(self, *axes: Any) -> "Traced":
        return self._moved(lambda x: x.transpose(*axes))

    def swapaxes(self, first: int, second: int) -> "Traced":
        return self._moved(lambda x: x.swapaxes(first, second))

    T = property(transpose)
    mT = property(lambda self: self.swapaxes(-1, -2))

    def __getitem__(self, key: Any) -> "Traced":
        items = key if isinstance(key, tuple) else (key,)
        return self._moved(lambda x, *found: x[_replaced(items, found)], *filter(_is_traced, items))

    def __len__(self) -> int:
        return len(self.array)

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(
            "judge: this reference leaves samebits' operations, so its steps cannot be followed; "
            "write it with those, or with PyTorch and pass tensors"
        )

    __bool__ = __float__ = __int__ = __array__

    def _moved(self, move: Callable[..., Any], *indices: "Traced") -> "Traced":
        def repeat(tensors: list[Tensor]) -> list[Tensor]:
            return [observe("judge", move(*(x.numpy() for x in tensors)))]

        array = np.asarray(move(*(x.array for x in (self, *indices))))
        operands = [x.value for x in (self, *indices)]
        example = [observe("judge", array)]
        return Traced(array, self.value.graph.callback("moved", operands, example, repeat)[0])


def _is_traced(x: Any) -> bool:
    return isinstance(x, Traced)


def _replaced(items: Sequence[Any], arrays: Sequence[Any]) -> tuple[Any, ...]:
    rest = iter(arrays)
    return tuple(next(rest) if _is_traced(item) else item for item in items)


def is_array(x: Any) -> bool:
    return hasattr(x, "shape") and hasattr(x, "dtype") and not isinstance(x, type)


class _Tracer:
    def __init__(self) -> None:
        self.reference_graph = ReferenceGraph()

    def follow(self, x: Any) -> Any:
        if isinstance(x, tuple):
            return tuple(map(self.follow, x))
        if _is_traced(x) or not (is_array(x) or isinstance(x, list)):
            return x
        # The reference may go on to change an array of its own.
        array = np.array(observe("judge", x).numpy())
        return Traced(array, self.reference_graph.input(array, printing_of(x)))

    def trace(self, name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        given = {
            key: x if key in _LISTS_OF_SIZES else self.follow(x)
            for key, x in bound(function, args, kwargs).items()
        }
        with traced_by(None):
            result = function(**_with(given, "array"))
        self.reference_graph.begin_step(f"sb.{name}{_place_of_call()}")
        arrays = flattened_arrays(result)
        values = add_call(self.reference_graph, name, function, _with(given, "value"), arrays)
        traced = [Traced(np.asarray(x), value) for x, value in zip(arrays, values, strict=True)]
        return type(result)(*traced) if hasattr(result, "_fields") else traced[0]


_LISTS_OF_SIZES = ("axis", "axes", "s", "stride", "padding", "dilation")


def _with(arguments: Mapping[str, Any], field: str) -> dict[str, Any]:
    def taken(x: Any) -> Any:
        return (
            tuple(map(taken, x))
            if isinstance(x, tuple)
            else getattr(x, field)
            if _is_traced(x)
            else x
        )

    return {key: taken(x) for key, x in arguments.items()}


def _place_of_call() -> str:
    for frame, line in walk_stack(sys._getframe()):
        if frame.f_globals.get("__name__", "").partition(".")[0] != "samebits":
            file = frame.f_code.co_filename
            source = linecache.getline(file, line).strip()
            return printable(f", called at {file}:{line}" + (f" ({source})" if source else ""))
    return ""


def judge_traced(
    reference: Callable[..., Any],
    inputs: Sequence[Any],
    keywords: dict[str, Any],
    question: Question,
) -> Report:
    tracer = _Tracer()
    followed = {key: tracer.follow(x) if is_array(x) else x for key, x in keywords.items()}
    with traced_by(tracer):
        results = flattened_arrays(reference(*map(tracer.follow, inputs), **followed))
    if strangers := [x for x in results if x is not None and not _is_traced(x)]:
        raise TypeError(
            f"judge: the reference gave {type(strangers[0]).__name__}, which does not come from "
            "its inputs by samebits' operations"
        )
    values = [None if x is None else x.value for x in results]
    return tracer.reference_graph.judge(
        values, question, [None if x is None else x.array for x in results]
    )
