"""`torch.compile(backend="samebits")` gives the bits of `reproducible()`, inside it or not."""

import contextlib
import copy
import logging
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import samebits as sb
from samebits.torch import NotReproducible, _compiler, audit, reproducible
from samebits.torch._compiler import code, fusion
from torch_values import CANCELLING, assert_same_tensors, is_inside, noise


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


@pytest.fixture
def steps(monkeypatch, caplog):
    """The names of the steps of each function that is made. No graph may be given up."""
    functions = []

    def noting(module, inputs, given, outputs):
        functions.append([str(getattr(step, "target", "stretch")) for step in given])
        return code.function_of(module, inputs, given, outputs)

    monkeypatch.setattr(_compiler.schedule, "function_of", noting)
    with caplog.at_level(logging.INFO, "samebits.compile"):
        yield functions
    assert [x.message for x in caplog.get_records("call") if x.name == "samebits.compile"] == []


def compiled(function, **options):
    return torch.compile(function, backend="samebits", **options)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.last = nn.LayerNorm(32), nn.RMSNorm(32)
        self.qkv, self.up, self.down = nn.Linear(32, 96), nn.Linear(32, 40), nn.Linear(40, 32)

    def forward(self, x):
        q, k, v = (
            y.unflatten(2, (4, 8)).transpose(1, 2) for y in self.qkv(self.norm(x)).chunk(3, 2)
        )
        q = torch.cat([-q[..., 4:], q[..., :4]], -1)
        mixed = F.scaled_dot_product_attention(q, k, v, None, 0.2 * self.training, True)
        x = x + mixed.transpose(1, 2).flatten(2)
        return x + F.dropout(self.down(F.gelu(self.up(self.last(x)))), 0.1, self.training)


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.norm = nn.Conv2d(3, 3, 3, padding=1), nn.BatchNorm2d(3)
        self.depthwise = nn.Conv2d(3, 3, 3, 2, groups=3)

    def forward(self, x):
        y = self.norm(self.first(x)).relu_()
        y = y * 2
        y += x
        return F.interpolate(F.max_pool2d(self.depthwise(y), 2), scale_factor=1.7, mode="bilinear")


