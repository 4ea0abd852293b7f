"""A call whose outline is known runs in C++, and gives what it gave the first time."""

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

import samebits as sb
from samebits.torch import _mode, reproducible
from samebits.torch.lowering import cache, rules
from torch_values import assert_same_tensors, noise

FLOATS = [torch.float32, torch.float64, torch.float16, torch.bfloat16]


@pytest.fixture
def routed(monkeypatch):
    """The calls that take the long path."""
    calls, route = [], _mode.route
    monkeypatch.setattr(rules, "programs", cache.ProgramCache())
    monkeypatch.setattr(_mode, "route", lambda *args: calls.append(args[2]) or route(*args))
    return calls


WITH_A_NUMBER = {
    "add": (lambda x, n: x + n, lambda x, n: sb.add(x, n)),
    "rsub": (lambda x, n: n - x, lambda x, n: sb.subtract(n, x)),
    "mul_": (lambda x, n: x.clone().mul_(n), lambda x, n: sb.multiply(x, n)),
    "div": (lambda x, n: x / n, lambda x, n: sb.divide(x, n)),
    "sub": (lambda x, n: x.sub(x.flip(0), alpha=n), lambda x, n: sb.fma(x.flip(0), -n, x)),
    "clamp": (lambda x, n: x.clamp(-n, n), lambda x, n: sb.minimum(sb.maximum(x, -n), n)),
    "addcmul": (
        lambda x, n: x.addcmul(x, x, value=n),
        lambda x, n: sb.fma(sb.multiply(x, x), n, x),
    ),
}


@pytest.mark.parametrize("name", WITH_A_NUMBER)
@pytest.mark.parametrize("kind", [float, int])
def test_a_new_number_needs_no_new_program(name, kind, routed, fast_device):
    ours, due = WITH_A_NUMBER[name]
    x, numbers = noise(33), [kind(n) for n in (2.3, -7.1, 2**24 + 1, 5.9)]
    with reproducible(device=fast_device):
        got = [ours(x, n) for n in numbers]
    assert_same_tensors(got, [due(x, n) for n in numbers])
    assert len(routed) == len(rules.programs._programs) == 1


def test_lerp_chooses_its_formula_for_each_weight():
    a, b = noise(99), noise(99, seed=1)
    with reproducible():
        for weight in (0.3, 0.8, 0.5):
            assert_same_tensors(a.lerp(b, weight), a.lerp(b, torch.tensor(weight)))


def test_two_numbers_need_no_tensor():
    with reproducible():
        assert [torch.div(n, 4).item() for n in (3, 5)] == [0.75, 1.25]


def test_what_no_outline_shows_is_still_heeded(routed):
    x = noise(4)
    with reproducible():
        assert_same_tensors((x * 2, x * 2), (sb.multiply(x, 2),) * 2)
        assert_same_tensors(torch._neg_view(x).double(), -x.double())
        assert (x.int() / 3).dtype == torch.float32
        torch.set_default_dtype(torch.float64)
        try:
            assert (x.int() / 3).dtype == torch.float64
        finally:
            torch.set_default_dtype(torch.float32)


def test_a_known_result_can_be_resized_and_a_known_write_is_counted():
    with reproducible():
        for _ in range(2):
            y = noise(4) * 2
            assert y.mul_(3) is y and y._version == 1 and y.resize_(99).shape == (99,)


def test_another_mode_still_sees_the_steps_of_linear():
    x, weight = noise(2, 3), noise(4, 3)
    with reproducible():
        want = F.linear(x, weight)
        with FlopCounterMode(display=False) as counter:
            assert_same_tensors(F.linear(x, weight), want)
    assert counter.get_total_flops() == 48


def misaligned(x):
    data = bytearray(1) + x.contiguous().view(torch.uint8).numpy().tobytes()
    return torch.frombuffer(data, dtype=x.dtype, offset=1).view(x.shape)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("rows", [1, 3, 9, 200])
def test_products_read_misaligned_weights(dtype, rows, fast_device):
    x, weight, bias = (noise(*shape, dtype=dtype) for shape in ((rows, 300), (53, 300), (53,)))
    want = sb.matmul(x, weight.T, bias=bias, device="cpu:reference")
    x_off, off, bias_off, transposed = map(misaligned, (x, weight, bias, weight.T))
    with reproducible(device=fast_device):
        for _ in range(2):
            assert_same_tensors(F.linear(x, off, bias_off), want)
            assert_same_tensors(torch.addmm(bias, x_off, transposed), want)
            assert_same_tensors(off.mv(x_off[0]), weight.mv(x[0]))
            assert_same_tensors(off.T * 2, weight.T * 2)


def test_a_misaligned_tensor_can_be_written():
    x = misaligned(noise(5))
    with reproducible():
        x.mul_(3).mul_(3)
    assert_same_tensors(x, sb.multiply(sb.multiply(noise(5), 3), 3))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_fused_gates_have_the_bits_of_their_steps(kind, dtype):
    net, x = kind(3, 20, dtype=dtype), noise(4, 2, 3, dtype=dtype)
    with reproducible():
        want = net(x)[0].detach()
        with torch.no_grad():
            assert_same_tensors(net(x)[0], want)


@pytest.mark.parametrize("p", [0, 0.3])
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("is_one_tensor", [False, True])
def test_fused_attention_has_the_bits_of_its_steps(p, causal, is_one_tensor):
    def derivatives(mask):
        torch.manual_seed(0)
        operands = [noise(2, n, 7, 5, seed=i).requires_grad_() for i, n in enumerate((4, 2, 2))]
        qkv = (operands := operands[:1]) * 3 if is_one_tensor else operands
        y = F.scaled_dot_product_attention(*qkv, mask, p, causal, enable_gqa=not is_one_tensor)
        first = torch.autograd.grad(y.sin().sum(), operands, retain_graph=True)
        again = torch.autograd.grad(y.sin().sum(), operands, create_graph=True)
        second = torch.autograd.grad(sum(x.square().sum() for x in (y, *again)), operands)
        return [x.detach() for x in (y, *first, *again, *second)]

    # A mask that needs a gradient takes the steps.
    with reproducible():
        assert_same_tensors(derivatives(noise(7, 7)), derivatives(noise(7, 7).requires_grad_()))


def test_attention_keeps_the_order_of_its_queries_axes():
    q = noise(2, 5, 3, 8).transpose(1, 2)
    want = F.scaled_dot_product_attention(q, q, q).stride()
    with reproducible():
        assert F.scaled_dot_product_attention(q, q, q).stride() == want
