"""What the judge's tests share."""

import numpy as np
import torch

import samebits as sb
from inputs import BFLOAT16

NAN, INF = np.nan, np.inf


def f32(values):
    return np.array(values, np.float32)


def normal(shape, dtype=np.float32, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal(shape)
    return (x + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else x).astype(dtype)


def left_to_right(x):
    """Along the last axis, with every partial sum rounded to the array's type."""
    return np.cumsum(x, axis=-1, dtype=x.dtype)[..., -1]


def truncated(x, bits):
    """float32 values without their last `bits` bits."""
    return (x.view(np.uint32) >> bits << bits).view(np.float32)


def printed(folder, x, form=None):
    """The array after a trip through text, with each number written as `form % number` if given."""
    file = folder / f"printed{len(list(folder.iterdir()))}.txt"
    formatter = {"float_kind": form.__mod__} if form else None
    file.write_text(np.array2string(x, formatter=formatter, threshold=x.size))
    return sb.load(file, dtype=x.dtype)


def passes_assert_close(actual, expected):
    def tensor(x):
        x = np.array(x)
        return torch.tensor(f32(x)).bfloat16() if x.dtype == BFLOAT16 else torch.tensor(x)

    try:
        torch.testing.assert_close(tensor(actual), tensor(expected))
    except AssertionError:
        return False
    return True


def assert_passes(report, *verdicts):
    assert report.ok, str(report)
    assert report.causes == [], str(report)
    assert not verdicts or report.verdict in verdicts, str(report)


def assert_fails(report, verdict=None, cause=None):
    assert not report.ok, str(report)
    assert report.verdict in ([verdict] if verdict else ["suspect", "wrong"]), str(report)
    assert cause is None or report.causes[:1] == [cause], str(report)
