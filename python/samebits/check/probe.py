"""One call to make of a target: the operation, its inputs as they lie in memory, its arguments."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from samebits._cases import function_named, outputs_of
from samebits._operations import OPERATIONS

Array: TypeAlias = NDArray[Any]

# Source text, so that the target makes the view itself, on its own device.
VIEWS = {
    "contiguous": "{x}",
    "transposed": "{x}.swapaxes(0, -1)",
    "strided": "{x}[..., ::2]",
    "offset": "{x}[..., 1:]",
    "reversed": "{x}[..., ::-1]",
    "broadcast": "{module}.broadcast_to({x}, {shape})",
}
OUTS = ("transposed", "in place")


@dataclass(frozen=True, eq=False)
class Operand:
    values: Array
    layout: str = "contiguous"
    """With "broadcast", the first slice along axis 0 stands for them all."""

    def storage(self) -> Array:
        """A new contiguous array, of which the layout's view shows the values."""
        x = self.values
        match self.layout:
            case "transposed":
                x = x.swapaxes(0, -1)
            case "strided":
                x = np.stack([x, np.flip(x)], axis=-1).reshape(*x.shape[:-1], -1)
            case "offset":
                x = np.concatenate([np.flip(x)[..., :1], x], axis=-1)
            case "reversed":
                x = x[..., ::-1]
            case "broadcast":
                x = x[:1]
        return x.copy(order="C")

    def view_source(self, storage: str, module: str) -> str:
        return VIEWS[self.layout].format(x=storage, module=module, shape=self.values.shape)

    def view(self) -> Array:
        """What the target sees, strides included."""
        if self.layout == "contiguous":
            return self.values
        view: Array = eval(self.view_source("x", "np"), {"np": np, "x": self.storage()})
        return view


@dataclass(frozen=True, eq=False)
class Probe:
    op: str
    kind: str
    """What the input is meant to try, in a word or two."""
    operands: tuple[Operand, ...]
    arguments: Mapping[str, Any] = field(default_factory=dict)
    out: str | None = None
    """One of OUTS, to pass an `out=`."""
    padding: int = 0
    """Slices of zeros before each operand, along axis 0. They make a huge input cheap to keep."""

    @property
    def dtype(self) -> str:
        return self.operands[0].values.dtype.name

    @property
    def has_bfloat16(self) -> bool:
        return "bfloat16" in (self.dtype, self.arguments.get("dtype"))

    @property
    def shape(self) -> tuple[int, ...]:
        first, *rest = self.operands[0].values.shape
        return (first + self.padding, *rest)

    @property
    def size(self) -> int:
        return max(math.prod(self.shape), *(x.values.size for x in self.operands))

    @property
    def named_operands(self) -> dict[str, Operand]:
        return dict(zip(OPERATIONS[self.op].inputs, self.operands, strict=True))

    @property
    def last_results(self) -> int | None:
        """How many slices of the output to keep, if the others come from the padding alone."""
        reduces_padding = "axis" in self.arguments and len(self.shape) == 1
        return len(self.operands[0].values) if self.padding and not reduces_padding else None

    def inputs(self) -> tuple[Array, ...]:
        """The inputs to judge by. They leave out padding that cannot change the kept results."""
        views = tuple(operand.view() for operand in self.operands)
        if not self.padding or self.last_results or self.op == "sum":
            return views
        # Pages of zeros that are only read take no memory.
        whole = np.zeros(self.shape, views[0].dtype)
        whole[self.padding :] = views[0]
        return (whole,)

    def our_outputs(self) -> tuple[Array, ...]:
        return outputs_of(function_named(self.op)(*self.inputs(), **self.arguments))

    def __str__(self) -> str:
        words = [f"{self.dtype}[{','.join(map(str, self.shape))}]"]
        words += [
            f"{name}[{','.join(map(str, operand.values.shape))}]"
            for name, operand in self.named_operands.items()
            if operand.values.shape != self.operands[0].values.shape
        ]
        words += sorted({x.layout for x in self.operands} - {"contiguous"})
        words += [f"{name}={value}" for name, value in self.arguments.items()]
        words += [f"out {self.out}"] if self.out else []
        return f"{self.op} of {', '.join(words)}"


def plain_probe(op: str, kind: str, *inputs: Array, **arguments: Any) -> Probe:
    return Probe(op, kind, tuple(map(Operand, inputs)), arguments)
