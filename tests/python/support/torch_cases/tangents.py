"""Derivatives in forward mode."""

from functools import partial

import torch
import torch.nn.functional as F

from .case import TWO_TYPES, calls

ROWS = (5, 37)
FUNCTIONS = {
    "gelu": (F.gelu, ROWS),
    "softmax": (partial(torch.softmax, dim=-1), ROWS),
    "rms_norm": (lambda x, weight: F.rms_norm(x, (37,), weight), ROWS, (37,)),
    "linear": (F.linear, ROWS, (3, 37), (3,)),
    "vecdot": (torch.linalg.vecdot, ROWS, ROWS),
    "conv2d": (F.conv2d, (2, 3, 6, 5), (4, 3, 3, 2)),
    "avg_pool2d": (partial(F.avg_pool2d, kernel_size=3, stride=2), (2, 3, 7, 5)),
    "attention": (F.scaled_dot_product_attention, *[(2, 7, 5)] * 3),
    "attention causal": (partial(F.scaled_dot_product_attention, is_causal=True), *[(2, 7, 5)] * 3),
}


def _tangent(function, shapes, of):
    primals, tangents = (tuple(of.finite(*shape) for shape in shapes) for _ in range(2))
    return torch.func.jvp(function, primals, tangents)


def cases():
    for name, (function, *shapes) in FUNCTIONS.items():
        yield from calls(f"{name} tangent", partial(_tangent, function, shapes), TWO_TYPES)
