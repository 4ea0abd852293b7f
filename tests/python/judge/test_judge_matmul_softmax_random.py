"""The judge on matrix products, softmax and random numbers."""

import numpy as np
import pytest
import torch

import samebits as sb

TYPES = [torch.float32, torch.float64, torch.float16, torch.bfloat16]
each_type = pytest.mark.parametrize("dtype", TYPES, ids=str)


def noise(*shape, dtype=torch.float32, seed=0):
    return torch.from_numpy(np.random.default_rng([seed, *shape]).standard_normal(shape)).to(dtype)


def assert_fails(report, cause):
    assert not report.ok and cause in report.causes, str(report)


def one_by_one(x, y):
    working = torch.float64 if x.dtype == torch.float64 else torch.float32
    total = 0
    for column, row in zip(x.T.to(working), y.to(working), strict=True):
        total = total + column[:, None] * row
    return total.to(x.dtype)


@each_type
@pytest.mark.parametrize(("rows", "depth", "columns"), [(9, 5, 7), (8, 3000, 8), (150, 300, 120)])
@pytest.mark.parametrize("shift", [0, 3])
def test_honest_products_pass(dtype, rows, depth, columns, shift):
    x, y = noise(rows, depth, dtype=dtype) + shift, noise(depth, columns, dtype=dtype) + shift
    for got in (x @ y, one_by_one(x, y), (x.double() @ y.double()).to(dtype)):
        sb.testing.assert_valid("matmul", (x, y), got)
    bias = noise(columns, dtype=dtype)
    for got in (torch.addmm(bias, x, y), x @ y + bias):
        sb.testing.assert_valid("matmul", (x, y, bias), got)
    assert sb.judge("matmul", (x, y), sb.matmul(x, y), rules="samebits").verdict == "identical"


@pytest.mark.parametrize(
    ("left", "right"),
    [((7,), (7,)), ((7,), (2, 7, 3)), ((2, 1, 4, 7), (3, 7, 5)), ((4, 0), (0, 2))],
)
def test_products_of_vectors_and_batches(left, right):
    x, y = noise(*left), noise(*right, seed=1)
    sb.testing.assert_valid("matmul", (x, y), x @ y)
    assert not sb.judge("matmul", (x, y), x @ y + 0.01).ok


def test_tf32_is_a_fault_unless_declared():
    inputs = np.float32([[2049.25]]), np.float32([[1]])
    assert_fails(sb.judge("matmul", inputs, np.float32([[2050]])), "narrow_operands")
    sb.testing.assert_valid("matmul", inputs, np.float32([[2050]]), operands="tf32")


@pytest.mark.parametrize("size", [20, 300], ids=["in detail", "screened"])
def test_faulty_products(size):
    x, y = noise(size, 257), noise(257, size)
    narrow = x.bfloat16().float() @ y.bfloat16().float()
    assert_fails(sb.judge("matmul", (x, y), narrow), "narrow_operands")
    sb.testing.assert_valid("matmul", (x, y), narrow, operands="bfloat16")
    assert_fails(sb.judge("matmul", (x, y), x[:, :256] @ y[:256]), "tail_skipped")
    for value in (torch.nan, torch.inf, (x @ y)[-1, -2] + 0.01):
        got = x @ y
        got[-1, -2] = value
        counts = sb.judge("matmul", (x, y), got).counts
        assert counts.get("suspect", 0) + counts.get("wrong", 0) == 1


@each_type
@pytest.mark.parametrize("op", ["softmax", "log_softmax"])
@pytest.mark.parametrize(("shape", "axis"), [((50, 9), 1), ((3, 20000), 1), ((300, 5), 0)])
@pytest.mark.parametrize("scale", [0, 1, 30])
def test_honest_softmaxes_pass(dtype, op, shape, axis, scale):
    x = (noise(*shape) * scale).to(dtype)
    x[1, 1] = -torch.inf
    function = getattr(torch, op)
    for got in (function(x, axis), function(x.double(), axis).to(dtype)):
        sb.testing.assert_valid(op, x, got, axis=axis)


def test_faulty_softmaxes():
    equal = torch.zeros(200_000)
    assert_fails(sb.judge("softmax", equal, equal), "unwritten_output")
    x = noise(6, 65)
    powers = x.exp()
    assert not sb.judge("softmax", x, powers / powers[:, :64].sum(1, True)).ok
    assert not sb.judge("softmax", x, x.softmax(0), axis=1).ok
    assert_fails(sb.judge("softmax", x, x.half().float().softmax(1)), "narrow_operands")
    large = (x + 100).exp()
    report = sb.judge("softmax", x + 100, large / large.sum(1, True))
    assert (report.verdict, report.causes[0]) == ("suspect", "intermediate_overflow")


def test_random_numbers():
    key = np.uint64([7, 1])
    words, units = sb.random_bits(key, 200), sb.random_uniform(key, 200)
    assert sb.judge("random_bits", key, words, size=200).verdict == "identical"
    assert sb.judge("random_bits", key, np.roll(words, 1), size=200).verdict == "wrong"
    assert not sb.judge("random_uniform", key, np.nextafter(units, 2), size=200).ok
    normal = np.sqrt(-2 * np.log1p(-units[::2])) * np.cos(np.float32(2 * np.pi) * units[1::2])
    sb.testing.assert_valid("random_normal", key, normal, size=100)
    assert not sb.judge("random_normal", key, normal * np.float32(1.001), size=100).ok
