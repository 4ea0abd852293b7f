"""Casts inside PyTorch's copies, and products whose order it picks, are ours too."""

import functools
import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import oracle
from samebits.torch import reproducible
from storage import from_torch
from torch_values import assert_same_tensors, noise

each_grad_mode = pytest.mark.parametrize("grad_mode", [torch.enable_grad, torch.inference_mode])

# Each converts a vector to the type of an example.
CASTS = {
    "to": lambda x, like: x.to(like.dtype),
    "to a device": lambda x, like: x.to("cpu", like.dtype),
    "to a tensor's type": lambda x, like: x.to(like),
    "type_as": lambda x, like: x.type_as(like),
    "as_tensor": lambda x, like: torch.as_tensor(x, dtype=like.dtype),
    "copy": lambda x, like: like.new_zeros(x.shape).copy_(x),
    "slice_scatter": lambda x, like: like.new_zeros(x.shape).slice_scatter(x),
    "select_scatter": lambda x, like: like.new_zeros(1, len(x)).select_scatter(x, 0, 0)[0],
    "diagonal_scatter": lambda x, like: like.new_zeros(32, 32).diagonal_scatter(x).diagonal(),
    "fill": lambda x, like: torch.stack([like.clone().fill_(each) for each in x]),
}


@each_grad_mode
@pytest.mark.parametrize("name", CASTS)
def test_a_cast_to_integers_saturates(grad_mode, name):
    with reproducible(), grad_mode():
        got = CASTS[name](torch.tensor([3e9, math.nan] * 16), torch.tensor(0, dtype=torch.int32))
    assert got.tolist() == [2**31 - 1, 0] * 16


@each_grad_mode
@pytest.mark.parametrize(
    "join", [torch.block_diag, lambda *x: torch.cat(x), lambda *x: torch.vstack(x)]
)
def test_a_promotion_gives_our_nan(grad_mode, join):
    payload = torch.tensor([[0x7D01]], dtype=torch.int16).view(torch.float16)
    with reproducible(), grad_mode():
        assert join(payload, torch.ones(1, 1))[0, 0].view(torch.int32) == 0x7FC00000


FIRST = torch.zeros(1, 32, dtype=torch.int64)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize(
    "select",
    [
        lambda x: x.gather(0, FIRST),
        lambda x: x.take_along_dim(FIRST, 0),
        lambda x: x.max(0).values,
        lambda x: x.sort(0).values,
        lambda x: x.scatter(0, FIRST + 1, x),
        lambda x: F.max_pool2d(x[None], 2),
    ],
    ids=["gather", "take_along_dim", "max", "sort", "scatter", "max_pool2d"],
)
def test_a_selected_nan_keeps_its_bits(dtype, select):
    signalling = torch.tensor(math.inf, dtype=dtype).view(torch.int16).item() + 3
    with reproducible():
        got = select(torch.full((2, 32), signalling, dtype=torch.int16).view(dtype))
    assert got.view(torch.int16).unique().tolist() == [signalling]


def chain(*factors):
    return functools.reduce(oracle.matmul, map(from_torch, factors))


CHAINS = {
    "einsum": functools.partial(torch.einsum, "bi,ij,jk->bk"),
    "multi_dot": lambda *factors: torch.linalg.multi_dot(factors),
    "multi_dot into out": lambda *factors: torch.linalg.multi_dot(factors, out=torch.zeros(0)),
    "chain_matmul": torch.ops.aten.chain_matmul.default,
}


@each_grad_mode
@pytest.mark.parametrize("name", CHAINS)
@pytest.mark.parametrize("batch", [1, 40])
def test_a_chain_is_multiplied_from_the_left(grad_mode, name, batch):
    # With many rows, it would be cheaper to start from the right.
    assert torch.backends.opt_einsum.is_available()
    factors = noise(batch, 9), noise(9, 20), noise(20, 2)
    with reproducible(), grad_mode():
        got = CHAINS[name](factors) if name == "chain_matmul" else CHAINS[name](*factors)
    oracle.assert_same_bits(from_torch(got), chain(*factors))


def transposed_in_memory(x):
    return x.permute(*reversed(range(x.dim()))).contiguous().permute(*reversed(range(x.dim())))


@pytest.mark.parametrize("layout", [torch.clone, transposed_in_memory])
@pytest.mark.parametrize("batch", [(), (1,), (3,)], ids=str)
@pytest.mark.parametrize(
    "contract",
    [
        torch.tensordot,
        lambda x, y: torch.inner(x.flatten(-2), torch.stack([y.flatten()] * 2, 1)[:, 0]),
        functools.partial(torch.einsum, "...ij,ij"),
    ],
    ids=["tensordot", "inner", "einsum"],
)
def test_a_contraction_is_one_product_in_c_order(contract, batch, layout):
    x, y = noise(*batch, 20, 30), noise(20, 30, seed=1)
    with reproducible():
        got = contract(layout(x), layout(y))
    oracle.assert_same_bits(from_torch(got), np.asarray(chain(x.flatten(-2), y.flatten())))


@pytest.mark.parametrize(
    ("function", "dtype", "others"),
    [
        (torch.dot, torch.float32, [(300,)]),
        (torch.vdot, torch.complex64, [(300,)]),
        (torch.linalg.vecdot, torch.float32, [(2, 300)]),
        (torch.inner, torch.float32, [(300,)]),
        (F.linear, torch.bfloat16, [(40, 300), (40,)]),
        (lambda x, y, bias: torch.addmv(bias, y, x), torch.float16, [(40, 300), (40,)]),
    ],
    ids=["dot", "vdot", "vecdot", "inner", "linear", "addmv"],
)
def test_a_product_under_vmap_has_the_bits_of_a_loop(function, dtype, others):
    batch = noise(4, 300, dtype=dtype)
    others = [noise(*shape, dtype=dtype, seed=1) for shape in others]
    with reproducible():
        got = torch.vmap(lambda x: function(x, *others))(batch)
        assert_same_tensors(got, torch.stack([function(x, *others) for x in batch]))
