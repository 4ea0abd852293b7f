"""Optimisers and gradient clipping inside reproducible() give the bits of the oracle's formulas."""

import numpy as np
import pytest
import torch

from inputs import FLOAT32
from oracle import assert_same_bits, layers
from samebits import digest
from samebits.torch import reproducible
from torch_formulas import array, each_type, noises, tensor

STEPS = 7
each_form = pytest.mark.parametrize("form", [{}, {"foreach": True}, {"fused": True}], ids=str)


def trained(optimiser_class, start, gradients, options):
    parameter = torch.nn.Parameter(tensor(start))
    with reproducible():
        optimiser = optimiser_class([parameter], **options)
        for gradient in gradients:
            parameter.grad = tensor(gradient)
            optimiser.step()
    return array(parameter)


@each_type
@each_form
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"momentum": 0.9},
        {"momentum": 0.9, "dampening": 0.3, "weight_decay": 0.1, "maximize": True},
        {"momentum": 0.9, "nesterov": True, "weight_decay": 0.1},
    ],
    ids=str,
)
def test_sgd(dtype, form, options):
    options = options | {"lr": 0.3}
    start, *gradients = noises(dtype, *[50] * (1 + STEPS))
    p, b = start, None
    for g in gradients:
        p, b = layers.sgd_step(p, g, b if "momentum" in options else None, **options)
    assert_same_bits(trained(torch.optim.SGD, start, gradients, options | form), p)


@each_type
@each_form
@pytest.mark.parametrize("name", ["Adam", "AdamW"])
@pytest.mark.parametrize(
    "options",
    [
        {"weight_decay": 0},
        {"weight_decay": 0.1, "betas": (0.3, 0.7), "eps": 0.01, "amsgrad": True, "maximize": True},
    ],
    ids=["plain", "every-option"],
)
def test_adam(dtype, form, name, options):
    options = options | {"lr": 0.3}
    start, *gradients = noises(dtype, *[50] * (1 + STEPS))
    settings = options | {"decoupled": name == "AdamW"}
    settings["beta1"], settings["beta2"] = settings.pop("betas", (0.9, 0.999))
    p, m, v = start, np.zeros_like(start), np.zeros_like(start)
    peak = np.zeros_like(start) if settings.pop("amsgrad", False) else None
    for t, g in enumerate(gradients, 1):
        p, m, v, *rest = layers.adam_step(p, g, m, v, peak, t, **settings)
        peak = rest[0] if rest else None
    assert_same_bits(trained(getattr(torch.optim, name), start, gradients, options | form), p)


@pytest.mark.parametrize("limit", [0.7, 100])
@pytest.mark.parametrize("foreach", [False, True])
def test_gradient_clipping(limit, foreach):
    gradients = noises(FLOAT32, 300, (7, 19), 5)
    parameters = [torch.nn.Parameter(tensor(one)) for one in gradients]
    for parameter, gradient in zip(parameters, gradients, strict=True):
        parameter.grad = tensor(gradient)
    with reproducible():
        total = torch.nn.utils.clip_grad_norm_(parameters, limit, foreach=foreach)
    got = *(array(one.grad) for one in parameters), array(total)
    assert_same_bits(got, layers.clipped(gradients, limit))


@pytest.mark.parametrize("order", [2, 1, 0.5, float("inf")])
def test_the_norms_of_a_list_are_those_of_each_tensor(order):
    generator = torch.Generator().manual_seed(0)
    shapes = [(3, 5), (), (7,), (3, 5), (), (7,), (3, 5), (2,)]
    tensors = [torch.randn(shape, generator=generator) for shape in shapes]
    tensors += [tensors[0].bfloat16(), tensors[3].bfloat16(), tensors[0].mT.contiguous().mT]
    with reproducible():
        together = torch._foreach_norm(tensors, order)
        apart = [torch.linalg.vector_norm(x, order) for x in tensors]
    assert list(map(digest, together)) == list(map(digest, apart))
