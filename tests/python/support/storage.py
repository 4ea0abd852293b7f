"""The same values, stored in the ways that callers store them."""

import numpy as np
import torch

# The parts of a line of 600 elements that an operation reads and writes.
OVERLAPS = [
    (np.s_[:300], np.s_[:300]),
    (np.s_[:300], np.s_[1:301]),
    (np.s_[1:301], np.s_[:300]),
    (np.s_[:300], np.s_[299::-1]),
    (np.s_[:300], np.s_[::2]),
    (np.s_[::2], np.s_[1::2]),
    (np.s_[:100], np.s_[:299:-3]),
]


def to_torch(x):
    """By way of integers, since neither library converts the other's bfloat16."""
    return torch.from_numpy(x.view(f"i{x.itemsize}")).view(getattr(torch, x.dtype.name))


def from_torch(tensor):
    assert isinstance(tensor, torch.Tensor)
    integers = tensor.view(getattr(torch, f"int{8 * tensor.element_size()}"))
    return integers.numpy().view(str(tensor.dtype).removeprefix("torch."))


def unaligned(x):
    moved = np.empty(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    moved[...] = x
    assert not moved.flags.aligned
    return moved


def packed_field(x):
    """A view whose strides are not a multiple of the element size."""
    records = np.zeros(x.shape, [("value", x.dtype), ("tag", np.uint8)])
    records["value"] = x
    return records["value"]


def big_endian(x):
    return x.byteswap().view(x.dtype.newbyteorder(">"))


def read_only(x):
    return np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape)
