"""Random draws inside reproducible() give the bits of the oracle's formulas."""

import functools

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from inputs import BFLOAT16, FLOAT16, FLOAT32, FLOAT64
from oracle import assert_same_bits, attention, layers
from samebits.torch import reproducible
from torch_formulas import (
    array,
    assert_layer,
    assert_result,
    attention_operands,
    each_type,
    noise,
    tensor,
    torch_type,
)

SEED = 0xFEDCBA9876543210


def next_key(generator):
    drawn = torch.empty((), dtype=torch.int64).random_(generator=generator)
    return generator.initial_seed(), drawn.item()


def first_key():
    """Seeds PyTorch, and gives the key that the next random call will use."""
    torch.manual_seed(SEED)
    return next_key(torch.Generator().manual_seed(SEED))


def assert_draws(draw, formula):
    """Two calls in a row, each of which takes one integer from the generator."""
    twin = torch.Generator().manual_seed(SEED)
    torch.manual_seed(SEED)
    with reproducible():
        got = draw(), draw()
    assert_same_bits(tuple(map(array, got)), (formula(next_key(twin)), formula(next_key(twin))))
    assert next_key(torch.default_generator) == next_key(twin)


SHAPE = (7, 19)
# A call that draws a tensor like x, the formula, and the formula's parameters.
DRAWS = {
    "rand": (lambda x: torch.rand(x.shape, dtype=x.dtype), layers.uniform, ()),
    "rand_like": (torch.rand_like, layers.uniform, ()),
    "uniform_": (lambda x: x.uniform_(-0.3, 0.9), layers.uniform, (-0.3, 0.9)),
    "randn": (lambda x: torch.randn(x.shape, dtype=x.dtype), layers.normal, ()),
    "randn_like": (torch.randn_like, layers.normal, ()),
    "normal_": (lambda x: x.normal_(0.3, 0.7), layers.normal, (0.3, 0.7)),
    "bernoulli_": (lambda x: x.bernoulli_(0.3), layers.bernoulli, (0.3,)),
    "exponential_": (lambda x: x.exponential_(0.3), layers.exponential, (0.3,)),
}


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT16, BFLOAT16, FLOAT64], ids=str)
@pytest.mark.parametrize("name", DRAWS)
def test_random_tensors(dtype, name):
    draw, formula, parameters = DRAWS[name]
    assert_draws(
        lambda: draw(torch.empty(SHAPE, dtype=torch_type(dtype))),
        lambda key: formula(key, SHAPE, dtype, *parameters),
    )


def test_random_values_fill_any_layout_in_c_order():
    assert_draws(
        lambda: torch.empty(SHAPE[::-1]).T.normal_(), lambda key: layers.normal(key, SHAPE, FLOAT32)
    )


@each_type
def test_a_uniform_value_that_rounds_to_the_upper_limit_becomes_the_lower(dtype):
    upper = 1 + 2 * torch.finfo(torch_type(dtype)).eps
    assert_draws(
        lambda: torch.empty(SHAPE, dtype=torch_type(dtype)).uniform_(1, upper),
        lambda key: layers.uniform(key, SHAPE, dtype, 1, upper),
    )


def test_bernoulli_of_a_tensor():
    p = np.random.default_rng(0).random(SHAPE, FLOAT32)
    assert_draws(
        lambda: torch.bernoulli(tensor(p)), lambda key: layers.bernoulli(key, SHAPE, FLOAT32, p)
    )


@pytest.mark.parametrize(("a", "b"), [(0, 2), (-5, 1000), (-(2**61), 2**62 + 1)])
def test_random_integers(a, b):
    formula = functools.partial(layers.randint, shape=SHAPE, a=a, b=b)
    assert_draws(lambda: torch.randint(a, b, SHAPE), formula)
    assert_draws(lambda: torch.empty(SHAPE, dtype=torch.int64).random_(a, b), formula)


def test_randperm():
    assert_draws(lambda: torch.randperm(100), lambda key: layers.randperm(key, 100))


@pytest.mark.parametrize("replacement", [False, True])
@pytest.mark.parametrize("shape", [(19,), SHAPE], ids=str)
def test_multinomial(shape, replacement):
    p = np.abs(noise(shape))
    p[..., ::6] = 0
    assert_draws(
        lambda: torch.multinomial(tensor(p), 11, replacement),
        lambda key: layers.multinomial(key, p, 11, replacement),
    )


def test_a_generator_of_ones_own():
    generator, twin = (torch.Generator().manual_seed(7) for _ in range(2))
    untouched = first_key()
    want = layers.normal(next_key(twin), SHAPE, FLOAT32)
    assert_result(lambda: torch.randn(SHAPE, generator=generator), [], want)
    assert next_key(torch.default_generator) == untouched


@each_type
def test_dropout(dtype):
    x, key = noise(SHAPE, dtype, seed=1), first_key()
    formula = functools.partial(layers.dropout, key=key, p=0.3)
    assert_layer(lambda x: F.dropout(x, 0.3), [x], formula(x), formula)


def test_attention_with_dropout():
    operands = attention_operands(FLOAT32)
    dropout = functools.partial(layers.dropout, key=first_key(), p=0.3)
    function = functools.partial(F.scaled_dot_product_attention, dropout_p=0.3, scale=0.4)
    assert_result(function, operands, attention.attention(*operands, scale=0.4, dropout=dropout))
