"""PyTorch's compilers inside our contexts, and outside them once they have been entered."""

import pytest
import torch
from torch import nn
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func

import samebits as sb
from samebits.torch import reproducible
from torch_values import CANCELLING, is_inside, noise


@pytest.fixture
def compile_counting():
    """`torch.compile` with a back end that adds 100 to each result, so that its runs show."""

    def backend(graph, example_inputs):
        return lambda *inputs: [result + 100 for result in graph(*inputs)]

    torch.compiler.reset()
    return lambda function, **options: torch.compile(function, backend=backend, **options)


@pytest.mark.parametrize("fullgraph", [False, True])
def test_a_compiled_function_is_eager_inside_and_only_there(compile_counting, fullgraph):
    total = compile_counting(lambda x: x.sum(), fullgraph=fullgraph)
    for _ in range(2):
        with reproducible():
            assert total(CANCELLING) == 1
        assert total(CANCELLING) == 100


def test_a_context_inside_a_compiled_function_holds(compile_counting):
    def total(x):
        return x.sum()

    @compile_counting
    def both(x):
        with reproducible():
            ours = total(x)
        return ours

    assert compile_counting(total)(CANCELLING) == 100
    assert [both(CANCELLING), both(CANCELLING)] == [1, 1] and not is_inside()


@pytest.mark.filterwarnings("ignore:.*global hooks on modules")
def test_audit_lets_compiled_code_run_and_judges_it(compile_counting):
    model, x = nn.Sequential(nn.Linear(3, 3), nn.Tanh()), noise(2, 3)
    compiled, want = compile_counting(model, fullgraph=True), model(x) + 100
    for _ in range(2):
        with sb.torch.audit() as audit:
            assert torch.equal(compiled(x), want)
        assert [failure.op for failure in audit.failures] == ["torch.compile"]
        assert audit.judged["aten.addmm.default"] == 1
        assert torch.equal(compiled(x), want)


def test_a_recording_lets_compiled_code_run_and_says_what_it_cannot_see(compile_counting, tmp_path):
    total = compile_counting(lambda x: x.sum(), fullgraph=True)
    first, second = tmp_path / "a.trace", tmp_path / "b.trace"
    with sb.torch.record(first):
        assert total(CANCELLING) == 100
    with sb.torch.record(second, against=first) as run:
        assert total(CANCELLING) == 100
    assert run.first_difference is None
    assert "Kernels that torch.compile wrote are not recorded" in str(run)


@pytest.mark.parametrize("factor", [1, 1.001])
def test_audit_judges_a_compiled_backward_pass(factor):
    def scaling(graph, example_inputs):
        return make_boxed_func(
            lambda *inputs: [x if x is None else x * factor for x in graph(*inputs)]
        )

    backend = aot_autograd(fw_compiler=lambda graph, _: make_boxed_func(graph), bw_compiler=scaling)
    x, weight = noise(6, 8).requires_grad_(), noise(8, 8).requires_grad_()
    compiled = torch.compile(lambda x: (x.sin() @ weight).softmax(1), backend=backend)
    with sb.torch.audit() as audit:
        compiled(x * 2).square().sum().backward()
    assert audit.judged["torch.compile"] == 2
    failures = [(failure.op, failure.backward) for failure in audit.failures]
    assert failures == [("torch.compile", True)] * (factor != 1)


COMPILERS = {
    "compile": lambda model: torch.compile(model, backend="aot_eager", fullgraph=True),
    "export": lambda model: torch.export.export(model, (noise(2, 3, 8),)).module(),
}
# The newest releases have no TorchScript.
if hasattr(torch.jit, "script"):
    COMPILERS["script"] = torch.jit.script


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("name", COMPILERS)
def test_outside_they_work_as_if_we_had_never_been_there(name):
    assert reproducible()(is_inside)()
    torch._dynamo.trace_rules.clear_lru_cache()  # As the start of a process group does.
    model, x = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval(), noise(2, 3, 8)
    torch.testing.assert_close(COMPILERS[name](model)(x), model(x))


def test_what_we_wrap_can_still_be_compiled_outside():
    def run(x):
        with torch.autocast("cpu"), torch.inference_mode(False):
            y = x @ x
        return y, torch.func.vjp(torch.sin, x)[1](x)

    assert reproducible()(is_inside)()
    torch._dynamo.trace_rules.clear_lru_cache()
    x = noise(3, 3)
    torch.testing.assert_close(torch.compile(run, backend="eager", fullgraph=True)(x), run(x))
