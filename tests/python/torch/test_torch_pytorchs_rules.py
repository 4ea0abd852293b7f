"""Inside, edge cases have PyTorch's values, and what PyTorch rejects is rejected."""

import math

import pytest
import torch
import torch.nn.functional as F
from torch import tensor

import samebits as sb
from samebits.torch import reproducible
from torch_values import assert_same_tensors, noise

NANS = torch.full((2, 2), math.nan)


def into(position, function, *operands):
    return function(*operands, out=operands[position])


def in_itself(method, x):
    return getattr(x, method)(x - 3, x)


def updated(momentum):
    running = tensor([1e8]), tensor([1.0])
    F.batch_norm(tensor([[0.0], [2**-15]]), *running, training=True, momentum=momentum)
    return running


def scaled_in_a_list():
    return torch._foreach_addcmul(*[[tensor([1.0, 2]), tensor([3.0, 4])]] * 3, tensor([2.0, 3]))


AS_PYTORCH = {
    "clamp into its limit": lambda: into(
        2, torch.clamp, tensor([5.0]), tensor([0.0]), tensor([1.0])
    ),
    "clamp by itself": lambda: in_itself("clamp_", tensor([5.0, -1])),
    "lerp into its weight": lambda: into(2, torch.lerp, *tensor([[1.0], [5], [0.75]]).clone()),
    "lerp to the end": lambda: torch.lerp(tensor([1e8]), tensor([1.0]), 1.0),
    "lerp by a tensor": lambda: torch.lerp(tensor([1e8, 1]), tensor([1, 1e8]), tensor([1.0, 0])),
    "running statistics": lambda: updated(momentum=1.0),
    "a subnormal power": lambda: tensor([10.0]) ** -40,
    "addmm without a product": lambda: torch.addmm(torch.ones(2), NANS, NANS, alpha=0),
    "addmv without a product": lambda: torch.addmv(torch.ones(2), NANS, NANS[0], alpha=0, beta=2),
    "integer pooling": lambda: F.avg_pool2d(
        tensor([[[2**24 + 1] * 2 + [-7, 0], [2**24 + 1] * 2 + [0, 0]]]), 2
    ),
    "integers into floats": lambda: torch.add(tensor([2**24 + 1]), 1, out=torch.zeros(1)),
    "booleans into floats": lambda: torch.add(tensor([True]), tensor([True]), out=torch.zeros(1)),
    "a tensor of factors": scaled_in_a_list,
}


@pytest.mark.parametrize("name", AS_PYTORCH)
def test_the_value_is_pytorchs(name):
    with reproducible():
        got = AS_PYTORCH[name]()
    assert_same_tensors(got, AS_PYTORCH[name]())


def test_a_range_of_large_integers_is_exact():
    with reproducible():
        got = torch.arange(2**53, 2**53 + 3, 1.0, dtype=torch.int64)
    assert got.tolist() == [2**53, 2**53 + 1, 2**53 + 2]


@pytest.mark.parametrize(("low", "high"), [(0, 1000), (-1001, -900), (997, 1001)])
def test_random_integers_stay_in_their_range_when_rounded(low, high):
    with reproducible():
        drawn = torch.randint(low, high, (5000,), dtype=torch.bfloat16).double()
    held = torch.arange(low, high).bfloat16().double()
    held = held[(held >= low) & (held < high)]
    assert (drawn.min(), drawn.max()) == (held.min(), held.max())


