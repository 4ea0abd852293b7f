"""Selections, scans and transforms, where PyTorch's conventions wrap our own operations."""

from functools import partial

import torch

from .case import TWO_TYPES, layer
from .inputs import F32, F64

SELECTIONS = {
    "max": torch.max,
    "max rows": partial(torch.max, dim=1),
    "min columns": partial(torch.min, dim=0, keepdim=True),
    "amax": partial(torch.amax, dim=1),
    "aminmax": partial(torch.aminmax, dim=1),
    "argmin": partial(torch.argmin, dim=1),
    "median": torch.median,
    "median rows": partial(torch.median, dim=1),
    "mode": torch.mode,
    "kthvalue": partial(torch.kthvalue, k=2),
    "sort": partial(torch.sort, descending=True),
    "topk": partial(torch.topk, k=3),
    "cummax": partial(torch.cummax, dim=1),
    "cumsum": partial(torch.cumsum, dim=1),
    "sum to float64": partial(torch.sum, dim=1, dtype=F64),
}
TRANSFORMS = {
    "fft": partial(torch.fft.fft, n=12),
    "ifft2": partial(torch.fft.ifft2, norm="ortho"),
    "rfft": partial(torch.fft.rfft, dim=0),
    "irfftn": torch.fft.irfftn,
}
OF_COMPLEX = {
    "complex dot": lambda z: torch.dot(z, z.flip(0)),
    "complex to bool": lambda z: z * z.bool(),
}


def _of_pairs(function, pairs):
    return _in_parts(function, torch.complex(*pairs.unbind(1)))


def _in_parts(transform, x):
    y = transform(x)
    return torch.view_as_real(y) if y.is_complex() else y


def cases():
    for name, function in SELECTIONS.items():
        kinds = ["finite", "tied", "special"]
        yield from layer(name, function, (19, 5), dtypes=TWO_TYPES, order=0, kinds=kinds)
    for name, function in TRANSFORMS.items():
        yield from layer(
            name, partial(_in_parts, function), (7, 10), dtypes=(F32, F64), kinds=["finite"]
        )
    for name, function in OF_COMPLEX.items():
        yield from layer(
            name, partial(_of_pairs, function), (9, 2), dtypes=(F32, F64), kinds=["finite"]
        )
