"""`samebits check` on faults that only a case large in two directions shows."""

import math
import re

import pytest

from checking import run_script, write_backend

MATMUL = """
    def matmul(x, y):
        if x.dtype != np.float32:
            raise NotImplementedError
        c = np.asarray(x @ y)
        m, k, n = x.shape[-2] if x.ndim > 1 else 1, x.shape[-1], y.shape[-1] if y.ndim > 1 else 1
        {fault}
        return c
"""


def the_finding(check, op):
    (finding,) = check.report(f"backend.py --ops {op}", 1)["findings"]
    assert "the fault is still there" in run_script(finding).stderr
    assert check.report(f"backend.py --replay {finding['bundle']}", 1)["findings"]
    return finding


def shapes(finding):
    found = re.findall(r"\[([\d,]+)\]", finding["example"])
    return [tuple(map(int, shape.split(","))) for shape in found]


def test_an_honest_product_passes(check):
    write_backend(MATMUL.format(fault=""))
    check.report("backend.py --ops matmul", 0)


@pytest.mark.parametrize(
    ("fault", "least"),
    [
        ("if c.ndim == 2: c[448:480, 384:416] += 777", (449, 1, 385)),
        ("if c.ndim == 2 and m > 512 and n > 256: c[512:, 256:] += 777", (513, 1, 257)),
        ("if c.ndim == 2 and k > 8192: c[64:66] += 7777", (65, 8193, 1)),
    ],
    ids=["one tile", "the ragged corner", "long k with many rows"],
)
def test_a_wrong_part_of_a_large_product_is_found_and_shrunk(check, fault, least):
    write_backend(MATMUL.format(fault=fault))
    (m, k), (_, n) = shapes(the_finding(check, "matmul"))
    # The judge may name another cause for a smaller case, and shrinking stops there.
    assert math.prod(least) <= m * k * n <= 2 * math.prod(least)


def test_a_fault_of_one_shape_alone_keeps_that_shape(check):
    fault = "if m == k == n == 512: c[64:96, 128:160] -= x[64:96, :4] @ y[:4, 128:160]"
    write_backend(MATMUL.format(fault=fault))
    assert shapes(the_finding(check, "matmul")) == [(512, 512)]


def test_a_batch_past_the_grid_limit_is_found(check):
    write_backend(MATMUL.format(fault="if c.ndim == 3: c[65535:] += 1"))
    assert shapes(the_finding(check, "matmul"))[0][0] == 65536


@pytest.mark.parametrize(
    ("op", "honest"),
    [
        ("sum", "x.sum(axis, np.float64).astype(x.dtype)"),
        ("argmax", "x.argmax(axis)"),
        ("softmax", "normalised(x, axis)"),
    ],
)
def test_a_fault_of_many_long_rows_is_found(check, op, honest):
    write_backend(f"""
        def normalised(x, axis):
            powers = np.exp(x.astype("f8") - x.max(axis, keepdims=True))
            return (powers / powers.sum(axis, keepdims=True)).astype(x.dtype)

        def {op}(x, axis=None):
            if x.dtype != np.float16:
                raise NotImplementedError
            y = np.array({honest})
            if x.ndim == 2 and axis == 1 and x.shape[1] > 2048:
                y[128:] = -7
            return y
    """)
    ((rows, length),) = shapes(the_finding(check, op))
    assert 128 < rows < 140
    assert 2048 < length < 4099
