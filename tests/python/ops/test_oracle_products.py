"""The oracle's products and random numbers against slower forms, NumPy and known answers."""

import numpy as np
import pytest
import scipy.special

import oracle
from elementwise_inputs import fma_traps, hard_operands, mixed, with_exponents
from inputs import FLOAT16, FLOAT32, FLOAT64, FLOATS, precision
from oracle import assert_same_bits
from oracle.bits import widen
from oracle.philox import philox
from oracle.products import fast_fma, working_type
from oracle.rounding import store

each_type = pytest.mark.parametrize("dtype", FLOATS, ids=str)


def subnormal_traps():
    """Products that miss half of float32's least subnormal by less than float64 can add to z."""
    steps = np.arange(1, 200)
    x, y = (np.float32(2.0**-75 * (1 + sign * steps * 2.0**-23)) for sign in (1, -1))
    return x, y, oracle.from_bits(2**22 + steps, FLOAT32)


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
def test_the_fast_fma_is_the_exact_one(dtype):
    for operands in (hard_operands(dtype, 3), fma_traps(dtype)):
        assert_same_bits(store(widen(fast_fma(*operands)), dtype), oracle.fma(*operands))


def test_the_fast_fma_does_not_round_twice():
    for x, y, z in (fma_traps(FLOAT32), subnormal_traps()):
        want = oracle.fma(x, y, z)
        assert ((widen(x) * y + z).astype(FLOAT32) != want).any()
        assert_same_bits(fast_fma(x, y, z), want)


def slow_matmul(x, y, bias):
    dtype, working = x.dtype, working_type(x.dtype)
    x, y, bias = (oracle.astype(one, working) for one in (x, y, bias))
    blocks = np.zeros((len(y) // 256 + 1, len(x), y.shape[1]), working)
    for k in range(len(y)):
        blocks[k // 256] = oracle.fma(x[:, [k]], y[k], blocks[k // 256])
    total = np.zeros_like(blocks[0])
    for term in (*blocks, bias):
        total = oracle.add(total, term)
    return oracle.astype(total, dtype)


@each_type
def test_matmul_is_the_recipe_over_exact_operations(dtype):
    rng = np.random.default_rng(0)
    x, y = (with_exponents(dtype, rng.integers(-3, 3, one), rng) for one in ((2, 520), (520, 3)))
    for operands in ((x, y, y[0]), [mixed(dtype, one) for one in ((20, 3), (3, 21), (21,))]):
        assert_same_bits(oracle.matmul(*operands), slow_matmul(*operands))


@pytest.mark.parametrize(
    "shapes",
    [
        ((4,), (4,)),
        ((4,), (2, 4, 3)),
        ((2, 3, 4), (4,)),
        ((2, 1, 3, 300), (5, 300, 1)),
        ((3, 0), (0, 2)),
        ((0, 3, 4), (4, 2)),
    ],
    ids=str,
)
def test_matmul_of_whole_numbers_is_numpys(shapes):
    rng = np.random.default_rng(0)
    x, y = (rng.integers(1, 10, shape).astype(FLOAT32) for shape in shapes)
    want = np.asarray(x @ y)
    assert_same_bits(oracle.matmul(x, y), want)
    assert_same_bits(oracle.matmul(x, y, want), np.asarray(2 * want))


@pytest.mark.parametrize("op", ["softmax", "log_softmax"])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_softmax_is_near_scipys(op, axis):
    x = np.random.default_rng(0).normal(0, 3, (3, 4, 5))
    got, want = getattr(oracle, op)(x, axis), getattr(scipy.special, op)(x, axis)
    np.testing.assert_allclose(got, want, rtol=1e-14, atol=1e-15)


@pytest.mark.parametrize("op", ["softmax", "log_softmax"])
def test_softmax_of_rows_without_a_finite_maximum(op):
    x = np.float16([[1, -np.nan], [1, np.inf], [-np.inf, -np.inf]])
    assert_same_bits(getattr(oracle, op)(x), store(np.full(x.shape, np.nan), FLOAT16))


# The known answers that Random123 publishes for philox4x32 with 10 rounds.
@pytest.mark.parametrize(
    ("counter", "key", "answer"),
    [
        ([0] * 4, [0] * 2, (0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8)),
        ([0xFFFFFFFF] * 4, [0xFFFFFFFF] * 2, (0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD)),
        (
            [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
            [0xA4093822, 0x299F31D0],
            (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1),
        ),
    ],
    ids=["zeros", "ones", "pi"],
)
def test_philox_gives_the_published_answers(counter, key, answer):
    assert philox(counter, key) == answer


def test_the_key_and_position_are_split_low_word_first():
    words = oracle.random_bits([2 << 32 | 1, (4 << 32 | 3) - 2**64], (6, 4))
    assert tuple(words[5].tolist()) == philox([5, 0, 3, 4], [1, 2])


@each_type
def test_uniform_values_are_the_top_bits(dtype):
    first = 0xE169C58D_6627E8D5 if dtype == FLOAT64 else 0x6627E8D5 << 32
    digits = precision(dtype)
    want = np.array((first >> (64 - digits)) / 2**digits, dtype)
    assert_same_bits(oracle.random_uniform([0, 0], (), dtype), want)


@each_type
def test_normal_values_are_near_numpys_box_muller(dtype):
    u, v = widen(oracle.random_uniform([1, 2], (100, 2), working_type(dtype))).T
    want = np.sqrt(-2 * np.log1p(-u)) * np.cos(2 * np.pi * v)
    got = widen(oracle.random_normal([1, 2], 100, dtype))
    np.testing.assert_allclose(got, want, rtol=0, atol=2.0 ** (5 - precision(dtype)))
