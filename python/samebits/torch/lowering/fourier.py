"""The three transforms that all of `torch.fft` comes down to."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from samebits.torch._schemas import Operator, Tensor, split_as_pytorch
from samebits.torch.lowering.call import COMPLEX, FLOATING, Call, Value, layer, working_type
from samebits.torch.lowering.table import composite, rule

# By PyTorch's number for dividing by 1, by the root of the length, or by the length.
_FORWARD_NORMS = ("backward", "ortho", "forward")


def _arguments(name: str, x: Any, result: Any, axes: Sequence[int], scaling: int) -> dict[str, Any]:
    norms = _FORWARD_NORMS[::-1] if name.startswith("i") else _FORWARD_NORMS
    lengths = [(result if name == "irfftn" else x).shape[axis] for axis in axes]
    return {"s": lengths, "axes": axes, "norm": norms[scaling]}


def _transform(overload: str, if_true: str, if_false: str) -> None:
    """The overload's last argument chooses between two of our transforms."""

    def build(call: Call, x: Value, axes: Sequence[int], scaling: int, choice: Any) -> Value:
        name = if_true if choice else if_false
        return layer(name, x, **_arguments(name, x, call, axes, scaling))

    rule(overload, types=FLOATING | COMPLEX)(build)


_transform("_fft_c2c", "fftn", "ifftn")
_transform("_fft_r2c", "rfftn", "fftn")
_transform("_fft_c2r", "irfftn", "irfftn")


def _of_complex_numbers(func: Operator, x: Tensor, *args: Any) -> Tensor:
    """PyTorch would take the inverse transform of real input as a forward one, conjugated."""
    if not x.is_complex():
        real = x.dtype if x.is_floating_point() else torch.get_default_dtype()
        x = x.to(working_type(real).to_complex())
    return split_as_pytorch(func, x, *args)


for _name in ("fft_ifft", "fft_fft2", "fft_ifft2", "fft_fftn", "fft_ifftn"):
    composite(_name)(partial(_of_complex_numbers, getattr(torch.ops.aten, _name).default))
