"""`prod` and `cumprod` give the oracle's bits on every device, in any layout."""

import math

import numpy as np
import pytest

import oracle
import samebits as sb
from elementwise_inputs import mixed
from inputs import FLOATS
from oracle import assert_same_bits


@pytest.mark.parametrize("dtype", [*FLOATS, *map(np.dtype, ("bool", "int8", "uint64"))], ids=str)
def test_they_are_the_oracles(device, dtype):
    x = mixed(dtype, (3, 4, 5))
    for given in (x, np.asfortranarray(x), x[:, :0], x[1, 2, 3, ...]):
        for axis in (None, (0, 2), -1) if given.ndim else (None,):
            assert_same_bits(sb.prod(given, axis, device=device), oracle.prod(given, axis))
    for axis in range(3):
        assert_same_bits(
            sb.cumprod(np.asfortranarray(x), axis, device=device), oracle.cumprod(x, axis)
        )


def test_nothing_overflows_on_the_way():
    x = np.repeat([2.0**1000, 2.0**-1000], 50)
    assert sb.prod(x) == 1
    assert sb.cumprod(x)[[0, 1, -2, -1]].tolist() == [2.0**1000, math.inf, 2.0**1000, 1]
    assert_same_bits(sb.prod(np.append(x[:50], -0.0)), np.array(-0.0))


def test_the_type_and_the_kept_axes_are_those_of_a_sum():
    x = np.full((2, 3), 300, np.float16)
    assert_same_bits(
        sb.prod(x, 1, keepdims=True, dtype="float32"), np.full((2, 1), 27e6, np.float32)
    )
    with pytest.raises(TypeError, match=r"prod: .*real"):
        sb.prod(np.ones(2, np.complex64))
