"""Autocast has one policy, and the gradient scaler works with every form of an optimiser."""

import pytest
import torch
import torch.nn.functional as F

from samebits.torch import _autocast, reproducible
from torch_values import assert_same_tensors, noise

BF16 = torch.bfloat16


@pytest.mark.parametrize("dtype", [BF16, torch.float16])
def test_the_bits_are_those_of_the_casts_written_out(dtype):
    def step(narrow, widen):
        x, w = noise(3, 8).requires_grad_(), noise(8, 8, seed=1).requires_grad_()
        hidden = F.layer_norm(widen(F.gelu(F.linear(narrow(x), narrow(w)))), (8,))
        loss = widen(narrow(hidden) @ narrow(w)).softmax(-1)[:, 0].sum()
        return loss, *torch.autograd.grad(loss, (x, w))

    with reproducible():
        want = step(lambda x: x.to(dtype), torch.Tensor.float)
        with torch.autocast("cpu", dtype):
            got = step(lambda x: x, lambda x: x)
    assert_same_tensors(got[:2], want[:2])
    assert got[2].dtype == torch.float32


def test_our_list_holds_inside_and_pytorchs_outside():
    def types():
        x = noise(1, 1, 4, 4, 4).to(BF16)
        with torch.autocast("cpu"):
            results = x.sum(), F.avg_pool3d(x, 2), x.sum(dtype=BF16), x.double() @ x.double()
            return [y.dtype for y in (*results, torch.addcmul(x, x, x.float()))]

    assert reproducible()(types)() == [torch.float32, BF16, BF16, torch.float64, torch.float32]
    assert types()[:2] == [BF16, torch.float32]


def test_it_holds_whichever_context_is_outermost_and_can_be_turned_off():
    x = noise(3, 3)
    with torch.autocast("cpu"), reproducible(), torch.inference_mode():
        assert (x @ x).dtype == BF16
        with torch.autocast("cpu", enabled=False):
            assert (x @ x).dtype == torch.float32


@pytest.mark.filterwarnings("ignore:.*CUDA")
def test_the_default_type_is_that_of_the_cpu_on_a_gpu_too():
    with reproducible():
        assert torch.autocast("cuda").fast_dtype == BF16
        assert torch.autocast("cuda", dtype=torch.float16).fast_dtype == torch.float16


def test_the_policy_names_real_operations_once_each():
    lists = _autocast.NARROWED, _autocast.WIDENED, _autocast.PROMOTED
    found = {func._opname for func in _autocast.affected_overloads()}
    assert sum(map(len, lists)) == len(found & frozenset().union(*lists))


def scaled_training(kind, **options):
    w = noise(4, 4).requires_grad_()
    optimiser = kind([w], lr=0.1, **options)
    scaler, scales = torch.amp.GradScaler("cpu", 2.0**17, growth_interval=2), []
    for _ in range(7):
        optimiser.zero_grad()
        with torch.autocast("cpu", torch.float16):
            loss = (noise(3, 4, seed=1) @ w).float().sum()
        scaler.scale(loss).backward()
        scaler.step(optimiser)
        scaler.update()
        scales.append(scaler.get_scale())
    return w.detach(), scales


@pytest.mark.parametrize("kind", [torch.optim.SGD, torch.optim.AdamW])
def test_a_scaler_skips_grows_and_unscales_as_pytorchs_does(kind):
    want, scales = scaled_training(kind)
    assert len(set(scales)) > 2 and scales != sorted(scales, reverse=True)
    with reproducible():
        plain, fused = scaled_training(kind), scaled_training(kind, fused=True)
    assert plain[1] == fused[1] == scales
    assert_same_tensors(fused[0], plain[0])
    torch.testing.assert_close(plain[0], want)


def test_it_holds_when_it_is_turned_on_without_a_context(request):
    request.addfinalizer(lambda: torch.set_autocast_enabled("cpu", False))
    x = noise(3, 3)
    with reproducible():
        want = x.bfloat16() @ x.bfloat16()
        torch.set_autocast_enabled("cpu", True)
        assert_same_tensors(x @ x, want)
