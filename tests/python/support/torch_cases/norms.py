"""Softmax and the norms."""

import math
from functools import partial

import torch
import torch.nn.functional as F

from .case import TWO_TYPES, calls, layer
from .inputs import BF16, F16, F32

ROWS = (3, 4, 37)
LONG_ROWS = (5, 4099)
IMAGES = (4, 6, 5, 7)
SHORT = (F16, BF16)


def _layer_norm(x, weight=None, bias=None, rank=1, eps=1e-5):
    return F.layer_norm(x, x.shape[-rank:], weight, bias, eps)


def _rms_norm(x, weight=None, rank=1, eps=None):
    return F.rms_norm(x, x.shape[-rank:], weight, eps)


def _batch_norm(x, mean, variance, weight=None, bias=None, **options):
    y = F.batch_norm(x, mean, variance, weight, bias, **options)
    return y, mean, variance


def _with_float32_parameters(function, count, of):
    """As in mixed-precision training."""
    x = of.finite(*IMAGES).requires_grad_()
    parameters = [of.shares(count, dtype=F32).requires_grad_() for _ in range(2)]
    y, *state = function(of, x, *parameters)
    return y, state, torch.autograd.grad(y, [x, *parameters], of.finite(*IMAGES), allow_unused=True)


def _softmaxes():
    for function in (torch.softmax, torch.log_softmax, torch.logsumexp):
        name = function.__name__
        order = 0 if function is torch.logsumexp else 2
        yield from layer(name, partial(function, dim=-1), ROWS, order=order)
        for title, shape, dim in [("columns", ROWS, 1), ("long", LONG_ROWS, 1), ("0-d", (), 0)]:
            along = partial(function, dim=dim)
            yield from layer(f"{name} {title}", along, shape, dtypes=TWO_TYPES, order=min(order, 1))
        short = partial(function, dim=1)
        yield from layer(f"{name} special", short, (99, 3), kinds=["special"], order=min(order, 1))
    for function in (torch.softmax, torch.log_softmax):
        widened = partial(function, dim=-1, dtype=F32)
        yield from layer(f"{function.__name__} to float32", widened, ROWS, dtypes=SHORT)
    yield from layer("logsumexp two axes", partial(torch.logsumexp, dim=(0, 2)), ROWS, order=0)
    yield from layer(
        "safe_softmax",
        lambda x, rows: torch.ops.aten._safe_softmax(x.masked_fill(rows, -math.inf), -1),
        ROWS,
        lambda of: of.integers(0, 3, 3, 4, 1) == 0,
    )


def _batch_norms():
    statistics = (lambda of: of.finite(6)), (lambda of: of.shares(6))
    for training in (True, False):
        name = f"batch_norm {'training' if training else 'evaluation'}"
        norm = partial(_batch_norm, training=training)
        yield from layer(name, norm, IMAGES, *statistics, (6,), (6,), order=2)
        yield from layer(f"{name} bare", norm, IMAGES, *statistics, dtypes=TWO_TYPES)
        rows = partial(norm, momentum=0.7, eps=0.01)
        yield from layer(f"{name} rows", rows, (67, 6), *statistics, (6,), dtypes=TWO_TYPES)
        yield from layer(f"{name} long", norm, (3, 6, 1031), *statistics, (6,), (6,), dtypes=[F32])

        def mixed(of, x, *parameters, norm=norm):
            return norm(x, of.finite(6, dtype=F32), of.shares(6, dtype=F32), *parameters)

        yield from calls(f"{name} mixed", partial(_with_float32_parameters, mixed, 6), SHORT)
    yield from layer(
        "batch_norm untracked", lambda x: F.batch_norm(x, None, None, training=True), IMAGES
    )
    yield from layer("instance_norm", F.instance_norm, IMAGES, dtypes=TWO_TYPES)


def cases():
    yield from _softmaxes()
    yield from _batch_norms()
    for name, norm, count in [("layer_norm", _layer_norm, 2), ("rms_norm", _rms_norm, 1)]:
        yield from layer(name, norm, ROWS, *[ROWS[-1:]] * count, order=2)
        yield from layer(f"{name} bare", norm, ROWS)
        yield from layer(f"{name} special", norm, (99, 3), (3,), kinds=["special", "tied"])
        yield from layer(f"{name} eps=0", partial(norm, eps=0), (99, 2), kinds=["tied"])
        planes = partial(norm, rank=2, eps=0.01)
        yield from layer(f"{name} two axes", planes, ROWS, ROWS[-2:], dtypes=TWO_TYPES)
        yield from layer(f"{name} one row", norm, (37,), (37,), dtypes=TWO_TYPES)
        yield from layer(
            f"{name} long", norm, LONG_ROWS, *[LONG_ROWS[1:]] * count, dtypes=TWO_TYPES
        )
        yield from layer(f"{name} tall", norm, (1031, 9), *[(9,)] * count, dtypes=[F32])

        def mixed(of, x, *parameters, norm=norm, count=count):
            return [norm(x, *parameters[:count])]

        yield from calls(f"{name} mixed", partial(_with_float32_parameters, mixed, 7), SHORT)
    yield from layer("layer_norm bias", lambda x, bias: _layer_norm(x, None, bias), ROWS, (37,))
    yield from layer(
        "layer_norm statistics",
        lambda x: torch.native_layer_norm(x, (37,), None, None, 1e-5),
        ROWS,
        dtypes=[F32],
        order=0,
    )
    for groups in (1, 2, 6):
        yield from layer(
            f"group_norm groups={groups}",
            lambda x, weight, bias, groups=groups: F.group_norm(x, groups, weight, bias),
            *(IMAGES, (6,), (6,)),
        )
    yield from layer(
        "group_norm bare", partial(F.group_norm, num_groups=3), (9, 6), dtypes=TWO_TYPES
    )
    grouped = partial(_with_float32_parameters, lambda of, x, *both: [F.group_norm(x, 2, *both)], 6)
    yield from calls("group_norm mixed", grouped, SHORT)
    for order in (1, 2, math.inf):
        norm = partial(torch.linalg.vector_norm, ord=order, dim=-1)
        yield from layer(f"vector_norm {order}", norm, ROWS, order=0)
    for function in (torch.sum, torch.mean, torch.var_mean, torch.std):
        yield from layer(function.__name__, partial(function, dim=(0, 2)), ROWS, order=0)
