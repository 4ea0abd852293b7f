"""What a rule works with. Inside a rule, a type is one of our names, such as "float32"."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import torch

from samebits import _core
from samebits._core import Value
from samebits._dtypes import STORAGE_TYPES
from samebits.torch._schemas import Form, names

__all__ = ["Call", "Uncovered", "Value"]

Term: TypeAlias = Any
"""A value, a Python number or a `Parameter`."""

INTEGRAL = names("bool int8 int16 int32 int64 uint8 uint16 uint32 uint64")
FLOATING = names("float16 bfloat16 float32 float64")
COMPLEX = names("complex64 complex128")
REAL = INTEGRAL | FLOATING
NUMBERS = REAL | COMPLEX
# PyTorch's float4 is a pair of elements, and has another name.
STORED = NUMBERS | set(STORAGE_TYPES)


class Uncovered(Exception):
    """We have no form for these arguments, and nothing has been written.

    The message continues the overload's name, as in "with a rounding mode".
    """


@dataclass(frozen=True)
class Parameter:
    """A Python number, neither 0 nor 1, that each run of the program is given anew."""

    number: int
    kind: type
    is_negated: bool = False

    def __neg__(self) -> "Parameter":
        return Parameter(self.number, self.kind, not self.is_negated)


@cache
def name_of(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def torch_type(name: str) -> Any:
    return getattr(torch, name)


def working_type(dtype: Any) -> Any:
    """The type of a formula's steps. It is a name or PyTorch's type, as `dtype` is."""
    if not isinstance(dtype, str):
        return torch_type(working_type(name_of(dtype)))
    return dtype if dtype == "float64" or dtype in COMPLEX else "float32"


def require_type(name: str, covered: frozenset[str]) -> None:
    if name not in covered:
        raise Uncovered(f"for torch.{name}")


LayerCalls: TypeAlias = list[tuple[str, dict[str, Any]]]

_PARAMETERS = _core.layers()
_watched: ContextVar[LayerCalls | None] = ContextVar("samebits_layer_calls", default=None)


@contextmanager
def layer_calls() -> Iterator[LayerCalls]:
    """Lists the layers that rules call inside, with their arguments by name."""
    calls: LayerCalls = []
    token = _watched.set(calls)
    try:
        yield calls
    finally:
        _watched.reset(token)


def layers(name: str, *args: Any, **kwargs: Any) -> list[Value]:
    """The results of a row of the table of layers."""
    if (calls := _watched.get()) is not None:
        calls.append((name, dict(zip(_PARAMETERS[name], args, strict=False)) | kwargs))
    try:
        return _core.layer(name, list(args), kwargs)
    except (TypeError, ValueError) as error:
        # This is what PyTorch raises for operands that do not suit each other.
        raise RuntimeError(str(error)) from error


def layer(name: str, *args: Any, **kwargs: Any) -> Value:
    """The first of them."""
    return layers(name, *args, **kwargs)[0]


def cast(x: Value, dtype: str) -> Value:
    """As PyTorch casts, which may also drop an imaginary part."""
    if x.dtype in COMPLEX and dtype not in COMPLEX:
        return layer("cast_from_complex", x, dtype)
    return x.cast(dtype)


class Call:
    """One call whose results must have these forms. It builds a graph, and holds no tensor."""

    def __init__(self, forms: Sequence[Form | None], graph: _core.Graph | None = None) -> None:
        self.forms = list(forms)
        self.graph = graph or _core.Graph()
        self.inputs: list[Value] = []
        self.draws = 0
        self.updates: list[tuple[int, Value]] = []
        """New contents for inputs, by their numbers."""

    @property
    def dtype(self) -> str:
        """Of the first result."""
        return self.dtype_of(0)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.form(0).shape

    def form(self, slot: int) -> Form:
        form = self.forms[slot]
        assert form is not None
        return form

    def dtype_of(self, slot: int) -> str:
        return name_of(self.form(slot).dtype)

    def amend(self, slot: int, *, dtype: str | None = None, **changes: Any) -> None:
        """Sets a result's `dtype`, `shape` or `strides`, where the meta kernel's will not do."""
        if dtype is not None:
            changes["dtype"] = torch_type(dtype)
        if (form := self.forms[slot]) is not None:
            self.forms[slot] = form._replace(**changes)

    def input(self, dtype: str, shape: Sequence[int]) -> Value:
        self.inputs.append(self.graph.input(dtype, tuple(shape)))
        return self.inputs[-1]

    def key(self) -> Value:
        """The key of a random call, which is drawn from the call's generator at each run."""
        self.draws += 1
        return self.input("uint64", (2,))

    def update(self, argument: Value, contents: Value) -> None:
        """Overwrites a tensor that is not a result, such as a running mean."""
        number = next(i for i in reversed(range(len(self.inputs))) if self.inputs[i] is argument)
        self.updates.append((number, contents))

    def typed(self, x: Term, dtype: str) -> Value:
        if isinstance(x, Parameter):
            return self.graph.parameter(x.number, x.is_negated, dtype)
        return cast(x, dtype) if isinstance(x, Value) else self.graph.scalar(x, dtype)

    def widen(self, *terms: Term) -> list[Value]:
        """In the working type of the first result."""
        working = working_type(self.dtype)
        return [self.typed(x, working) for x in terms]

    def filled(self, number: float, slot: int = 0) -> Value:
        """A result whose elements are all one number."""
        return self.graph.scalar(number, self.dtype_of(slot)).broadcast(self.form(slot).shape)
