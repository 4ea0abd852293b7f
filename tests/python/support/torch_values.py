"""Inputs and comparisons that the tests of the PyTorch mode share."""

import numpy as np
import torch

import samebits as sb

CANCELLING = torch.tensor([1e8, 1, -1e8])


def is_inside():
    """PyTorch's own sum loses the 1."""
    return CANCELLING.sum().item() == 1


def noise(*shape, dtype=torch.float32, seed=0):
    return torch.from_numpy(np.random.default_rng((seed, *shape)).standard_normal(shape)).to(dtype)


def assert_same_tensors(got, want):
    got, want = ([x] if isinstance(x, torch.Tensor) else list(x) for x in (got, want))
    torch.testing.assert_close(got, want, rtol=0, atol=0, equal_nan=True)
    assert list(map(sb.digest, got)) == list(map(sb.digest, want))
