"""The elementwise oracle against NumPy where NumPy is exact, rationals, and known values."""

import math
from fractions import Fraction

import gmpy2
import numpy as np
import pytest

import oracle
from complex_error import worst_complex_error
from elementwise_inputs import (
    MATHS,
    around,
    exponent_range,
    finite_complex_pairs,
    fma_traps,
    hard_operands,
    midpoints,
    mixed,
    specials,
)
from inputs import (
    BFLOAT16,
    COMPLEX,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INTEGERS,
    TYPES,
    precision,
)
from maths_inputs import AT_INFINITIES_AND_ZEROS
from oracle import assert_same_bits, bits_of, from_bits, round_once
from oracle.bits import widen
from oracle.promotion import kind_of
from oracle.rounding import store

NAN, INF = math.nan, math.inf


def rounded(value, dtype):
    return round_once(*Fraction(value).as_integer_ratio(), dtype)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("op", ["add", "subtract", "multiply", "divide", "sqrt"])
def test_ieee_operations_agree_with_numpy(op, dtype):
    # NumPy takes 16-bit types through float32, which is wide enough to round these five twice.
    operands = hard_operands(dtype, 1 if op == "sqrt" else 2)
    with np.errstate(all="ignore"):
        want = store(widen(getattr(np, op)(*operands)), dtype)
    assert_same_bits(getattr(oracle, op)(*operands), want)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers_agree_with_numpy(dtype):
    x, y, z = hard_operands(dtype, 3)
    for op in ("add", "subtract", "multiply", "maximum", "minimum"):
        assert_same_bits(getattr(oracle, op)(x, y), getattr(np, op)(x, y), op)
    assert_same_bits(oracle.fma(x, y, z), x * y + z)
    assert_same_bits((oracle.negative(x), oracle.abs(x)), (-x, np.abs(x)))
    for target in [np.dtype(bool), *INTEGERS]:
        assert_same_bits(oracle.astype(x, target), x.astype(target))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_fma_agrees_with_rationals(dtype):
    operands = np.hstack([hard_operands(dtype, 3), fma_traps(dtype)])
    operands = operands[:, np.isfinite(widen(operands)).all(axis=0)]
    exact = [Fraction(x) * Fraction(y) + Fraction(z) for x, y, z in widen(operands).T.tolist()]
    assert widen(oracle.fma(*operands)).tolist() == [rounded(one, dtype) for one in exact]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_the_fma_traps_catch_a_second_rounding(dtype):
    x, y, z = fma_traps(dtype)
    wider = FLOAT32 if dtype == FLOAT16 else FLOAT64
    twice = oracle.astype(x.astype(wider) * y.astype(wider) + z.astype(wider), dtype)
    assert (twice != oracle.fma(x, y, z)).mean() > 0.3


def test_signs_of_zero_and_nan():
    x = from_bits([0, 1 << 31, 0xFF800001, 0x3F800000], FLOAT32)
    y = from_bits([1 << 31, 0, 0x3F800000, 0xFFC00123], FLOAT32)
    assert bits_of(oracle.maximum(x, y)).tolist() == [0, 0, 0x7FC00000, 0x7FC00000]
    assert bits_of(oracle.minimum(x, y)).tolist() == [1 << 31, 1 << 31, 0x7FC00000, 0x7FC00000]
    assert bits_of(oracle.negative(x)).tolist() == [1 << 31, 0, 0x7F800001, 0xBF800000]
    assert bits_of(oracle.abs(y)).tolist() == [0, 0, 0x3F800000, 0x7FC00123]
    assert bits_of(oracle.fma(x[:2], 1, x[1])).tolist() == [0, 1 << 31]


def test_promotion_agrees_with_numpy_wherever_it_is_allowed():
    for a in TYPES:
        for b in TYPES:
            x, y, kinds = np.ones(1, a), np.ones(1, b), {kind_of(a), kind_of(b)}
            if {a, b} == {FLOAT16, BFLOAT16}:
                assert oracle.add(x, y).dtype == FLOAT32
            elif "i" in kinds and (kinds & {"f", "c"} or (x + y).dtype == FLOAT64):
                with pytest.raises(TypeError):
                    oracle.add(x, y)
            else:
                assert_same_bits(oracle.add(x, y), x + y)


