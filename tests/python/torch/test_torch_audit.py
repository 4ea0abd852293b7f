"""audit() finds a sabotaged kernel by its module, and passes PyTorch's honest ones."""

import contextlib
from functools import partial
from types import SimpleNamespace

import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

import samebits as sb
from samebits.torch._judging.calls import judge_call
from samebits.torch._judging.settings import declared

aten = torch.ops.aten


class Sabotage(TorchDispatchMode):
    """Stands for a back end whose kernel goes wrong on one call."""

    def __init__(self, op, turn, faulty):
        super().__init__()
        self.op, self.turn, self.faulty = op, turn, faulty

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        self.turn -= func is self.op
        if func is self.op and self.turn == 0:
            return self.faulty(partial(func, **kwargs or {}), *args)
        return func(*args, **(kwargs or {}))


def to_tf32(x):
    return ((x.view(torch.int32) + 0x1000) & ~0x1FFF).view(torch.float32)


def in_tf32(func, bias, x, y):
    return func(bias, to_tf32(x), to_tf32(y))


def without_the_last_term(func, *args):
    *bias, x, y = args
    return func(*bias, x[:, :-1], y[:-1])


def network(dtype=torch.float32):
    torch.manual_seed(0)
    layers = {
        "stem": nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(inplace=True)),
        "flat": nn.Flatten(),
        "body": nn.Sequential(nn.Linear(288, 64), nn.Tanh(), nn.Linear(64, 64), nn.Softmax(1)),
        "head": nn.Linear(64, 5),
    }
    model = nn.Sequential()
    for name, layer in layers.items():
        model.add_module(name, layer)
    return model.to(dtype), torch.randn(16, 3, 8, 8, dtype=dtype)


def audited(sabotage=None, dtype=torch.float32):
    model, x = network(dtype)
    with sabotage or contextlib.nullcontext(), sb.torch.audit() as audit:
        nn.functional.cross_entropy(model(x), torch.arange(16) % 5).backward()
        torch.optim.AdamW(model.parameters()).step()
    return audit


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16], ids=str)
def test_an_honest_model_raises_no_alarm(dtype):
    audit = audited(dtype=dtype)
    # Without oneDNN's 16-bit kernels, PyTorch adds each sample's filter gradient in bfloat16.
    excused = ["aten.convolution_backward.default"] * (dtype == torch.bfloat16)
    assert [failure.op for failure in audit.failures] in ([], excused), str(audit)
    assert audit.judged["aten.addmm.default"] == 3
    assert audit.judged["aten.convolution.default"] == 1
    assert audit.judged["aten.native_batch_norm_backward.default"] == 1
    assert not audit.unjudged


def test_it_changes_no_result():
    model, x = network()
    with sb.torch.audit():
        got = model(x)
    assert torch.equal(got, model(x))


@pytest.mark.parametrize(
    ("op", "turn", "faulty", "module", "cause"),
    [
        (aten.addmm.default, 2, in_tf32, "body.2", "narrow_operands"),
        (aten.addmm.default, 1, without_the_last_term, "body.0", "tail_skipped"),
        (
            aten._softmax.default,
            1,
            lambda func, *args: func(*args) * 0,
            "body.3",
            "unwritten_output",
        ),
        (aten.convolution.default, 1, lambda func, *args: func(*args) / 2, "stem.0", "wrong_scale"),
    ],
)
def test_a_sabotaged_call_is_the_one_failure(op, turn, faulty, module, cause):
    audit = audited(Sabotage(op, turn, faulty))
    (failure,) = audit.failures
    assert failure is audit.first_failure
    assert (failure.op, failure.module, failure.backward) == (str(op), module, False)
    assert cause in failure.report.causes
    assert f"{op} in {module}" in str(audit)


def test_a_failure_in_the_backward_pass_has_its_module():
    failure = audited(Sabotage(aten.mm.default, 3, without_the_last_term)).first_failure
    assert (failure.op, failure.module, failure.backward) == ("aten.mm.default", "body.2", True)


def test_tf32_passes_where_the_settings_allow_it(request):
    settings = torch.backends.mkldnn.matmul
    request.addfinalizer(partial(setattr, settings, "fp32_precision", settings.fp32_precision))
    settings.fp32_precision = "tf32"
    assert audited(Sabotage(aten.addmm.default, 2, in_tf32)).first_failure is None
    assert audited(Sabotage(aten.addmm.default, 2, without_the_last_term)).first_failure


def empty(dtype, *shape):
    return torch.empty(shape, dtype=dtype)


MIXED_TYPES = {
    "in place": lambda: torch.tensor([1.0], dtype=torch.bfloat16).add_(torch.tensor([-1.001])),
    "wider out": lambda: torch.exp(torch.tensor([1.3, 2.7]), out=empty(torch.float64, 2)),
    "integers": lambda: torch.exp(torch.tensor([1, 2]), out=empty(torch.float64, 2)),
    "quotient": lambda: torch.div(torch.tensor([1, 2]), 7, out=empty(torch.float64, 2)),
    "half": lambda: torch.add(torch.tensor([1.3]).half(), 1.2, out=empty(torch.float64, 1)),
    "short sum": lambda: torch.tensor([100, 100, 100]).sum(dtype=torch.int8),
    "short cumsum": lambda: torch.tensor([[200], [200]]).cumsum(0, dtype=torch.uint8),
}


