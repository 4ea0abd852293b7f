"""Convolutions in one to three dimensions."""

from collections.abc import Sequence
from typing import Any

import torch

from samebits.torch._schemas import Tensor
from samebits.torch.lowering.call import Call, Value, layer, layers
from samebits.torch.lowering.table import decomposition, rule

Sizes = Sequence[int]


@rule("convolution")
def _convolution(
    call: Call,
    x: Value,
    weight: Value,
    bias: Value | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
) -> Value:
    arguments = x, weight, bias, stride, padding, dilation, groups
    if transposed:
        return layer("transposed_convolution", *arguments, output_padding)
    return layer("convolution", *arguments)


@decomposition("_convolution _convolution.deprecated")
def _convolution_with_flags(*args: Any) -> Tensor:
    """The last arguments only choose among cuDNN's kernels."""
    return torch.ops.aten.convolution(*args[:9])


@rule("convolution_backward")
def _convolution_gradients(
    call: Call, grad: Value, x: Value, weight: Value, bias_sizes: Sizes | None, *settings: Any
) -> list[Value | None]:
    *sliding, transposed, _, groups, wanted = settings
    results = layers("convolution_gradient", grad, x, weight, *sliding, groups, transposed)
    return [each if is_wanted else None for each, is_wanted in zip(results, wanted, strict=True)]
