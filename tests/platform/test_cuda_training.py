"""PyTorch programs whose tensors pass for CUDA's: their bits, and what they ask of the driver."""

import sys
from collections import Counter
from pathlib import Path

import cuda_client as cuda
import harness
import pytest
import torch
import torch_on_standin
from images import Image
from plans import is_launch, planning, stalls
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

import samebits as sb

sys.path.append(str(harness.ROOT / "examples" / "pytorch"))

import gpt
from training import hash_of

EXACT_STATE = 1  # As in src/ops/sum/state.h.


@pytest.fixture
def disguised(isolated):
    return lambda function, *arguments: isolated(function, *arguments, STANDIN_EAGER=1)


def stepper(layers, batch):
    model = gpt.Model()
    model.blocks = torch.nn.Sequential(*(gpt.Block() for _ in range(layers)))
    optimiser = torch.optim.AdamW(model.parameters(), lr=3e-3)

    def step():
        starts = torch.randint(gpt.TOKENS, (batch, 1))
        text = (starts + 3 * torch.arange(gpt.CONTEXT + 1)) % gpt.TOKENS
        loss = functional.cross_entropy(model(text[:, :-1]).flatten(0, 1), text[:, 1:].flatten())
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        return loss.item()

    return model, step


def trained(is_on_cuda):
    if is_on_cuda:
        torch_on_standin.install()
    with sb.torch.reproducible():
        torch.manual_seed(0)
        model, step = stepper(1, 2)
        losses = [step(), step()]
    return losses, hash_of(model.state_dict().values())


def test_training_gives_the_bits_of_the_cpu(disguised):
    assert disguised(trained, True) == disguised(trained, False)


class PytorchsKernels(TorchDispatchMode):
    """Beneath our mode, it sees what is left to PyTorch, and takes each for one kernel."""

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        name = func.overloadpacket.__name__
        if name == "_local_scalar_dense":
            self.counts["waits"] += 1
        elif not (func.is_view or "empty" in name or name in ("set_", "_unsafe_view", "random_")):
            arrays = [x for x in (*args, result) if isinstance(x, torch.Tensor)]
            self.counts["launches"] += bool(arrays)
            self.counts["bytes"] += sum(x.nbytes for x in arrays)
        return result


def bytes_moved(launch, source):
    """A kernel moves each allocation that it is given once, unless it is a second pass.

    Those look at the results, or at a mark for each, and ordinary data leaves them nothing to redo.
    """
    name, groups, given = launch.split()
    is_second = name == "mend_masked" or f"#define SB_STATE {EXACT_STATE}\n" in source
    return int(groups) * 256 * 4 if is_second else int(given)


def counts_of_a_step(folder):
    """Of the example at 6 layers, width 384, context 256 and batch 64. No kernel is run."""
    torch_on_standin.install()
    gpt.WIDTH, gpt.HEADS, gpt.CONTEXT = 384, 6, 256
    sb.negative([1.0], device="cuda:0")  # The probe must really run.
    theirs = PytorchsKernels()
    with theirs, sb.torch.reproducible(), planning(f"{folder}/cold"):
        _, step = stepper(6, 64)
        step()
        theirs.counts.clear()
        with planning(f"{folder}/warm") as lines:
            step()
    ours = list(filter(is_launch, lines))
    labels = Path(folder, "launches").read_text().split()[-len(ours) :]
    sources = [Image.parse(Path(folder, f"{label}.image").read_bytes()).source for label in labels]
    return {
        "launches": len(ours) + theirs.counts["launches"],
        "bytes": sum(map(bytes_moved, ours, sources)) + theirs.counts["bytes"],
        "stalls": stalls(lines),
        "reads": theirs.counts["waits"],
    }


def test_the_launches_traffic_allocations_and_waits_of_a_step(isolated, tmp_path):
    counts = isolated(counts_of_a_step, str(tmp_path), STANDIN_EAGER=1, STANDIN_RECORD=tmp_path)
    print(counts)
    assert counts["stalls"] == []
    assert counts["reads"] == 1, "the script reads its loss, and nothing else may be read"
    assert 100 < counts["launches"] <= 700
    assert 10e9 < counts["bytes"] <= 35e9


def direct_call():
    torch_on_standin.install()
    x = torch.arange(12.0).reshape(3, 4).mT
    result = sb.exp(x)
    is_right = sb.digest(result) == sb.digest(sb.exp(x.numpy()))
    return is_right, x.data_ptr() in torch_on_standin.recorded, result.untyped_storage().resizable()


def test_a_result_is_pytorch_s_own_and_an_input_is_kept_for_its_stream(disguised):
    assert disguised(direct_call) == [True] * 3


def run_out_of_memory():
    torch_on_standin.install()
    with pytest.raises(RuntimeError) as error:
        sb.exp(torch.ones(1).expand(2**55))
    return str(error.value), sb.negative(torch.ones(1)).item()


def test_running_out_of_memory_is_pytorch_s_own_error(disguised):
    error, afterwards = disguised(run_out_of_memory)
    assert "DefaultCPUAllocator" in error
    assert afterwards == -1


def capture_layers():
    stream = torch_on_standin.install()
    x, other = torch.randn(2, 8, 40)
    with sb.torch.reproducible(), torch.no_grad():
        with cuda.capturing(stream) as replay:
            hidden = functional.layer_norm(x, (40,))
            result = functional.gelu(hidden)
            with pytest.raises(RuntimeError, match="every replay would repeat them"):
                functional.dropout(x)
        x.copy_(other)
        replay()
    return sb.digest(result) == sb.digest(sb.nn.gelu(sb.nn.layer_norm(other.numpy())))


def test_the_mode_is_captured_but_not_its_random_numbers(disguised):
    assert disguised(capture_layers)


def loss_with_target(target):
    torch_on_standin.install()
    with sb.torch.reproducible():
        return functional.nll_loss(torch.ones(2, 3), torch.tensor([1, target])).item()


def test_a_bad_target_fails_an_assertion_as_in_pytorch(isolated, disguised):
    assert disguised(loss_with_target, -100) == -1
    failed = isolated.attempt(loss_with_target, 3, STANDIN_EAGER=1)
    assert "__assertfail" in failed.stderr


def integer_products():
    x = torch.arange(6).reshape(2, 3)
    torch_on_standin.install()
    moved, cpu = [], torch.Tensor.cpu
    torch.Tensor.cpu = lambda y: moved.append(y) or cpu(y)
    with sb.torch.reproducible():
        out = torch.mm(x, x.mT, out=torch.empty(0, dtype=torch.int64))
        return (x @ x.mT).tolist(), out.addmm_(x, x.mT, beta=2).tolist(), len(moved)


def test_integer_products_go_by_the_cpu_since_pytorch_has_none_on_cuda(disguised):
    assert disguised(integer_products) == [[[5, 14], [14, 50]], [[15, 42], [42, 150]], 7]
