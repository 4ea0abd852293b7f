"""The judge on references that are written with PyTorch, and `assert_kernel`."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

import samebits as sb
from samebits.testing import KernelFailure, assert_kernel
from samebits.torch._judging import reference as running


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def written_in_place(x):
    y = torch.empty(x.shape[1], x.shape[0]).T
    y[:, ::2] = x[:, ::2].exp()
    y[:, 1::2] = x[:, 1::2].sin()
    y[0].mul_(3).add_(y[1])
    return y


def by_index(x):
    index = torch.arange(len(x)) % 3
    totals = torch.zeros(3, x.shape[1]).index_add_(0, index, x.tanh())
    return totals[index].scatter_add(1, x.argsort(1), x.exp()).flip(0)


def masked(x):
    y = x * 3
    y[y > 1] = y[y > 1].log()
    return torch.where(y < 0, y.exp(), y).masked_fill(x > 2, 0.1) / y.abs().max().item()


def rotated(x):
    pairs = torch.view_as_complex((x * 3).reshape(len(x), -1, 2))
    return torch.view_as_real(pairs * torch.polar(torch.ones(20), torch.arange(20.0))).flatten(1)


def gradient(x):
    x = x.detach().requires_grad_()
    F.layer_norm(x, (40,)).sin().sum().backward()
    return x.grad


REFERENCES = [
    written_in_place,
    by_index,
    masked,
    rotated,
    gradient,
    lambda x: torch.func.vmap(torch.func.grad(lambda row: row.logsumexp(0)))(x),
    lambda x: torch.cat([x.cumsum(1), x.square()]).std(0),
    lambda x: F.interpolate(F.max_pool1d(x[None], 3, 2), 50, mode="linear"),
    lambda x: torch.linalg.solve(x[:, :12] + 9 * torch.eye(12), x),
    lambda x: sb.exp(x * 3).sum(0) ** 1.5,
]


@pytest.mark.parametrize("reference", REFERENCES)
def test_pytorchs_own_result_passes_and_a_scaled_one_fails(reference):
    x = torch.randn(12, 40)
    result = reference(x)
    sb.testing.assert_valid(reference, x, result)
    assert not sb.judge(reference, x, result * 1.002).ok


def test_a_module_keeps_its_buffers_and_an_input_its_elements():
    model = nn.Sequential(nn.ReLU(inplace=True), nn.Linear(8, 8), nn.BatchNorm1d(8))
    x = torch.randn(30, 8)
    result = model(x.clone())
    before = sb.digest({"x": x, **model.state_dict()})
    assert sb.judge(model, x, result).ok
    assert sb.digest({"x": x, **model.state_dict()}) == before


def test_tensors_on_another_device_are_followed_through_their_copies(monkeypatch):
    model, x = nn.Linear(8, 8), torch.randn(5, 8)
    monkeypatch.setattr(running, "is_elsewhere", lambda x: isinstance(x, nn.Parameter))

    def gradients(x):
        scale = torch.ones(8, device="cuda" if sb.judge in callers else "cpu")
        return torch.autograd.grad((model(x) * scale).tanh().sum(), list(model.parameters()))

    callers = []
    results = gradients(x)
    callers.append(sb.judge)
    assert sb.judge(gradients, x, results).ok
    assert not sb.judge(gradients, x, (results[0], results[1] * 1.01)).ok


def test_arrays_of_another_kind_suit_a_reference_of_pytorchs():
    x = np.float32([[1, 2, 3]])
    assert sb.judge(nn.Softmax(1), x, np.exp(x) / np.exp(x).sum()).ok
    assert sb.judge(F.softmax, x, [[1, 1, 1]], dim=0).ok


def test_a_gradients_cause_names_the_forward_line():
    def gradients(x, weight):
        weight = weight.detach().requires_grad_()
        scaled = x.tanh() * weight
        return torch.autograd.grad(scaled.sum(), weight)

    x, weight = torch.randn(100, 24), torch.randn(24)
    report = sb.judge(gradients, (x, weight), x[:96].tanh().sum(0))
    assert report.causes[0] == "tail_skipped"
    assert "only 96 of 100" in str(report) and "scaled = x.tanh() * weight" in str(report)


def experts(x, router, weights, choose=lambda scores: scores.argmax(1)):
    chosen, result = choose(x @ router), torch.zeros_like(x)
    for number, weight in enumerate(weights):
        (tokens,) = torch.where(chosen == number)
        result.index_add_(0, tokens, x[tokens] @ weight)
    return result


def test_another_expert_passes_at_a_near_tie_and_only_there():
    x, router, weights = torch.randn(20, 16), torch.randn(16, 2), torch.randn(2, 16, 16)
    gap = router[:, 0] - router[:, 1]
    x[7] -= gap * (x[7] @ gap) / (gap @ gap)

    def swapped(token):
        def choose(scores):
            return scores.argmax(1) ^ (torch.arange(20) == token)

        return experts(x, router, weights, choose)

    verdicts = [sb.judge(experts, (x, router, weights), swapped(i)).ok for i in (-1, 7, 8)]
    assert verdicts == [True, True, False]


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        (lambda x: F.dropout(x), "random numbers"),
        (lambda x: torch.linalg.eigvalsh(x), "linalg_eigh"),
        (lambda x: torch.from_numpy(np.exp((x * 3).numpy())), "NumPy"),
        (lambda x: (x * 3).view(torch.int32).float(), "a view of float32 as int32"),
    ],
)
def test_a_step_without_a_model_is_an_error(reference, words):
    with pytest.raises(ValueError, match=words):
        sb.judge(reference, torch.eye(3), torch.eye(3))
    assert torch._C._len_torch_dispatch_stack() == 0


def rms_norm(x, weight):
    return x * (x.square().mean(-1, keepdim=True) + 1e-6).rsqrt() * weight


def padded_rms_norm(x, weight):
    squares = F.pad(x, (0, -x.shape[-1] % 16)).square()
    return x * (squares.mean(-1, keepdim=True) + 1e-6).rsqrt() * weight


def of_memory(x, weight):
    return rms_norm(x.as_strided(x.shape, (x.shape[1], 1)), weight)


def softmax(x, weight):
    return (x * weight).softmax(-1)


def unshifted_softmax(x, weight):
    return (x * weight).exp() / (x * weight).exp().sum(-1, keepdim=True)


def with_a_wrong_gradient(x, weight):
    return x * (x.square().mean(-1, keepdim=True) + 1e-6).rsqrt().detach() * weight


def example():
    return torch.randn(8, 32), torch.randn(32)


def test_an_honest_kernel_passes_every_variant():
    tried = assert_kernel(
        lambda x, weight: F.rms_norm(x, weight.shape, weight, 1e-6),
        rms_norm,
        example(),
        gradients=True,
    )
    assert {"the length 31 for 32", "tiny values", "tied values"} <= set(tried.passed)
    assert len(tried.passed) == 15 and not tried.refused


@pytest.mark.parametrize(
    ("kernel", "reference", "variant", "cause"),
    [
        (padded_rms_norm, rms_norm, "the length 34 for 32", "padded_terms"),
        (of_memory, rms_norm, "the last two axes exchanged in memory", None),
        (unshifted_softmax, softmax, "large values", None),
        (
            lambda x, w: F.rms_norm(x, w.shape, w, 1.05e-6),
            rms_norm,
            "tiny values",
            "wrong_constant",
        ),
    ],
)
def test_a_fault_that_the_example_hides_is_found_and_shrunk(kernel, reference, variant, cause):
    inputs = example()
    assert sb.judge(reference, inputs, kernel(*inputs)).ok
    with pytest.raises(KernelFailure, match=variant) as caught:
        assert_kernel(kernel, reference, inputs)
    failure = caught.value
    assert cause is None or cause in failure.report.causes
    assert failure.inputs[0].numel() <= 32
    assert not sb.judge(reference, failure.inputs, kernel(*failure.inputs)).ok


def test_gradients_are_judged_on_request():
    assert_kernel(with_a_wrong_gradient, rms_norm, example())
    with pytest.raises(KernelFailure, match="gradients of rms_norm"):
        assert_kernel(with_a_wrong_gradient, rms_norm, example(), gradients=True)


def test_a_kernel_may_refuse_a_variant_but_not_crash_on_it():
    def picky(x, weight):
        assert x.shape[1] % 16 == 0
        return rms_norm(x, weight)

    assert "the length 31 for 32" in assert_kernel(picky, rms_norm, example()).refused
    with pytest.raises(KernelFailure, match="RuntimeError"):
        assert_kernel(lambda x, w: rms_norm(x.view(-1).view(x.shape), w), rms_norm, example())


def test_numpy_arrays_get_their_variants_too():
    x = np.random.default_rng(0).normal(size=(6, 20)).astype(np.float32)

    def in_place(x):
        x *= 3
        return np.tanh(x)

    assert len(assert_kernel(in_place, lambda x: sb.tanh(x * 3), x).passed) == 15
    with pytest.raises(KernelFailure, match="in memory"):
        assert_kernel(lambda x: x.ravel("K").reshape(x.shape), lambda x: x * 1, x)
