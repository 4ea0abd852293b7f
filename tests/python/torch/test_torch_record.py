"""`record()` finds the first call at which two runs differ, and nothing where they do not."""

import copy
import io
import json
import runpy
import sys
import threading
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

import samebits as sb
from samebits._traces.files import diff_traces
from samebits._traces.format import Trace

aten = torch.ops.aten


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(8, 16), nn.BatchNorm1d(16), nn.GELU(), nn.Dropout(0.1))
        self.head = nn.Linear(16, 4)
        self.register_buffer("scale", torch.linspace(1, 2, 32))

    def forward(self, x):
        return self.head(self.body(x) * self.scale[3:19])


def made():
    torch.manual_seed(0)
    return Net()


def train(model, steps=2, lr=0.01):
    torch.manual_seed(1)
    optimiser = torch.optim.AdamW(model.parameters(), lr)
    for _ in range(steps):
        optimiser.zero_grad()
        model(torch.randn(6, 8)).square().mean().backward()
        optimiser.step()
    return sb.digest(model.state_dict())


class Faulty(TorchDispatchMode):
    """Entered before `record()`, it lies below, where a kernel does."""

    def __init__(self, op, spoil, at=1):
        super().__init__()
        self.op, self.spoil, self.left = op, spoil, at

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs or {})
        self.left -= func is self.op
        return self.spoil(result) if func is self.op and self.left == 0 else result


def compared(first, second=None, fault=None):
    with sb.torch.record("a.trace"):
        first()
    with fault or nullcontext(), sb.torch.record("b.trace", against="a.trace") as run:
        (second or first)()
    return run


def reproduced(bundle, monkeypatch):
    script = Path(bundle, "reproduce.py")
    assert "samebits" not in script.read_text()
    monkeypatch.setattr(sys, "argv", [str(script)])
    # Importing PyTorch's databases for other tests freezes the settings that the script makes.
    with pytest.raises(SystemExit) as end, torch.backends.__allow_nonbracketed_mutation():
        runpy.run_path(str(script))
    return end.value.code == 0


@pytest.mark.parametrize(
    "contexts",
    ["record", "record reproducible", "reproducible record", "record audit", "autocast record"],
)
def test_recording_changes_no_bit_and_equal_runs_agree(contexts):
    def run(*files):
        makers = {
            "record": lambda: (
                sb.torch.record(files[0], against=files[1]) if files else nullcontext()
            ),
            "reproducible": sb.torch.reproducible,
            "audit": sb.torch.audit,
            "autocast": lambda: torch.autocast("cpu"),
        }
        with ExitStack() as stack:
            entered = {name: stack.enter_context(makers[name]()) for name in contexts.split()}
            digest = train(made())
        return digest, entered["record"], getattr(entered.get("audit"), "judged", None)

    plain, first, second = run(), run("a.trace", None), run("b.trace", "a.trace")
    assert plain[::2] == first[::2] == second[::2]
    assert second[1].first_difference is None
    ops = {event.site.op for event in Trace(Path("b.trace")).events()}
    assert {"aten.addmm.default", "aten.gelu_backward.default"} <= ops
    assert ("samebits.adam_step" in ops) == ("reproducible" in contexts)
    assert sorted(path.name for path in Path().iterdir()) == ["a.trace", "b.trace"]
    assert torch._C._len_torch_dispatch_stack() == 0


def test_a_sabotage_in_the_backward_pass_of_step_50_is_found_judged_and_saved(monkeypatch):
    # Each backward pass has three products.
    fault = Faulty(aten.mm.default, lambda y: y * 1.01, at=3 * 49 + 1)
    run = compared(lambda: train(made(), 51), fault=fault)
    first = run.first_difference
    assert (first.op, first.module, first.kind) == ("aten.mm.default", "head", "output")
    assert (first.backward, first.backward_passes) == (True, 50)
    assert first.source == f"{__file__}:{Net.forward.__code__.co_firstlineno + 1}"
    assert first.report.verdict == "wrong" and "is a bug" in str(run)
    assert not reproduced(first.bundle, monkeypatch)
    with Faulty(aten.mm.default, lambda y: y * 1.01):
        assert reproduced(first.bundle, monkeypatch)
    later = diff_traces(Path("a.trace"), Path("b.trace"))
    assert later.first_difference.report == json.loads(json.dumps(first.report.to_dict()))
    assert later.jumps[0].call == first.call


def test_the_judge_tells_a_tie_and_rounding():
    x = torch.tensor([[1.0, 5, 5]])
    tie = compared(lambda: x.topk(1), fault=Faulty(aten.topk.default, lambda y: (y[0], 3 - y[1])))
    assert tie.first_difference.report.verdict == "valid"
    x = torch.rand(100, generator=torch.Generator().manual_seed(0))
    fault = Faulty(aten.sum.default, lambda y: torch.nextafter(y.nextafter(2 * y), 2 * y))
    assert compared(x.sum, fault=fault).first_difference.report.verdict == "rounding"


