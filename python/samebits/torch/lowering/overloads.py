"""Finds overloads by name, and the forms in place and with `out` that belong to one."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import torch

from samebits.torch._schemas import Arguments, Keywords, Operator, schema_of

# A factory's form with `out` takes these from that tensor.
_TENSOR_OPTIONS = ("dtype", "layout", "device", "pin_memory")


def find(name: str) -> Operator | None:
    """Such as "add.Tensor", "exp" for its default overload, or "c10d::barrier"."""
    namespace, _, name = name.rpartition("::")
    name, _, overload = name.partition(".")
    packet = getattr(getattr(torch.ops, namespace or "aten"), name, None)
    return getattr(packet, overload or "default", None)


def variants_of(func: Operator) -> Iterator[Operator]:
    """The overloads that write what `func` returns. PyTorch ties them by their signatures alone."""
    schema = func._schema
    if schema_of(func).writes:
        return
    # PyTorch adds this suffix where the plain name was taken.
    name = schema.name.removesuffix("_functional")
    own = _parameters(schema)
    is_factory = any(parameter == "layout" for parameter, _ in own)
    without_options = [each for each in own if each[0] not in _TENSOR_OPTIONS]
    for other in (*_schemas(name), *_schemas(name + "_")):
        writes = other.name != name or any(argument.is_out for argument in other.arguments)
        if writes and _parameters(other) == (without_options if is_factory else own):
            yield find(f"{other.name}.{other.overload_name}")


def with_defaults(func: Operator, args: Arguments, kwargs: Keywords) -> list[Any]:
    """All arguments in the order of the signature. The dispatcher leaves out the last defaults."""
    rest = func._schema.arguments[len(args) :]
    return [*args, *(kwargs.get(each.name, each.default_value) for each in rest)]


@cache
def _schemas(name: str) -> list[Any]:
    return list(torch._C._jit_get_schemas_for_operator(name))


def _parameters(schema: Any) -> list[tuple[str, str]]:
    """The first goes by its type alone, since one form may call it `input` and another `self`."""
    given = [each for each in schema.arguments if not each.is_out]
    return [(each.name if i else "", str(each.type)) for i, each in enumerate(given)]
