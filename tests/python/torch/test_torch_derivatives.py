"""Derivatives of every order and kind, for the operations that we differentiate ourselves."""

import pytest
import torch
import torch.autograd.forward_ad as forward_ad
import torch.nn.functional as F
from torch.func import grad, jacfwd, jacrev, vmap
from torch.fx.experimental.proxy_tensor import make_fx

import samebits as sb
from samebits.torch import reproducible
from torch_values import assert_same_tensors, noise

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")

MASK = torch.tensor([[False, True, True], [True, False, True]])
# Each function, and the shapes of its operands.
FUNCTIONS = {
    "rms_norm": (lambda x, weight: F.rms_norm(x, (3,), weight, 0.1), [(2, 3), (3,)]),
    "rms_norm without a weight": (lambda x: F.rms_norm(x, (2, 2)), [(2, 2, 2)]),
    "vecdot": (torch.linalg.vecdot, [(2, 3), (3,)]),
    "attention": (
        lambda q, k, v: F.scaled_dot_product_attention(q, k, v, MASK),
        [(2, 2, 2), (1, 3, 2), (3, 1)],
    ),
}
each_function = pytest.mark.parametrize("name", FUNCTIONS)


def operands_of(name, dtype=torch.float64, batch=()):
    shapes = FUNCTIONS[name][1]
    return [noise(*batch, *shape, dtype=dtype, seed=i) for i, shape in enumerate(shapes)]


def loss_of(name):
    return lambda *operands: FUNCTIONS[name][0](*operands).sin().sum()


def test_the_hessian_of_rms_norm():
    with reproducible():
        got = torch.autograd.functional.hessian(
            lambda x: F.rms_norm(x, (2,))[0], torch.tensor([1.0, 2])
        )
    want = torch.tensor([[-0.3036, -0.1012], [-0.1012, 0.1771]])
    torch.testing.assert_close(got, want, rtol=0, atol=1e-4)


@each_function
def test_derivatives_agree_with_finite_differences(name):
    function, operands = FUNCTIONS[name][0], [x.requires_grad_() for x in operands_of(name)]
    options = {"fast_mode": True, "check_batched_grad": True}
    with reproducible():
        assert torch.autograd.gradcheck(function, operands, check_forward_ad=True, **options)
        assert torch.autograd.gradgradcheck(function, operands, check_fwd_over_rev=True, **options)


@each_function
@pytest.mark.parametrize("outer", [jacfwd, jacrev])
@pytest.mark.parametrize("inner", [jacfwd, jacrev])
def test_second_derivatives_by_torch_func_are_pytorchs(name, outer, inner):
    operands = operands_of(name)
    every = tuple(range(len(operands)))
    with reproducible():
        got = outer(inner(loss_of(name), every), every)(*operands)
    torch.testing.assert_close(got, torch.autograd.functional.hessian(loss_of(name), (*operands,)))


@each_function
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_every_way_to_a_gradient_gives_the_same_bits(name, dtype):
    batches = operands_of(name, dtype, batch=(3,))
    operands = [x[1].clone().requires_grad_() for x in batches]
    loss, every = loss_of(name), tuple(range(len(operands)))
    with reproducible():
        want = torch.autograd.grad(loss(*operands), operands)
        assert_same_tensors(torch.autograd.grad(loss(*operands), operands, create_graph=True), want)
        assert_same_tensors(grad(loss, every)(*operands), want)
        assert_same_tensors([x[1] for x in vmap(grad(loss, every))(*batches)], want)


def test_dropout_draws_the_same_mask_under_a_transform():
    x = noise(50).requires_grad_()
    with reproducible():
        torch.manual_seed(0)
        (want,) = torch.autograd.grad(F.dropout(x).sum(), x)
        torch.manual_seed(0)
        assert_same_tensors(grad(lambda x: F.dropout(x).sum())(x), want)


def trace_with_fx(function, operands, fake=False):
    mode = "fake" if fake else "real"
    return make_fx(function, tracing_mode=mode, _allow_non_fake_inputs=True)(*operands)


def trace_with_torchscript(function, operands, fake=False):
    return torch.jit.trace(function, operands)


# The newest releases have no TorchScript.
each_tracer = pytest.mark.parametrize(
    "trace", [trace_with_fx, *[trace_with_torchscript] * hasattr(torch.jit, "trace")]
)


def exp_plus_x(x):
    return sb.exp(x) + x


def test_our_own_functions_refuse_to_drop_a_tangent():
    with forward_ad.dual_level():
        x = noise(3)
        dual = forward_ad.make_dual(x.clone(), x)
        for call in (lambda: exp_plus_x(dual), lambda: sb.add(x, 1, out=dual)):
            with pytest.raises(TypeError, match="tangent"):
                call()
        assert sb.digest(dual) == sb.digest(x)


@each_tracer
def test_our_own_functions_refuse_to_become_a_constant(trace):
    with pytest.raises(TypeError, match="tracing"):
        trace(exp_plus_x, (noise(3),))


@each_tracer
def test_a_digest_only_looks(trace):
    x, seen = noise(3), []

    def look(x):
        seen.append(sb.digest(x))
        return x + 1

    trace(look, (x,))
    assert set(seen) == {sb.digest(x)}


@each_function
@each_tracer
def test_a_trace_made_inside_follows_its_inputs(name, trace):
    function, batches = FUNCTIONS[name][0], operands_of(name, batch=(2,))
    first, second = zip(*batches, strict=True)
    with reproducible():
        traced = trace(function, first, fake=True)
        assert_same_tensors(traced(*second), function(*second))
    torch.testing.assert_close(traced(*second), function(*second))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: F.rms_norm(x, (4,)),
        lambda x: F.scaled_dot_product_attention(x, noise(2, 3, 4), noise(2, 3, 5), None, 0, True),
        lambda x: torch.linalg.vecdot(x, x),
    ],
    ids=["rms_norm", "attention", "vecdot"],
)
def test_functionalize_changes_no_bit(function):
    def after_a_write(x):
        x = x.clone()
        x[0].mul_(2)
        return function(x).square().sum()

    x = noise(2, 3, 4).requires_grad_()
    with reproducible():
        got, want = torch.func.functionalize(after_a_write)(x), after_a_write(x)
        assert_same_tensors(got, want)
        assert_same_tensors(torch.autograd.grad(got, x), torch.autograd.grad(want, x))


def test_a_tangent_may_have_another_layout_than_its_primal():
    tangent = noise(2, 3).T
    with reproducible():
        _, got = torch.func.jvp(lambda x: x * 2, (noise(3, 2),), (tangent,))
    assert torch.equal(got, tangent * 2)