@pytest.mark.parametrize("call", MIXED_TYPES.values(), ids=MIXED_TYPES)
def test_a_result_of_another_type_passes(call):
    with sb.torch.audit() as audit:
        call()
    assert not audit.failures, audit
    assert not audit.unjudged
    assert audit.judged


def test_a_short_sum_that_is_wrong_fails():
    x = torch.tensor([100, 100, 100])
    saturated = Sabotage(aten.sum.default, 1, lambda *_: torch.tensor(127, dtype=torch.int8))
    with saturated, sb.torch.audit() as audit:
        x.sum(dtype=torch.int8)
    assert audit.first_failure.op == "aten.sum.default"


def with_a_row_of_nan(func, *args):
    output, *saved = func(*args)
    output[0, 1, 2] = torch.nan
    return output, *saved


def test_attention_that_makes_nan_from_finite_input_fails():
    q = torch.randn(1, 2, 4, 8)
    kernel = aten._scaled_dot_product_flash_attention_for_cpu.default
    mask = torch.full((4, 4), -torch.inf).triu(1)
    for given in (None, mask):
        with Sabotage(kernel, 1, with_a_row_of_nan), sb.torch.audit() as audit:
            nn.functional.scaled_dot_product_attention(q, q, q, attn_mask=given)
        report = audit.first_failure.report
        assert (report.verdict, report.counts["wrong"]) == ("wrong", 8)
        assert report.findings[0].position == (0, 1, 2, 0)
        assert "1 failed" in str(audit)


def test_another_librarys_fused_kernel_fails_if_it_makes_nan():
    library = torch.library.Library("audited", "DEF")
    library.define("softmax(Tensor x) -> Tensor")
    library.impl("softmax", lambda x: x.exp() / x.exp().sum(), "CPU")
    with sb.torch.audit() as audit:
        for x in torch.tensor([[1.0, 2.0], [1.0, 200.0]]):
            torch.ops.audited.softmax(x)
    assert "1 of 2 results are NaN" in str(audit)
    assert "Not judged: audited.softmax.default (1)" in str(audit)


def scaled(func, *args):
    results = func(*args)
    if results is None:
        torch._foreach_mul_(args[0], 1.0001)
        return None
    return (results[0] * 1.0001, *results[1:]) if isinstance(results, tuple) else results * 1.0001


@pytest.mark.parametrize(
    "op",
    [
        aten._scaled_dot_product_flash_attention_for_cpu.default,
        aten._scaled_dot_product_flash_attention_for_cpu_backward.default,
        aten.native_layer_norm.default,
        aten.native_layer_norm_backward.default,
        aten.gelu_backward.default,
        aten._foreach_lerp_.Scalar,
    ],
    ids=str,
)
def test_fused_kernels_and_gradients_are_judged(op):
    torch.manual_seed(0)
    layer = nn.TransformerEncoderLayer(32, 2, 32, 0, "gelu", batch_first=True)
    x = torch.randn(2, 9, 32)
    with Sabotage(op, 1, scaled), sb.torch.audit() as audit:
        layer(x).sin().sum().backward()
        torch.optim.Adam(layer.parameters(), foreach=True).step()
    assert [failure.op for failure in audit.failures] == [str(op)]
    assert all("attention" in name for name in audit.unjudged)


def called_by_name(op, given):
    """The arguments that the kernel's schema names, with None for those that do not matter."""
    values = {each.name: given.get(each.name, each.default_value) for each in op._schema.arguments}
    return list(values.values()), {}


@pytest.mark.parametrize("kind", ["flash", "efficient", "cudnn"])
def test_the_attention_kernels_of_a_gpu_have_references(kind):
    q, k, v = (torch.randn(1, 2, 6, 8, requires_grad=True) for _ in range(3))
    out = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    grad = torch.randn_like(out)
    given = {"query": q, "key": k, "value": v, "dropout_p": 0.0, "is_causal": True}
    given |= {"grad_out": grad, "grad_out_": grad}
    for suffix, results in [("", (out,)), ("_backward", torch.autograd.grad(out, (q, k, v), grad))]:
        op = getattr(aten, f"_scaled_dot_product_{kind}_attention{suffix}").default
        assert judge_call(op, *called_by_name(op, given), results).ok
        assert not judge_call(op, *called_by_name(op, given), (results[0] * 1.01, *results[1:])).ok


