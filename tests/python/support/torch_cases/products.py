"""Products, and reads and writes by index."""

from functools import partial

import torch
import torch.nn.functional as F

from .case import TWO_TYPES, layer
from .inputs import F32, F64

# Longer than one block of a product.
DEPTH = 300

PRODUCTS = {
    "linear bare": (F.linear, (5, DEPTH), (7, DEPTH)),
    "linear vector": (F.linear, (DEPTH,), (7, DEPTH), (7,)),
    "linear many rows": (F.linear, (3, 101, 5), (7, 5), (7,)),
    "linear wide bias": (F.linear, (2, 5, 9), (7, 9), (2, 1, 7)),
    "matmul with a vector": (torch.matmul, (2, 5, DEPTH), (DEPTH,)),
    "matmul of a vector": (torch.matmul, (DEPTH,), (2, DEPTH, 7)),
    "mm": (torch.mm, (5, DEPTH), (DEPTH, 7)),
    "mv": (torch.mv, (5, DEPTH), (DEPTH,)),
    "bmm": (torch.bmm, (2, 5, DEPTH), (2, DEPTH, 7)),
    "matmul broadcast": (torch.matmul, (2, 1, 5, 9), (3, 9, 7)),
    "matmul shared": (torch.matmul, (3, 101, 9), (9, 7)),
    "addmm": (torch.addmm, (5, 7), (5, DEPTH), (DEPTH, 7)),
    "baddbmm": (partial(torch.baddbmm, alpha=0.3, beta=0.7), (5, 7), (2, 5, 9), (2, 9, 7)),
    "addmv": (partial(torch.addmv, alpha=0.3, beta=0.7), (5,), (5, 9), (9,)),
    "dot": (torch.dot, (DEPTH,), (DEPTH,)),
    "vecdot": (torch.linalg.vecdot, (5, DEPTH), (DEPTH,)),
    "inner": (torch.inner, (DEPTH,), (DEPTH,)),
    "tensordot": (partial(torch.tensordot, dims=([2, 0], [0, 1])), (19, 5, 17), (17, 19, 3)),
    "multi_dot": (lambda *xs: torch.linalg.multi_dot(xs), (19, 3), (3, 17), (17, 2)),
    "einsum": (partial(torch.einsum, "bji,bjk->bik"), (2, DEPTH, 5), (2, DEPTH, 7)),
    "einsum three": (partial(torch.einsum, "azy,yzc,cd->a"), (5, 19, 17), (17, 19, 3), (3, 4)),
}


def _indices(*shape):
    return lambda of: of.integers(0, 7, *shape)


INDEXING = {
    "embedding": (lambda weight, at: F.embedding(at, weight), (7, 5), _indices(3, 13)),
    "embedding by frequency": (
        lambda weight, at: F.embedding(at, weight, padding_idx=2, scale_grad_by_freq=True),
        *((7, 5), _indices(3, 13)),
    ),
    "gather": (lambda x, at: x.gather(0, at), (7, 5), _indices(19, 4)),
    "index": (lambda x, at: x[:, at], (5, 7), _indices(19)),
    "index_select": (lambda x, at: x.index_select(0, at), (7, 5), _indices(19)),
    "index_add": (lambda x, at, y: x.index_add(0, at, y, alpha=0.3), (7, 5), _indices(19), (19, 5)),
    "scatter_add": (lambda x, at, y: x.scatter_add(0, at, y), (7, 5), _indices(19, 5), (19, 5)),
    "scatter": (lambda x, at, y: x.scatter(0, at, y), (7, 5), _indices(9, 5), (9, 5)),
    "scatter_reduce": (
        lambda x, at, y: x.scatter_reduce(0, at, y, "sum", include_self=False),
        *((7, 5), _indices(9, 5), (9, 5)),
    ),
    "index_copy": (lambda x, at, y: x.index_copy(0, at, y), (7, 5), _indices(9), (9, 5)),
    "index_put": (lambda x, at, y: x.index_put((at,), y), (7, 5), _indices(9), (9, 5)),
    "index_put accumulate": (
        lambda x, at, y: x.index_put((at,), y, True),
        *((7, 5), _indices(19), (19, 5)),
    ),
}


def cases():
    yield from layer("linear", F.linear, (2, 5, DEPTH), (7, DEPTH), (7,), order=2)
    yield from layer("linear special", F.linear, (31, 2), (9, 2), (9,), kinds=["special", "tied"])
    for name, (function, *shapes) in PRODUCTS.items():
        yield from layer(name, function, *shapes, dtypes=TWO_TYPES)
    for alpha, beta in [(0.3, 0.7), (1, 0.7), (0.3, 1), (0, 0.7), (0.3, 0), (1, 0), (0, 0)]:
        name = f"addmm alpha={alpha} beta={beta}"
        addmm = partial(torch.addmm, alpha=alpha, beta=beta)
        shapes = (9, 7), (9, 3), (3, 7)
        yield from layer(name, addmm, *shapes, kinds=["finite", "special", "tied"], order=0)
        yield from layer(f"{name} deep", addmm, (7,), (5, DEPTH), (DEPTH, 7), dtypes=(F32, F64))
    for name, (function, *shapes) in INDEXING.items():
        yield from layer(name, function, *shapes, kinds=["finite", "special"])
