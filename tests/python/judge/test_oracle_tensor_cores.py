"""The model of tensor cores, on cases worked out by hand."""

import numpy as np
import pytest

from oracle.tensor_cores import UNITS, product

KNOWN = [(gpu, kind) for gpu, units in UNITS.items() for kind in units]


def dot(x, y, gpu, kind="float16", c=None):
    return product(np.float32([x]), np.float32([y]).T, gpu, kind, c).item()


@pytest.mark.parametrize(("gpu", "kind"), KNOWN)
def test_small_integers_are_exact(gpu, kind):
    rng = np.random.default_rng(0)
    a, b, c = (rng.integers(-3, 4, shape) for shape in [(2, 5, 70), (70, 3), (3,)])
    total = product(a, b, gpu, kind, c)
    assert total.dtype == np.float32
    np.testing.assert_array_equal(total, a @ b + c)


@pytest.mark.parametrize(("gpu", "last_place"), [("V100", -23), ("A100", -24), ("H100", -25)])
@pytest.mark.parametrize("sign", [1, -1])
def test_each_term_is_truncated_below_the_largest(gpu, last_place, sign):
    for exponent, kept in [(last_place, 1), (last_place - 1, 0)]:
        total = dot([1, -1, sign * 2**-13], [1, 1, 1.5 * 2 ** (exponent + 13)], gpu)
        assert total == sign * kept * 2**last_place


def test_a_products_exponent_is_the_sum_of_its_factors():
    assert dot([1.5, -1.5, 2**-12], [1.5, 1.5, 2**-11], "V100") == 2**-23
    assert dot([2.25, -2.25, 2**-12], [1, 1, 2**-11], "V100") == 0


def test_terms_of_a_later_block_meet_only_the_total():
    x = [1, -1, 0, 0, 0, 0, 0, 0, 2**-14]
    assert dot(x, np.abs(x), "A100") == 2**-28
    assert dot(x, np.abs(x), "H100") == 0


def test_the_total_is_truncated_too():
    assert dot([2**-12], [1.5 * 2**-12], "H100", c=1) == 1
    assert dot([1, 1, 2**-6], [1, 1, 2**-7], "H100", "float8_e4m3fn") == 2


def test_tf32_drops_the_low_bits_of_its_operands():
    assert dot([2051.5], [1], "A100", "tf32") == 2050


def test_an_unknown_unit_is_refused():
    with pytest.raises(ValueError, match="bfloat16 on V100"):
        dot([1], [1], "V100", "bfloat16")