THREE = tensor([1.0, 2, 3])
# Each writes to the first element of a longer tensor, or must not write at all.
REJECTED = {
    "pow_ past the view": lambda x: x.pow_(THREE),
    "clamp_ past the view": lambda x: x.clamp_(THREE, THREE),
    "clamp_min_ past the view": lambda x: x.clamp_min_(THREE),
    "lerp_ past the view": lambda x: x.lerp_(THREE, THREE),
    "addcmul_ past the view": lambda x: x.addcmul_(THREE, THREE),
    "addmv_ past the view": lambda x: x.addmv_(torch.ones(3, 3), THREE),
    "an operand as a growing out": lambda x: torch.add(x, THREE, out=x),
    "an expanded target": lambda x: x.expand(3).lerp_(THREE, 0.25),
    "floats into integers": lambda x: x.view(torch.int32).mul_(tensor([0.5])),
    "a quotient into integers": lambda x: x.view(torch.int32).div_(2),
    "limits into integers": lambda x: x.view(torch.int32).clamp_(0.5, 1.5),
    "a product into integers": lambda x: torch.matmul(x, x[:, None], out=x.view(torch.int32)),
    "lists of two lengths": lambda x: torch._foreach_add_([x], [x, x]),
    "an integer mask": lambda x: F.scaled_dot_product_attention(
        *[torch.ones(1, 2, 2)] * 3, torch.ones(2, 2, dtype=torch.int64)
    ),
    "a mask that is too large": lambda x: F.scaled_dot_product_attention(
        *[torch.ones(1, 2, 2)] * 3, torch.ones(3, 2, 2, dtype=torch.bool)
    ),
    "a small target": lambda x: F.cross_entropy(
        torch.ones(2, 3, 4, 4), torch.zeros(2, 2, 2, dtype=torch.int64)
    ),
    "a floating target": lambda x: F.nll_loss(torch.ones(2, 3, 1, 1), torch.full((2, 1, 1), 0.5)),
    "too many class weights": lambda x: F.nll_loss(
        torch.ones(1, 2, 1, 1), tensor([[[0]]]), weight=THREE
    ),
    "too much smoothing": lambda x: F.cross_entropy(THREE, tensor(0), label_smoothing=2),
    "a permutation past the type": lambda x: torch.randperm(300, dtype=torch.uint8),
    "an endless uniform range": lambda x: x.uniform_(-3e38, 3e38),
    "integers past the type": lambda x: torch.randint(256, 300, (2,), dtype=torch.uint8),
}


@pytest.mark.parametrize("name", REJECTED)
def test_what_pytorch_rejects_is_rejected_and_writes_nothing(name):
    with pytest.raises(RuntimeError):
        REJECTED[name](torch.ones(1))
    whole = tensor([2.0, 7, 7, 7])
    view = whole[:1]
    with reproducible(), pytest.raises(RuntimeError) as raised:
        REJECTED[name](view)
    assert raised.type is RuntimeError
    assert whole.tolist() == [2, 7, 7, 7] and view.shape == (1,)


@pytest.mark.parametrize("context", [reproducible, sb.torch.audit])
@pytest.mark.parametrize("grad_mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize(
    "write",
    [
        lambda w: torch._foreach_mul_([w], 10),
        lambda w: torch._foreach_zero_([w]),
        lambda w: torch._foreach_copy_([w], [w + 1]),
        lambda w: w.square_(),
        lambda w: F.dropout(w, inplace=True),
        lambda w: torch.matmul(w + 1, w + 1, out=w),
    ],
    ids=["foreach_mul", "foreach_zero", "foreach_copy", "square", "dropout", "matmul"],
)
def test_every_write_spoils_a_saved_tensor(context, grad_mode, write):
    w = torch.ones(2, 2, requires_grad=True)
    with context():
        y = (w * w).sum()
        with grad_mode():
            write(w)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            y.backward()


def test_pytorchs_own_switch_for_determinism_may_be_on(request):
    request.addfinalizer(lambda: torch.use_deterministic_algorithms(False))
    torch.use_deterministic_algorithms(True)
    x = torch.zeros(2, 2).T
    with reproducible():
        x[tensor([0, 0]), tensor([1, 1])] = tensor([5.0, 7])
    assert x.tolist() == [[0, 7], [0, 0]]


def test_an_input_that_overlaps_the_target_is_read_first():
    x = noise(100_000)
    with reproducible():
        want = x[1:].addcmul(x[:-1], x[:-1])
        assert_same_tensors(x[1:].addcmul_(x[:-1], x[:-1]), want)
