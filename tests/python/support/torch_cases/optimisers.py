"""Several steps of each optimiser, and gradient clipping."""

import math
from functools import partial

import torch
from torch.optim import SGD, Adam, AdamW

from .case import calls, spelled
from .inputs import BF16, F32, F64, FLOATS

STEPS = 3
ADAM_OPTIONS = [
    {},
    {"weight_decay": 0.3},
    {"amsgrad": True, "betas": (0.3, 0.6)},
    {"maximize": True, "eps": 0.01},
    {"weight_decay": 0.3, "amsgrad": True, "maximize": True},
]
OPTIONS = {
    SGD: [
        {},
        {"weight_decay": 0.3},
        {"momentum": 0.9},
        {"momentum": 0.9, "dampening": 0.3},
        {"momentum": 0.9, "nesterov": True},
        {"momentum": 0.9, "nesterov": True, "weight_decay": 0.3, "maximize": True},
        {"maximize": True},
    ],
    Adam: ADAM_OPTIONS,
    AdamW: [*ADAM_OPTIONS, {"weight_decay": 0}],
}


def _train(kind, options, of, dtypes=(None,), steps=STEPS):
    draws = [partial(of.special, 5, 31), partial(of.finite, 131), of.finite]
    draws = [partial(draw, dtype=dtype) for draw in draws for dtype in dtypes]
    parameters = [draw().requires_grad_() for draw in draws]
    optimiser = kind(parameters, lr=0.03, **options)
    for step in range(steps):
        for place, (parameter, draw) in enumerate(zip(parameters, draws, strict=True)):
            # One parameter misses a step, so that its count and its first velocity lag behind.
            parameter.grad = None if (step, place) == (0, 1) else draw()
        optimiser.step()
    return parameters, [[x for _, x in sorted(optimiser.state[p].items())] for p in parameters]


def _clip(function, of, **options):
    parameters = [of.finite(*shape) for shape in [(5, 31), (131,), ()]]
    for parameter in parameters:
        parameter.grad = of.finite(*parameter.shape)
    return function(parameters, 0.3, **options), [parameter.grad for parameter in parameters]


def cases():
    for kind, variants in OPTIONS.items():
        name = kind.__name__
        for options in variants:
            yield from calls(f"{name} {spelled(options)}", partial(_train, kind, options))
        fullest = max(variants, key=len)
        for form in ("foreach", "fused"):
            yield from calls(
                f"{name} {form}", partial(_train, kind, {**fullest, form: True}), [F32]
            )
        yield from calls(f"{name} mixed", partial(_train, kind, fullest, dtypes=FLOATS), [F32])
    yield from calls("Adam many steps", partial(_train, Adam, {}, steps=13), [BF16, F64])
    for order in (1, 2, math.inf):
        clip = partial(_clip, torch.nn.utils.clip_grad_norm_, norm_type=order)
        yield from calls(f"clip_grad_norm_ {order}", clip)
    yield from calls("clip_grad_value_", partial(_clip, torch.nn.utils.clip_grad_value_))
