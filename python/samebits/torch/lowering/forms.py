"""The types, shapes and strides that PyTorch gives a call's results."""

import struct
from collections.abc import Iterable
from typing import Any

import torch

from samebits.torch._schemas import Arguments, Form, Keywords, Operator, names, schema_of

_MOST_FORMS = 8192

# Some releases have no meta kernels for these.
_ELEMENTWISE_WITHOUT_META = names(
    "poisson binomial _standard_gamma _standard_gamma_grad _sample_dirichlet _dirichlet_grad"
)

_bits_of = struct.Struct("dd").pack

_forms: dict[Any, list[Form | None]] = {}


def outline_of(func: Operator, args: Arguments, kwargs: Keywords) -> Any:
    """All of a call but the tensors' elements and devices and the generator, as a key."""
    return func, _outline(args), *kwargs, _outline(kwargs.values()), torch.get_default_dtype()


def _outline(values: Iterable[Any]) -> tuple[Any, ...]:
    outline: list[Any] = []
    for x in values:
        if isinstance(x, torch.Tensor):
            outline.append((x.dtype, x.shape, x.stride()))
        elif (kind := type(x)) is int or x is None:
            outline.append(x)
        elif isinstance(x, (float, complex)):
            # By its bits, since 0.0 equals -0.0 and a NaN equals nothing.
            outline.append((kind, _bits_of(x.real, x.imag)))
        elif isinstance(x, (list, tuple)):
            outline.append(_outline(x))
        else:
            # With its type, since True equals 1.
            outline.append(None if kind is torch.Generator else (kind, x))
    return tuple(outline)


def on_meta(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device="meta")
    if isinstance(value, list | tuple):
        return [on_meta(item) for item in value]
    return None if isinstance(value, torch.Generator) else value


def meta_forms(func: Operator, args: Arguments, kwargs: Keywords) -> list[Form | None]:
    """Runs the operation without data, which also raises PyTorch's errors for bad arguments."""
    if getattr(func, "_opname", None) in _ELEMENTWISE_WITHOUT_META:
        shape = torch.broadcast_shapes(*(x.shape for x in args if isinstance(x, torch.Tensor)))
        return [Form(shape, torch.empty(shape, device="meta").stride(), args[0].dtype)]
    keywords = {name: on_meta(value) for name, value in kwargs.items() if name != "pin_memory"}
    if isinstance(func, torch._ops.OpOverload) and schema_of(func).takes_device:
        keywords["device"] = "meta"
    try:
        results = func(*on_meta(args), **keywords)
    except AssertionError as error:
        # Some meta kernels assert what the real ones raise.
        raise RuntimeError(str(error)) from error
    return [
        None if x is None else Form(x.shape, x.stride(), x.dtype)
        for x in (results if isinstance(results, tuple) else [results])
    ]


def forms_of(func: Operator, args: Arguments, kwargs: Keywords) -> list[Form | None]:
    """As `meta_forms`, but remembered."""
    key = outline_of(func, args, kwargs)
    if (forms := _forms.get(key)) is None:
        if len(_forms) >= _MOST_FORMS:
            _forms.clear()
        forms = _forms[key] = meta_forms(func, args, kwargs)
    return forms