@pytest.mark.parametrize("name", ["head.weight", "scale"])
def test_a_flipped_bit_that_pytorch_never_saw_is_an_input_with_its_name(name):
    one, other = made(), made()
    other.state_dict()[name].numpy().view("i4").flat[5] ^= 1
    first = compared(lambda: train(one), lambda: train(other)).first_difference
    assert (first.kind, first.name, first.backward) == ("input", name, False)


def test_a_weight_that_changes_in_the_middle_of_a_run_is_seen():
    def run(flip):
        model = made().eval()
        for _ in range(2):
            model(torch.ones(2, 8))
            model.head.bias.detach().numpy().view("i4")[0] ^= flip

    first = compared(lambda: run(0), lambda: run(1)).first_difference
    assert (first.kind, first.name) == ("input", "head.bias")


def test_another_seed_number_or_call_is_not_blamed_on_a_kernel():
    def draw(seed):
        return lambda: torch.rand(3, generator=torch.Generator().manual_seed(seed))

    first = compared(draw(0), draw(1)).first_difference
    assert first.kind == "input" and "random generator's state" in str(first)
    with sb.torch.reproducible():
        first = compared(lambda: train(made()), lambda: train(made(), lr=0.02)).first_difference
    assert (first.kind, first.op) == ("call", "samebits.adam_step") and "lr=0.02" in str(first)
    x = torch.arange(4.0)
    assert compared(x.exp, x.sin).first_difference.kind == "call"
    assert compared(x.exp, x.view(2, 2).exp).first_difference.kind == "input"


def test_unseeded_weights_count_unless_a_checkpoint_replaces_them():
    def run(weights=None):
        model = Net().eval()
        nn.init.normal_(model.head.weight).data.clamp_(-1, 1)
        if weights:
            model.load_state_dict(weights)
        for x in torch.utils.data.DataLoader(torch.ones(4, 8), 2):
            model(x)

    first = compared(run).first_difference
    assert (first.kind, first.call) == ("input", 1) and Path(first.bundle).is_dir()
    weights = made().state_dict()
    found = compared(lambda: run(weights))
    assert found.first_difference is None and "Random draws differ from call 1" in str(found)
    found = compared(lambda: run(weights), fault=Faulty(aten.addmm.default, torch.neg))
    assert (found.first_difference.module, found.first_difference.report.ok) == ("body.0", False)


def test_fused_attention_is_lined_up_with_split_attention():
    torch.manual_seed(0)
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 32, 0, batch_first=True), 2)
    x = torch.randn(2, 9, 16)

    def step(backend):
        model.zero_grad()
        with nn.attention.sdpa_kernel(getattr(nn.attention.SDPBackend, backend)):
            (model(x) * x).sum().backward()

    first = compared(lambda: step("MATH"), lambda: step("FLASH_ATTENTION")).first_difference
    assert (first.kind, first.module) == ("call", "layers.0.self_attn")
    assert 0 < first.distance < 1e-5 and Path(first.bundle).is_dir()
    report = diff_traces(Path("a.trace"), Path("b.trace"))
    assert report.counts["only_in_b"] == 4 and report.counts["matched"] > 50
    assert report.jumps == [] and "flash attention" in report.settings


def test_layouts_copies_and_inference_mode_make_no_difference():
    x, layer = torch.arange(600.0).view(20, 30), nn.Linear(30, 2)

    def other():
        with torch.inference_mode():
            layer((x.t().contiguous().t() + 1).clone().contiguous())

    assert compared(torch.no_grad()(lambda: layer(x + 1)), other).first_difference is None


def test_memory_that_was_never_written_makes_no_difference():
    def run(stale):
        out, noise = torch.full((2, 500), stale)
        junk = [torch.full((500,), stale) for _ in range(50)]

        def step():
            junk.clear()
            torch.manual_seed(0)
            torch.empty(500).index_fill_(0, torch.tensor([1]), 2)
            torch.ones(1).resize_(500).index_fill_(0, torch.tensor([1]), 2)
            torch.zeros_like(out)
            torch.exp(noise.uniform_(), out=out)

        return step

    assert compared(run(1.0), run(2.0)).first_difference is None


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.to(torch.complex64).conj(),
        lambda x: x.to(torch.float8_e5m2),
        lambda x: x.to_sparse(),
        lambda x: x.to_sparse_csr(),
        lambda x: torch.nested.nested_tensor(list(x)),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_unusual_tensors_are_told_apart(convert):
    def step(x):
        x = convert(x)
        return lambda: x.to(torch.complex128) if x.is_complex() else x.double()

    assert compared(step(torch.eye(3)), step(torch.eye(3))).first_difference is None
    assert compared(step(torch.eye(3)), step(2 * torch.eye(3))).first_difference.kind == "input"


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.t().add_(1, alpha=float("inf")),
        lambda x: torch.cumsum(x[:, ::2], 1, out=torch.empty(0)),
        lambda x: torch._foreach_mul_([x[0], x[1]], 3),
        lambda x: nn.functional.batch_norm(x, x[0].clone(), x[1].clone(), training=True),
        lambda x: torch.bernoulli(x / 99),
        lambda x: torch.div(x, 7, rounding_mode="floor").to(torch.bfloat16),
    ],
)
def test_the_script_repeats_the_call_from_the_inputs_that_it_had(call, monkeypatch):
    one, other = (torch.arange(start, start + 24.0).view(4, 6) for start in (0, 1))
    bundle = compared(lambda: call(one), lambda: call(other)).first_difference.bundle
    assert reproduced(bundle, monkeypatch)
    assert json.loads(Path(bundle, "call.json").read_text())["version"] == 1


