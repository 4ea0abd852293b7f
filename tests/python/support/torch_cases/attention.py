"""Attention, with each way of closing a key."""

import math
from functools import partial

import torch
import torch.nn.functional as F

from .case import TWO_TYPES, calls, layer
from .inputs import BF16, F16, F32, FLOATS

attend = F.scaled_dot_product_attention
QUERIES, KEYS = 7, 9
SMALL = (2, 2, QUERIES, 5), (2, 2, KEYS, 5), (2, 2, KEYS, 3)
# Over two blocks of a product.
MANY_KEYS = 600
LONG = (2, 1, 5, 4), (2, 1, MANY_KEYS, 4), (2, 1, MANY_KEYS, 3)


def _flags(of, *shape):
    """The first query has no open key."""
    flags = of.integers(0, 3, *shape or (2, 1, QUERIES, KEYS)) > 0
    flags[..., 0, :] = False
    return flags


def _numbers(closed, of, dtype=None):
    scores = of.finite(2, 1, QUERIES, KEYS, dtype=dtype)
    return scores.where(_flags(of), torch.finfo(scores.dtype).min if closed is None else closed)


def _both_kinds_of_closed(of):
    return _numbers(None, of).masked_fill(of.integers(0, 4, QUERIES, KEYS) == 0, -math.inf)


def _padding(of):
    return torch.arange(MANY_KEYS) >= torch.tensor([3, 290]).view(2, 1, 1, 1)


def _windows(of):
    """Each query starts at another key, and has holes after it."""
    first = torch.tensor([0, 1, 255, 256, 301])[:, None]
    keys = torch.arange(MANY_KEYS)
    return (keys >= first) & (keys < first + 290) & (of.integers(0, 9, 5, MANY_KEYS) > 0)


def _lowest_padding(of):
    return of.finite(2, 1, 5, MANY_KEYS).where(_padding(of), torch.finfo(of.dtype).min)


MASKS = {
    "flags": _flags,
    "flags of keys": lambda of: of.integers(0, 3, 2, 1, 1, KEYS) > 0,
    "flags of queries": lambda of: _flags(of, QUERIES, 1),
    "-inf": partial(_numbers, -math.inf),
    "lowest": partial(_numbers, None),
    "-10000": partial(_numbers, -10000),
    "lowest and -inf": _both_kinds_of_closed,
    "spiked mask": lambda of: of.spiked(QUERIES, KEYS),
}


def _poisoned(of):
    """NaN and infinity lie in keys and values that are closed, and in a few that are open."""
    q, k, v = (of.finite(*shape) for shape in SMALL)
    is_open = of.integers(0, 3, 2, 2, KEYS, 1) > 0
    k, v = (x.where(is_open, of.special(*x.shape)) for x in (k, v))
    v = v.where(of.integers(0, 2, 2, 2, 1, 1) > 0, of.special(*v.shape))
    leaves = [x.requires_grad_() for x in (q, k, v)]
    y = attend(*leaves, is_open.mT & _flags(of))
    return y, torch.autograd.grad(y, leaves, of.finite(*y.shape))


def _multihead(x, inner, bias, outer, padding, need_weights):
    return F.multi_head_attention_forward(
        *(x, x, x, 6, 2, inner, bias, None, None, False, 0.0, outer, None),
        key_padding_mask=padding,
        need_weights=need_weights,
    )


def cases():
    causal = partial(attend, is_causal=True)
    yield from layer("attention", attend, *SMALL, order=2)
    yield from layer("attention causal", causal, *SMALL, order=2)
    for name, mask in MASKS.items():
        dtypes = FLOATS if name in ("flags", "lowest") else TWO_TYPES
        yield from layer(f"attention {name}", attend, *SMALL, mask, dtypes=dtypes)
    for name in ("flags", "lowest"):
        yield from layer(f"attention causal and {name}", causal, *SMALL, MASKS[name], dtypes=[F32])
    wide = partial(_numbers, None, dtype=F32)
    yield from layer("attention float32 mask", attend, *SMALL, wide, dtypes=(F16, BF16))
    yield from calls("attention poisoned", _poisoned)
    shared = (2, 4, QUERIES, 5), (2, 2, KEYS, 5), (2, 1, KEYS, 3)
    for name, (function, *shapes) in {
        "learned mask": (attend, *SMALL, (2, QUERIES, KEYS)),
        "scale": (partial(attend, scale=0.3), *SMALL),
        "dropout": (partial(attend, dropout_p=0.3), *SMALL),
        "dropout flags": (partial(attend, dropout_p=0.3), *SMALL, _flags),
        "gqa": (partial(attend, enable_gqa=True), *shared),
        "gqa causal": (partial(causal, enable_gqa=True), *shared),
        "matrices": (causal, (KEYS, 5), (QUERIES, 5), (QUERIES, 3)),
        "one matrix of keys": (causal, SMALL[0], (KEYS, 5), (KEYS, 3)),
        "one matrix of keys unmasked": (attend, SMALL[0], (KEYS, 5), (KEYS, 3)),
        "broadcast": (causal, SMALL[0], (2, 1, KEYS, 5), (1, 2, KEYS, 3)),
        "deep heads": (causal, (3, 300), (4, 300), (4, 300)),
        "long": (attend, *LONG),
        "long padded": (attend, *LONG, _padding),
        "long padded lowest": (attend, *LONG, _lowest_padding),
        "long windows": (attend, *LONG, _windows),
    }.items():
        yield from layer(f"attention {name}", function, *shapes, dtypes=TWO_TYPES)
    yield from layer(
        "attention long causal", causal, *[(270, 3)] * 3, dtypes=[F32], kinds=["finite"]
    )
    for name, function in [("attention", attend), ("attention causal", causal)]:
        shapes = [(19, 2, 1)] * 3
        yield from layer(f"{name} special", function, *shapes, kinds=["tied", "special"])
    for need_weights in (False, True):
        yield from layer(
            f"multihead need_weights={need_weights}",
            partial(_multihead, need_weights=need_weights),
            *((KEYS, 3, 6), (18, 6), (18,), (6, 6), lambda of: of.integers(0, 4, 3, KEYS) == 0),
            dtypes=TWO_TYPES,
        )