@pytest.mark.parametrize(
    ("x", "y", "want"),
    [
        (np.float16(2**-10), 65536.0, np.float16(64)),
        (np.float16(1), 1 + 2**-11 + 2**-40, np.float16(1)),
        (np.float32(1), 2**60 + 2**36 + 1, np.float32(2**60 + 2**37)),
        (np.float32(1), 1e300, np.float32(INF)),
        (np.float32(1), np.float64(0.1), np.float64(0.1)),
        (np.float16(2), 0.1j, np.complex64(0.2j)),
        (np.uint64(1), 2**64 - 1, np.uint64(2**64 - 1)),
        (np.True_, 7, np.int64(7)),
        (np.True_, False, np.False_),
        (3, 0.5, np.float64(1.5)),
    ],
)
def test_scalars(x, y, want):
    assert_same_bits(oracle.multiply(x, y), np.array(want))


@pytest.mark.parametrize("dtype", FLOATS[:3], ids=str)
def test_narrowing_agrees_with_rationals(dtype):
    x = around(midpoints(dtype, 500, np.random.default_rng(0)), FLOAT64, 1)
    assert widen(oracle.astype(x, dtype)).tolist() == [rounded(one, dtype) for one in x.tolist()]
    whole = mixed(np.dtype(np.int64), 500)
    want = [rounded(one, dtype) for one in whole.tolist()]
    assert widen(oracle.astype(whole, dtype)).tolist() == want


def test_astype_saturates():
    x = np.array([NAN, -INF, -(2.0**63), -1.9, -0.0, 255.9, 2.0**63, INF])
    assert oracle.astype(x, "uint8").tolist() == [0, 0, 0, 0, 0, 255, 255, 255]
    low, high = -(2**63), 2**63 - 1
    assert oracle.astype(x, "int64").tolist() == [0, low, low, -1, 0, 255, high, high]
    assert oracle.astype(x, "bool").tolist() == [True] * 4 + [False] + [True] * 3


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_abs_is_the_norm(dtype):
    z = np.concatenate([specials(dtype), finite_complex_pairs(dtype, 100)[0]])
    assert_same_bits(oracle.abs(z), oracle.norm(z[:, None], axis=1))


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
@pytest.mark.parametrize("op", ["multiply", "divide"])
def test_the_recipes_are_within_four_ulp(op, dtype):
    z, w = finite_complex_pairs(dtype, 600)
    worst, count = worst_complex_error(op, z, w, getattr(oracle, op)(z, w))
    assert count > len(z) // 2
    assert worst <= 4


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(("op", "want"), AT_INFINITIES_AND_ZEROS)
def test_special_values_of_the_functions(op, want, dtype):
    x = np.array([-INF, -0.0, 0, INF, -NAN], dtype)
    assert_same_bits(getattr(oracle, op)(x), store([*want, NAN], dtype))


@pytest.mark.parametrize(
    ("op", "x", "want"),
    [
        ("exp", 1.0, math.e),
        ("exp", -745.13, 5e-324),
        ("exp", -745.14, 0.0),
        ("log", 2.0, 0.6931471805599453),
        ("log1p", -1.0, -INF),
        ("sin", 1e22, -0.8522008497671888),
        ("cos", 6381956970095103 * 2.0**797, -4.687165924254628e-19),
        ("rsqrt", 5e-324, 2.0**537),
        # 1/2 + x/4 is a midpoint whose even neighbour is the wrong one: the cubic term decides.
        ("sigmoid", 3 * 2.0**-52, 0.5 + 2.0**-53),
        ("sigmoid", -3 * 2.0**-53, 0.5 - 2.0**-54),
        ("sigmoid", -1.7e308, 0.0),
    ],
)
def test_known_values(op, x, want):
    assert_same_bits(getattr(oracle, op)(x), np.array(want))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("op", MATHS)
def test_the_functions_agree_with_a_wide_value_rounded_as_a_rational(op, dtype):
    formulas = {"sigmoid": lambda x: 1 / (1 + gmpy2.exp(-x)), "rsqrt": lambda x: 1 / gmpy2.sqrt(x)}
    formula = formulas.get(op) or getattr(gmpy2, op)
    subnormal_powers = np.linspace(0, precision(dtype), 40) + exponent_range(dtype)[0] - 1
    x = np.concatenate([mixed(dtype, 200), (subnormal_powers * math.log(2)).astype(dtype)])
    x = x[np.abs(widen(x)) < 1000]
    with gmpy2.context(precision=400):
        wide = [formula(gmpy2.mpfr(one)) for one in widen(x).tolist()]
    want = [
        rounded(Fraction(*map(int, one.as_integer_ratio())), dtype)
        if gmpy2.is_regular(one)
        else one
        for one in wide
    ]
    assert_same_bits(getattr(oracle, op)(x), store([float(one) for one in want], dtype))