def test_the_norms_of_a_gpu_have_references():
    x, grad = torch.randn(6, 4, 4, requires_grad=True), torch.randn(6, 4, 4)
    weight, bias = (torch.randn(4, requires_grad=True) for _ in range(2))
    given = {"input": x, "weight": weight, "bias": bias, "grad_out": grad, "grad_output": grad}
    given |= {"normalized_shape": [4], "eps": 0.1, "epsilon": 0.1, "training": True}
    by_rms = nn.functional.rms_norm(x, [4], weight, 0.1)
    by_batch, *saved = torch.native_batch_norm(x, weight, bias, None, None, True, 0, 0.1)
    given |= {"rstd": (x.square().mean(-1) + 0.1).rsqrt(), "exponential_average_factor": 0.0}
    given |= {"save_mean": saved[0], "save_var": saved[1]}
    for name, results in {
        "_fused_rms_norm": (by_rms,),
        "_fused_rms_norm_backward": torch.autograd.grad(by_rms, (x, weight), grad),
        "cudnn_batch_norm": (by_batch,),
        "cudnn_batch_norm_backward": torch.autograd.grad(by_batch, (x, weight, bias), grad),
    }.items():
        op = getattr(aten, name).default
        assert judge_call(op, *called_by_name(op, given), results).ok, name


def test_one_small_wrong_element_of_a_product_is_found():
    x, y = torch.randn(64, 64), torch.randn(64, 64)
    x[5] *= 1e-6

    def spoilt(func, *args):
        result = func(*args)
        result[5, 9] *= 1.01
        return result

    with Sabotage(aten.mm.default, 1, spoilt), sb.torch.audit() as audit:
        x @ y
    assert audit.first_failure.report.findings[0].position == (5, 9)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_pytorchs_own_formulas_pass(dtype):
    torch.manual_seed(0)
    x, image = (torch.randn(20_000) / 10).to(dtype), torch.randn(1, 2, 5, 25).to(dtype)
    with sb.torch.audit() as audit:
        nn.functional.gelu(x)
        (x + 0.5).logit()
        (x + 2).digamma() ** 1.5
        nn.functional.logsigmoid(x)
        nn.functional.interpolate(image, (7, 11), mode="bicubic")
        torch.linspace(-1, 2, 100)
    assert not audit.failures and not audit.unjudged, audit


def test_a_tie_is_held_to_pytorchs_rule():
    x = torch.tensor([1.0, 9.0, 9.0])
    with Sabotage(aten.argmax.default, 1, lambda *_: torch.tensor(2)), sb.torch.audit() as audit:
        x.argmax()
        x.topk(1)
    assert [failure.report.causes for failure in audit.failures] == [["tie_rule"]]


def test_it_leaves_generators_alone_and_sees_all_that_a_call_writes():
    def draws():
        generator = torch.Generator().manual_seed(0)
        scaler = torch.amp.GradScaler("cpu", growth_interval=2)
        weight = torch.ones(5, requires_grad=True)
        optimiser = torch.optim.SGD([weight], 0.1)
        for _ in range(3):
            noise = torch.randperm(5, generator=generator) + torch.rand(5, generator=generator)
            scaler.scale((weight * noise).sum()).backward()
            scaler.step(optimiser)
            scaler.update()
        return weight.detach()

    with sb.torch.audit() as audit:
        audited = draws()
    assert torch.equal(audited, draws())
    assert not audit.failures, audit


def test_integer_arithmetic_is_judged():
    x = torch.tensor([1, 2])
    with Sabotage(aten.add.Tensor, 2, lambda *_: x), sb.torch.audit() as audit:
        x + 1
        x + 1
    assert (audit.judged.total(), len(audit.failures)) == (2, 1)


def test_nan_that_the_input_accounts_for_is_no_failure():
    spoilt = torch.full((1, 2, 4, 8), torch.nan)
    with sb.torch.audit() as audit:
        results = [
            nn.functional.scaled_dot_product_attention(spoilt, spoilt, spoilt),
            nn.functional.layer_norm(torch.ones(2, 4), (4,), eps=0.0),
            nn.functional.batch_norm(torch.ones(2, 3), torch.zeros(3), -torch.ones(3)),
            torch.acos(torch.tensor([2.0])),
        ]
    assert all(result.isnan().any() for result in results)
    assert not audit.failures, audit


def test_a_pass_that_means_little_is_counted():
    x = torch.tensor([1e8, 1.0, -1e8])
    in_order = Sabotage(aten.sum.default, 1, lambda *_: torch.tensor(0.0))
    with in_order, sb.torch.audit() as audit:
        x.sum()
    assert not audit.failures
    assert audit.inconclusive == {"aten.sum.default": 1}
    assert "Inconclusive in part: aten.sum.default (1)." in str(audit)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_16_bit_cuda_product_may_store_partial_sums_and_no_more(dtype):
    factor = SimpleNamespace(dtype=dtype, is_cuda=True)
    name = str(dtype).removeprefix("torch.")
    assert declared(factor, "matmul") == {"partials": name}
    torch.backends.cuda.matmul.allow_fp16_accumulation = True
    try:
        allowed = declared(factor, "matmul")
    finally:
        torch.backends.cuda.matmul.allow_fp16_accumulation = False
    assert allowed == {"accumulate" if dtype == torch.float16 else "partials": name}
