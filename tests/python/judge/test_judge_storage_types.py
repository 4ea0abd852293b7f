"""The judge of casts to and from the float8 and float4 types, and their differences."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest
import torch

import samebits as sb
from oracle.storage_types import decode, ladder
from storage import from_torch
from storage_inputs import (
    E2M1,
    E4M3,
    E4M3UZ,
    E5M2,
    E8M0,
    each_float8,
    each_type,
    every_code,
    hard_inputs,
)

X = np.random.default_rng(0).normal(size=400).astype(np.float32)


def judged(x, got, **arguments):
    return sb.judge("astype", x, got, dtype=got.dtype, **arguments)


def codes_of(x):
    return x.view(np.uint8)


@each_type
@pytest.mark.parametrize("source", ["float32", "float64", "float16", "int32", "int64"])
def test_ml_dtypes_passes(source, dtype):
    x = hard_inputs(np.dtype(source), dtype)
    with np.errstate(all="ignore"):
        report = judged(x, x.astype(dtype))
    assert report.ok, str(report)


@each_float8
@pytest.mark.parametrize("source", ["float32", "float64", "float16", "int64"])
def test_pytorch_passes(source, dtype):
    x = hard_inputs(np.dtype(source), dtype)
    report = judged(x, from_torch(torch.from_numpy(x).to(getattr(torch, dtype.name))))
    assert report.ok, str(report)


@each_type
def test_widening_is_exact(dtype):
    codes = every_code(dtype)
    wide = codes.astype(np.float32)
    assert judged(codes, wide).verdict == "identical"
    wide[3] = np.nextafter(wide[3], np.float32(math.inf))
    report = judged(codes, wide)
    assert (report.verdict, report.findings[0].position) == ("wrong", (3,))


@each_type
def test_either_neighbour_of_any_result_is_wrong(dtype):
    x = hard_inputs(np.dtype(np.float32), dtype)
    x = x[(x > 4 * float(ladder(dtype.name)[1])) & (x < float(ladder(dtype.name)[-3]))]
    for other in (codes_of(sb.astype(x, dtype)) + 1, codes_of(sb.astype(x, dtype)) - 1):
        assert judged(x, other.view(dtype)).counts["wrong"] == len(x) > 0


@pytest.mark.parametrize(
    ("x", "dtype", "value", "verdict"),
    [
        (500, E4M3, 448, "valid"),
        (-math.inf, E5M2, -57344, "valid"),
        (500, E4M3, -448, "wrong"),
        (500, E4M3, 416, "wrong"),
        (460, E4M3, math.nan, "wrong"),
        (1e6, E5M2, math.nan, "wrong"),
        (math.nan, E4M3, 448, "wrong"),
        (math.nan, E2M1, 6, "valid"),
        (-1e-9, E4M3, 0, "valid"),
        (0, E8M0, 2**-127, "valid"),
        (0, E8M0, 1, "wrong"),
        (1.1, E8M0, 2, "wrong"),
        (1.0625 + 2**-40, E4M3, 1, "rounding"),
        (1.0625 + 2**-20, E4M3, 1, "wrong"),
    ],
    ids=str,
)
def test_conventions(x, dtype, value, verdict):
    x, got = np.float64([x]), np.float32([value]).astype(dtype)
    assert judged(x, got).verdict == verdict
    assert judged(x, got, rules="samebits").verdict == "wrong"


def test_onnx_may_round_a_scale_up_or_down():
    x = np.float32([1.1, 1.9, 4])
    assert judged(x, np.float32([2, 1, 4]).astype(E8M0), rules="onnx").verdict == "valid"
    assert judged(x, np.float32([4, 0.5, 8]).astype(E8M0), rules="onnx").counts["wrong"] == 3


def test_declared_operands_allow_a_narrow_type_in_between():
    got = X.astype(ml_dtypes.bfloat16).astype(E4M3)
    assert judged(X, got).verdict == "wrong"
    assert judged(X, got, operands="bfloat16").verdict == "rounding"


def test_truncation_is_named():
    cut = (X.astype(np.float16).view(np.uint16) >> 8).astype(np.uint8).view(E5M2)
    report = judged(X.astype(np.float16), cut)
    assert report.causes[0] == "rounding_mode"
    assert "toward zero" in str(report)


def test_flushed_subnormals_are_named():
    got = (X / 16).astype(E4M3)
    codes_of(got)[codes_of(got) & 0x78 == 0] &= 0x80
    assert judged(X / 16, got).causes[0] == "flush_to_zero"


@pytest.mark.parametrize("other", [E5M2, E4M3UZ], ids=str)
def test_the_wrong_float8_type_is_named(other):
    assert f"stored as {other}" in str(judged(X, X.astype(other).view(E4M3)))
    codes = X.astype(E4M3)
    assert f"read as {other}" in str(judged(codes, codes.view(other).astype(np.float32)))


@each_type
def test_diff_counts_steps_of_the_type(dtype):
    values = decode(every_code(dtype))
    line = np.unique(values[np.isfinite(values)])
    for steps in (1, 3, len(line) - 1):
        low, high = line[:-steps], line[steps:]
        for other in (dtype, np.float64):
            found = sb.diff(high.astype(other), low.astype(dtype))
            assert (found.differing, found.max_ulp) == (len(low), steps)
            assert found.max_abs == (high - low).max()
    for low, high in itertools.pairwise(line):
        assert sb.diff(np.array(low, dtype), np.array(high, dtype)).max_ulp == 1


def test_diff_compares_values():
    assert sb.diff(np.uint8([0x7F, 0x80]).view(E4M3), np.uint8([0xFF, 0]).view(E4M3)).ok
    assert sb.diff(np.float32([1, 2]).astype(E4M3), np.float32([1, 2]).astype(E4M3UZ)).ok
    assert sb.diff(np.uint8([0x80]).view(E4M3UZ), np.zeros(1, E4M3UZ)).nans == 1
    # The spacing goes on past 448: 480, 512, and then steps of 64.
    assert sb.diff(np.array(448, E4M3), np.float32(640)).max_ulp == 4
    line = np.float32([1, 2, 3, 4]).astype(E4M3)
    found = sb.diff(line, line[::-1])
    assert found.patterns == ["permutation"]
    assert found.findings[0].detail == "1 against 4, 3 apart"
