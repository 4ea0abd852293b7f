"""What each kind of kernel provides."""

from collections.abc import Callable
from typing import NamedTuple

import torch


class Kind(NamedTuple):
    draw: Callable
    """From a `Draw` to the inputs."""
    reference: Callable
    """From the options to the function that a user would write."""
    kernel: Callable
    """From the options, a `Way` and the inputs in float32 to the outputs before they are stored."""


def with_gradients(forward, count):
    """The gradients of the first `count` inputs. The last input is the output's gradient."""

    def gradients(*inputs):
        leaves = [x.detach().requires_grad_() for x in inputs[:count]]
        with torch.enable_grad():
            return torch.autograd.grad(forward(*leaves, *inputs[count:-1]), leaves, inputs[-1])

    return gradients
