"""From a certain size, a device builds kernels for the layout, and sorts by radix."""

import numpy as np
import pytest

import samebits as sb
from inputs import FLOAT32, FLOAT64, FLOATS, awkward
from oracle import assert_same_bits

LEAST = 1 << 18
FLOAT16, BFLOAT16 = FLOATS[:2]


def flat(dtype, extra=0, seed=0):
    return awkward(dtype, (LEAST // 64 + 1, 64), seed=seed).ravel()[: LEAST + extra]


# The reference stands in for the oracle, which is too slow for this much work.
@pytest.mark.parametrize(
    ("function", "inputs"),
    [
        (sb.add, lambda: [flat(FLOAT32, 3), flat(FLOAT32, 3, seed=1)]),
        (sb.multiply, lambda: [flat(BFLOAT16, 7), 0.3]),
        (sb.subtract, lambda: [awkward(FLOAT32, (683, 1, 12)), awkward(FLOAT16, (33, 12))]),
        (sb.maximum, lambda: [awkward(FLOAT64, (514, 513)).T, awkward(FLOAT64, (514,))[::-1]]),
        (sb.exp, lambda: [flat(FLOAT32, 1)]),
        (sb.nn.gelu, lambda: [flat(FLOAT32, 2)]),
    ],
    ids=["tail", "number", "broadcast", "strided", "slow route", "fused"],
)
def test_packets_give_the_references_bits(fast_device, function, inputs):
    given = inputs()
    assert_same_bits(function(*given, device=fast_device), function(*given, device="cpu:reference"))


def test_a_slow_route_in_place_reads_no_result(fast_device):
    x = flat(FLOAT32, 1)
    there = sb.to_device(x.copy(), fast_device)
    assert_same_bits(sb.exp(there, out=there).numpy(), sb.exp(x, device="cpu:reference"))


@pytest.mark.parametrize(
    ("dtype", "length"),
    [(np.dtype(np.uint8), 4097), (BFLOAT16, 16_385), (FLOAT32, 131_073)],
    ids=str,
)
def test_the_shortest_rows_that_go_by_radix(assert_matches_oracle, dtype, length):
    # These two kinds of row have every special value, and random bits.
    x = awkward(dtype, (11, length))[[0, -1]]
    assert_matches_oracle("argsort", x)
    assert_matches_oracle("sort", x.T, axis=0, descending=True)
    assert_matches_oracle("mode", x, return_counts=True)