class Attending(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.TransformerEncoderLayer(32, 4, 20, batch_first=True)

    def forward(self, x):
        return self.layer.self_attn(y := self.layer(x), y, y)[0]


MODELS = {
    "block": (Block, (2, 9, 32)),
    "residual": (Residual, (2, 3, 12, 11)),
    "attending": (Attending, (2, 9, 32)),
}


def made(name):
    torch.manual_seed(0)
    kind, shape = MODELS[name]
    return kind(), noise(*shape)


def training_step(model, run, x):
    torch.manual_seed(1)
    model.zero_grad()
    x = x.clone().requires_grad_()
    y = run(x)
    y.backward(noise(*y.shape, dtype=y.dtype))
    state = [*(p.grad for p in model.parameters()), *(b.clone() for b in model.buffers())]
    return [y.detach(), x.grad, *state, torch.get_rng_state()]


@pytest.mark.parametrize("name", MODELS)
def test_training_inside_and_outside(name, steps):
    model, x = made(name)
    twin = copy.deepcopy(model)
    run = compiled(twin, fullgraph=True)
    for context in (contextlib.nullcontext, reproducible):
        with reproducible():
            want = training_step(model, model, x)
        with context():
            assert_same_tensors(training_step(twin, run, x), want)
    assert len(steps) == 2 and all("stretch" in names for names in steps)
    assert not is_inside()


@pytest.mark.parametrize("name", MODELS)
def test_inference_is_one_program(name, steps, monkeypatch):
    model, x = made(name)
    monkeypatch.setattr(fusion.Stretch, "_call_by_call", None)
    with torch.no_grad():
        got = compiled(model.eval(), fullgraph=True)(x)
        with reproducible():
            assert_same_tensors(got, model(x))
    assert name != "block" or steps == [["stretch"]]


def test_every_device_gives_those_bits(fast_device, steps):
    def function(x, w):
        return torch.cat([(x @ w).relu_() * 3, x], 1).softmax(1)

    operands = noise(5, 20), noise(20, 7)
    with reproducible():
        want = function(*operands)
    with reproducible(device=fast_device):
        assert_same_tensors(compiled(function)(*operands), want)


def test_sizes_may_vary(steps):
    model, _ = made("block")
    run = compiled(model, dynamic=True, fullgraph=True)
    for batch, length in [(2, 9), (3, 5), (2, 9), (2, 9), (4, 300), (3, 5)]:
        x = noise(batch, length, 32)
        with reproducible():
            want = training_step(model, model, x)
        assert_same_tensors(training_step(model, run, x), want)
    assert len(steps) == 2


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_autocast_follows_our_policy(dtype, steps):
    model, x = made("block")

    def cast(run):
        return torch.autocast("cpu", dtype)(run)

    with reproducible():
        want = training_step(model, cast(model), x)
    assert_same_tensors(training_step(model, cast(compiled(model)), x), want)


def assert_alike(function, *operands, **options):
    """`function` takes a function that may compile, and copies of the operands."""

    def results(compile):
        torch.manual_seed(0)
        return function(compile, *copy.deepcopy(operands))

    with reproducible():
        want = results(lambda f: f)
        assert_same_tensors(results(lambda f: compiled(f, **options)), want)


def test_what_runs_between_the_graphs_is_inside_too():
    @torch.compiler.disable
    def total(x):
        return x.sum()

    x = CANCELLING.clone().requires_grad_()
    y = compiled(lambda x: total(x * 1) * total(x * 1).tanh())(x)
    assert y == torch.tensor(1.0).double().tanh().float()
    with pytest.raises(NotReproducible, match="i0"):
        compiled(lambda x: x.i0() + 1)(CANCELLING)
    assert not is_inside()


def test_a_context_may_open_inside_it():
    def function(x):
        y = x * 1
        with reproducible(strict=False):
            y = y.sum() + x[1].i0() * 0
        return (y + x).sum(), sb.sum(x)

    with pytest.warns(RuntimeWarning, match="i0"):
        assert compiled(function)(CANCELLING) == (2, 1)
    assert not is_inside()


def test_a_gradient_is_added_up_in_the_order_of_all_its_uses(steps):
    def function(compile, x):
        loss = compile(lambda x: x.sin() * x + x.exp() / x)(x).sum() + x.tanh().sum()
        return torch.autograd.grad(loss, x)

    assert_alike(function, noise(99).requires_grad_())


def test_a_result_that_is_not_used_gives_no_gradient(steps):
    def function(compile, x, w):
        y, _ = compile(lambda x, w: ((z := x * -0.0).sin(), z.log() * w))(x, w)
        y.sum().backward()
        assert w.grad is None
        return x.grad

    assert_alike(function, noise(9).requires_grad_(), noise(9).requires_grad_())


def test_writes_are_seen_through_every_alias():
    def write(x, y):
        z = x * 2
        row, before = z[0], z.cos()
        z.add_(y, alpha=0.3)
        y[1].addcmul_(row, row, value=0.7).addcdiv_(row, before[0], value=1.3)
        return row + 1, torch.addcdiv(x, y, z, value=0.1), y.T

    def function(compile, x, y):
        results = compile(write)(x, y)
        results[2].mul_(3)
        return [*results, y]

    assert_alike(function, noise(3, 40), noise(3, 40, seed=1))


def test_a_result_with_a_gradient_may_be_a_view_and_be_written():
    def function(compile, x):
        a, b = compile(lambda x: ((y := x.sin() * 2)[1:], y))(x)
        c = compile(lambda x: (x.cos() * 2).T)(x)
        return torch.autograd.grad((a.mul_(3).sum(), b.square().sum(), c.exp_().sum()), x)

    assert_alike(function, noise(3, 4).requires_grad_())


def test_a_draw_that_is_not_used_still_moves_the_generator(steps):
    def draws(x):
        torch.rand_like(x)
        return x + torch.randn(x.shape), torch.randint(9, (4,))

    assert_alike(lambda compile, x: compile(draws)(x), noise(5))


@pytest.mark.parametrize("kind", [torch.optim.AdamW, torch.optim.RMSprop, torch.optim.NAdam])
def test_an_optimisers_step_may_be_compiled(kind):
    def function(compile, weight):
        optimiser = kind([weight], lr=0.1)

        def step():
            weight.sin().sum().backward()
            optimiser.step()

        for run in [compile(step)] * 2:
            run()
        return weight.detach()

    assert_alike(function, nn.Parameter(noise(50)))


@pytest.mark.parametrize("outer", ["eager", "samebits"])
def test_it_may_be_called_from_another_compiled_function(outer):
    total, mean = compiled(lambda x: (x * 1).sum()), compiled(nn.AdaptiveAvgPool2d(1))
    both = torch.compile(lambda x: (total(x) + 0, mean(x[None, None]) * 3), backend=outer)
    assert both(CANCELLING) == (1, 1)


def test_it_takes_no_options():
    with pytest.raises(TypeError, match="takes no mode"):
        compiled(torch.sin, mode="max-autotune")


def test_a_library_takes_its_eager_steps():
    def function(x):
        return x.cumsum(0)[-1] * 3 if torch.compiler.is_compiling() else x.sum() * 2

    assert compiled(function)(CANCELLING) == 2


def test_python_numbers_may_change():
    def function(compile, x):
        run = compile(lambda x, scale, count: (x * scale + count).sum(0) / count)
        return [run(x, 0.1 * n, n) for n in range(1, 4)]

    assert_alike(function, noise(5, 3))


def test_a_second_derivative_is_refused():
    x = noise(3).requires_grad_()
    with pytest.raises(RuntimeError, match="second derivative"):
        torch.autograd.grad(compiled(lambda x: x.sin() * x)(x).sum(), x, create_graph=True)


def test_another_mode_sees_each_call_and_leaves_it_compiled(steps):
    run, x = compiled(lambda x: (x + x).sum()), CANCELLING
    with audit() as found:
        assert run(x) == 2
    assert not steps and not found.failures
    assert run(x) == 2 and steps == [["stretch"]]


def test_pytorch_finds_it_with_no_import():
    script = (
        "import torch; total = torch.compile(lambda x: (x * 1).sum(), backend='samebits');"
        "assert total(torch.tensor([1e8, 1, -1e8])) == 1"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
