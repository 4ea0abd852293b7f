"""The gates of a recurrent cell as one call, from the same function that gives their steps."""

from collections.abc import Callable
from typing import Any

import torch

from samebits import _core
from samebits.torch._schemas import Tensor
from samebits.torch.lowering.call import Call, Value
from samebits.torch.lowering.differentiable import is_transformed
from samebits.torch.lowering.operators import define
from samebits.torch.lowering.table import rule


class _AsTensor:
    """A value with as much of a tensor's manners as the gates use."""

    def __init__(self, value: Value) -> None:
        self.value = value

    def _map(self, name: str, *others: "_AsTensor") -> "_AsTensor":
        return _AsTensor(_core.map(name, [x.value for x in (self, *others)]))

    def __add__(self, other: "_AsTensor") -> "_AsTensor":
        return self._map("add", other)

    def __sub__(self, other: "_AsTensor") -> "_AsTensor":
        return self._map("subtract", other)

    def __mul__(self, other: "_AsTensor") -> "_AsTensor":
        return self._map("multiply", other)

    def sigmoid(self) -> "_AsTensor":
        return self._map("sigmoid")

    def tanh(self) -> "_AsTensor":
        return self._map("tanh")

    def chunk(self, count: int, axis: int) -> list["_AsTensor"]:
        width = self.value.shape[axis] // count
        return [_AsTensor(self.value.slice(axis, i * width, width)) for i in range(count)]


def fused(name: str, gates: Callable[..., Any], *, results: int) -> Callable[..., Any]:
    """`gates` takes two products and the state, and its results have the shape of the state."""
    operator = define(
        f"{name}(Tensor x, Tensor of_hidden, Tensor state) -> ({', '.join(['Tensor'] * results)})",
        gates,
    )

    @rule(operator)
    def _(call: Call, *operands: Value) -> list[Value]:
        made = gates(*map(_AsTensor, operands))
        return [x.value for x in (made if results > 1 else [made])]

    def either(*operands: Tensor) -> Any:
        is_recorded = torch.is_grad_enabled() and torch._C._any_requires_grad(*operands)
        is_even = len({x.dtype for x in operands}) == 1 and operands[0].is_floating_point()
        return (operator if is_even and not is_recorded and not is_transformed() else gates)(
            *operands
        )

    return either