def test_indices_on_another_axis_are_other_arguments():
    x, at = torch.arange(4.0).view(2, 2), torch.tensor([1, 0])
    assert compared(lambda: x[at], lambda: x[:, at]).first_difference.kind == "call"


def test_copies_lazy_modules_checkpoints_and_transforms_work_as_without():
    def run():
        torch.manual_seed(0)
        model = nn.Sequential(nn.LazyLinear(3), nn.Dropout())
        x = model(torch.ones(2, 3)).detach().requires_grad_()
        checkpoint(copy.deepcopy(model), x, use_reentrant=False).sum().backward()
        y = torch.func.vmap(torch.func.grad(lambda row: model.eval()(row).sum()))(x.grad)
        kept = torch.ones(4)
        torch.empty(2, out=kept[:2])
        results.append(sb.digest(torch.cat([x.grad.flatten(), y.flatten(), kept[2:]])))

    results = []
    run()
    assert compared(run).first_difference is None and len(set(results)) == 1


def test_a_trace_is_the_same_on_another_device():
    import torch._lazy.ts_backend

    def run(device, factor=2):
        x, y = torch.arange(12.0).view(3, 4), torch.full((4, 2), factor * 1.0)
        return lambda: (x.to(device) @ y.to(device)).relu().cpu()

    torch._lazy.ts_backend.init()
    found = compared(run("cpu"), run("lazy"))
    assert found.first_difference is None and "cpu    lazy" in str(found)
    assert compared(run("cpu"), run("lazy", 3)).first_difference.kind == "input"


def test_a_trace_holds_no_elements():
    x = torch.randn(100_000)
    with sb.torch.record("a.trace"):
        x.exp()
    assert Path("a.trace").stat().st_size < 2000


def test_no_file_is_lost_to_a_slip():
    compared(torch.ones(1).exp)
    Path("link").symlink_to("a.trace")
    Path("train.py").write_text("print(1)")
    Path("cut").write_bytes(Path("a.trace").read_bytes()[:-1] + b"?")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for file, against in [
        ("./a.trace", "a.trace"),
        ("link", "a.trace"),
        ("train.py", None),
        ("b.trace", "gone"),
        ("b.trace", "cut"),
    ]:
        with pytest.raises(ValueError), sb.torch.record(file, against=against):
            pytest.fail("the run began")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_exception_passes_and_leaves_a_trace_that_says_so():
    x = torch.ones(2)
    with sb.torch.record("a.trace"):
        x.exp().exp()
    with pytest.raises(KeyError), sb.torch.record("b.trace", against="a.trace") as run:
        x.exp()
        raise KeyError
    assert run.first_difference is None and "second run ended with KeyError" in str(run)
    with pytest.raises(KeyError), sb.torch.record("c.trace"):
        raise KeyError
    with pytest.raises(KeyError), sb.torch.record("d.trace", against="c.trace"):
        raise KeyError


def test_a_write_that_is_interrupted_leaves_a_trace_that_is_cut_short_and_not_damaged():
    class Interrupted(io.FileIO):
        def write(self, data):
            super().write(data[:20])
            raise KeyboardInterrupt

    x = torch.ones(2)
    with pytest.raises(KeyboardInterrupt), sb.torch.record("a.trace") as run:
        x.exp()
        run._log._writer._stream.close()
        run._log._writer._stream = Interrupted("a.trace", "a")
        x.exp()
    assert "cut short after 1 call" in diff_traces(Path("a.trace"), Path("a.trace")).text


def test_forked_workers_and_other_threads_stay_out_of_the_trace():
    model = made().eval()

    def run():
        data = torch.utils.data.TensorDataset(torch.arange(64.0).view(8, 8))
        loader = torch.utils.data.DataLoader(data, 4, num_workers=1, multiprocessing_context="fork")
        torch.manual_seed(0)
        for (x,) in loader:
            model(x)
        thread = threading.Thread(target=model, args=[x])
        thread.start()
        thread.join()

    found = compared(run)
    assert found.first_difference is None and "Another thread ran a module" in str(found)
    assert "aten.stack.default" not in {x.site.op for x in Trace(Path("b.trace")).events()}
