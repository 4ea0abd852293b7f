"""Operands and assertions for comparing calls inside reproducible() with the oracle."""

import numpy as np
import pytest
import torch

from inputs import BFLOAT16, FLOAT32, FLOAT64
from oracle import assert_same_bits
from samebits.torch import reproducible
from storage import from_torch, to_torch

each_type = pytest.mark.parametrize("dtype", [FLOAT32, BFLOAT16, FLOAT64], ids=str)


def noise(shape, dtype=FLOAT32, seed=0):
    return np.asarray(np.random.default_rng(seed).standard_normal(shape)).astype(dtype)


def noises(dtype, *shapes):
    return [noise(shape, dtype, seed) for seed, shape in enumerate(shapes, 1)]


def tensor(x):
    return to_torch(np.array(x))


def array(x):
    return from_torch(x.detach().clone())


def torch_type(dtype):
    return getattr(torch, dtype.name)


def assert_result(function, operands, want, device=None):
    tensors = [tensor(one) for one in operands]
    with reproducible(device=device):
        got = function(*tensors)
    assert_same_bits(array(got), want)


def assert_layer(function, operands, want, gradients_for, device=None):
    """`gradients_for(g)` gives the gradient of each operand."""
    g = noise(want.shape, want.dtype)
    tensors, upstream = [tensor(one).requires_grad_() for one in operands], tensor(g)
    with reproducible(device=device):
        got = function(*tensors)
        got.backward(upstream)
    assert_same_bits(array(got), want, "the result")
    gradients = gradients_for(g)
    gradients = gradients if isinstance(gradients, tuple) else (gradients,)
    for position, (one, gradient) in enumerate(zip(tensors, gradients, strict=True)):
        assert_same_bits(array(one.grad), gradient.reshape(one.shape), f"gradient {position}")


def attention_operands(dtype):
    return noises(dtype, (2, 2, 7, 6), (2, 2, 9, 6), (2, 2, 9, 6))
