"""What PyTorch itself says of an operation: its name, its arguments and what it writes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, TypeAlias

import torch

Tensor: TypeAlias = Any
Operator: TypeAlias = Any
Arguments: TypeAlias = Sequence[Any]
Keywords: TypeAlias = Mapping[str, Any]
Dims: TypeAlias = Sequence[int] | int | None

SHORT_FLOATS = (torch.float16, torch.bfloat16)


class Schema(NamedTuple):
    name: str
    """Such as "add_" for ATen, and "c10d::allreduce_" for other libraries."""
    stem: str
    """Without the mark of working in place."""
    in_place: bool
    outs: tuple[str, ...]
    """The keywords that receive the results."""
    takes_device: bool

    @property
    def writes(self) -> bool:
        return self.in_place or bool(self.outs)

    def options(self, kwargs: Keywords) -> dict[str, Any]:
        return {name: value for name, value in kwargs.items() if name not in self.outs}


class Form(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: Any


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


@cache
def schema_of(func: Operator) -> Schema:
    name = func._schema.name.removeprefix("aten::")
    in_place = name.endswith("_") and not name.endswith("__")
    outs = tuple(argument.name for argument in func._schema.arguments if argument.is_out)
    takes_device = any(argument.name == "device" for argument in func._schema.arguments)
    return Schema(name, name.removesuffix("_") if in_place else name, in_place, outs, takes_device)


@cache
def is_composite(func: Operator) -> bool:
    """These reach a mode whole only where autograd is off, as in inference mode."""
    if not torch._C._dispatch_has_kernel(func.name()):
        return False  # It is TorchScript's alone, as `prim::device` is.
    has_kernel = partial(torch._C._dispatch_has_kernel_for_dispatch_key, func.name())
    return has_kernel("CompositeImplicitAutograd") and not has_kernel("CPU")


def has_nested_kernel(func: Operator) -> bool:
    """Then its usual split asks for sizes, which a nested tensor lacks."""
    keys = "NestedTensorCPU", "CompositeImplicitAutogradNestedTensor"
    return any(torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), key) for key in keys)


def split_as_pytorch(func: Operator, *args: Any, **kwargs: Any) -> Any:
    """Runs a composite as it would run under autograd."""
    return func._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)


def leaves(args: Arguments, kwargs: Keywords) -> Iterator[Any]:
    for argument in (*args, *kwargs.values()):
        if isinstance(argument, list | tuple):
            yield from argument
        else:
            yield argument


def axes_of(dim: Dims) -> tuple[int, ...] | None:
    """PyTorch takes no axes for all."""
    return (dim,) if isinstance(dim, int) else tuple(dim or ()) or None


def is_inexact(value: Any) -> bool:
    """Whether a tensor, type or number is floating or complex."""
    if isinstance(value, torch.Tensor):
        value = value.dtype
    if isinstance(value, torch.dtype):
        return bool(value.is_floating_point or value.is_complex)
    return isinstance(value, float | complex)


def is_plain(x: Tensor) -> bool:
    """Whether it is a dense array of numbers, with a shape and strides."""
    return bool(x.layout == torch.strided and not x.is_nested and not x.is_quantized)


def has_no_data(x: Tensor) -> bool:
    return bool(x.is_meta or isinstance(x, torch._subclasses.FakeTensor))
