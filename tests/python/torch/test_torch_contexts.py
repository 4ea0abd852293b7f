"""Where reproducible() holds: in threads, tasks, generators, workers and backward passes."""

import asyncio
import contextlib
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

import samebits as sb
from samebits.torch import NotReproducible, reproducible
from torch_values import CANCELLING, assert_same_tensors, is_inside, noise

STRESS = Path(__file__).parents[1] / "support" / "torch_stress.py"


@pytest.fixture(autouse=True)
def ends_outside():
    yield
    assert not is_inside() and torch._C._len_torch_dispatch_stack() == 0


def in_another_thread(function, *args):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *args).result()


def is_strict():
    try:
        CANCELLING.i0()
    except NotReproducible:
        return True
    return False


def test_threads_and_tasks_enter_and_leave_in_any_order():
    subprocess.run([sys.executable, STRESS, "2"], check=True)


def test_the_inner_setting_holds():
    with reproducible():
        with pytest.warns(RuntimeWarning, match="i0"), reproducible(strict=False):
            assert is_inside() and not is_strict()
            with reproducible():
                assert is_strict()
        assert is_strict()


@pytest.mark.filterwarnings("ignore:PyTorch itself")
@pytest.mark.parametrize("also", [contextlib.nullcontext, torch.inference_mode, sb.torch.audit])
def test_tasks_that_leave_out_of_order_keep_their_own_settings(also):
    async def inside(strict, pauses):
        with reproducible(strict=strict):
            for _ in range(pauses):
                await asyncio.sleep(0)
                assert is_inside() and is_strict() == strict

    async def beside(pauses):
        with also():
            for _ in range(pauses):
                await asyncio.sleep(0)

    async def main():
        await asyncio.gather(inside(True, 1), inside(False, 3), beside(5))
        await asyncio.gather(beside(1), inside(True, 3))

    asyncio.run(main())


def test_a_context_may_be_closed_by_another_thread():
    context = reproducible()
    context.__enter__()
    in_another_thread(context.__exit__, None, None, None)
    assert not is_inside()
    assert reproducible()(is_inside)()


def test_a_decorated_generator_is_inside_and_its_caller_is_not():
    seen = []

    @reproducible()
    def generate():
        try:
            seen.append((yield is_inside()))
            yield is_inside()
        except KeyError:
            yield is_inside()
        finally:
            seen.append(is_inside())
        return "done"

    generator = generate()
    assert next(generator) and not is_inside()
    assert in_another_thread(generator.send, "sent") and generator.throw(KeyError())
    with pytest.raises(StopIteration, match="done"):
        next(generator)
    unfinished = generate()
    next(unfinished)
    unfinished.close()
    assert seen == ["sent", True, True]


def test_another_decorator_may_hide_the_kind_of_function():
    async def report():
        return is_inside()

    assert asyncio.run(reproducible()(lambda: report())())
    assert next(reproducible()(lambda: (is_inside() for _ in range(1)))())


def test_a_generator_keeps_the_context_that_it_is_paused_in():
    @reproducible()
    def generate():
        with reproducible(strict=False):
            yield is_strict()
            yield is_strict()
        yield is_strict()

    with pytest.warns(RuntimeWarning, match="i0"):
        assert [(strict, is_inside()) for strict in generate()] == [(0, 0), (0, 0), (1, 0)]


def test_decorated_coroutines_are_inside_with_the_tasks_that_they_start():
    async def report():
        await asyncio.sleep(0)
        return is_inside()

    @reproducible()
    async def decorated():
        return [await report(), *await asyncio.gather(report(), report())]

    @reproducible()
    async def stream():
        for _ in range(2):
            yield await report()

    async def consume():
        return [(item, is_inside()) async for item in stream()]

    async def main():
        return await asyncio.gather(decorated(), report(), consume())

    assert asyncio.run(main()) == [[True] * 3, False, [(True, False)] * 2]


def test_streams_that_the_loop_closes_end_inside():
    seen = []

    @reproducible()
    async def stream():
        try:
            yield
        finally:
            await asyncio.sleep(0)
            seen.append(is_inside())

    async def main():
        asyncio.get_running_loop().set_exception_handler(lambda _, error: seen.append(error))
        for each in streams:
            await anext(each)

    streams = [stream() for _ in range(8)]
    asyncio.run(main())
    assert seen == [True] * 8


def test_a_closed_generator_frees_its_last_item():
    @reproducible()
    def generate():
        yield torch.ones(1)

    generator = generate()
    item = weakref.ref(next(generator))
    generator.close()
    assert item() is None


class Spread(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        result = x.repeat(3)
        result.max()
        return result

    @staticmethod
    def backward(ctx, grad):
        return grad.sum(0, keepdim=True)


class SpreadInPlace(torch.autograd.Function):
    @staticmethod
    def forward(ctx, result, x):
        ctx.view = result.view(-1).add_(x)
        ctx.mark_dirty(result)
        return result

    @staticmethod
    def backward(ctx, grad):
        return grad, grad.sum(0, keepdim=True)


def written_through_a_view(x):
    result = torch.zeros(4)
    result[1:].add_(x)
    return result[1:]


# Each repeats one element three times, so its gradient is a sum.
SPREADS = {
    "arithmetic": lambda x: x * torch.ones(3),
    "view": lambda x: x.expand(3),
    "write": written_through_a_view,
    "function": Spread.apply,
    "function in place": lambda x: SpreadInPlace.apply(torch.zeros(3), x),
    "checkpoint": lambda x: checkpoint(lambda x: x * torch.ones(3), x, use_reentrant=True),
}


@pytest.mark.parametrize("name", SPREADS)
def test_a_backward_pass_after_the_block_is_inside(name):
    x, plain = (torch.ones(1, requires_grad=True) for _ in range(2))
    with reproducible():
        y = SPREADS[name](x)
    loss = (y * CANCELLING).sum()
    del y
    SPREADS[name](plain).backward(CANCELLING)
    loss.backward()
    assert (x.grad, plain.grad) == (1, 0)


@pytest.mark.parametrize("reentrant", [False, True])
@pytest.mark.parametrize("place", [contextlib.nullcontext, reproducible])
def test_a_checkpoint_is_recomputed_where_it_ran(place, reentrant):
    x = torch.ones(64, requires_grad=True)
    with place():
        y = checkpoint(F.dropout, x, use_reentrant=reentrant)
    with reproducible():
        loss = y.sum()
    loss.backward()
    assert torch.equal(x.grad, y)


def test_a_backward_pass_in_another_thread_is_inside():
    x = torch.ones(1, requires_grad=True)
    with reproducible():
        loss = (x * CANCELLING).sum()
        assert in_another_thread(torch.autograd.grad, loss, x) == (1,)


def test_a_vector_jacobian_product_after_the_block_is_inside():
    with reproducible():
        _, pull_back = torch.func.vjp(SPREADS["arithmetic"], torch.ones(1))
    assert pull_back(CANCELLING) == (1,)


def test_a_transform_of_a_function_that_enters_has_its_backward_pass_inside():
    def plain(x):
        return (x * CANCELLING).sum()

    x, one = torch.ones(1), torch.tensor(1.0)
    functions = [plain, reproducible()(plain), reproducible()(plain), plain]
    pull_backs = [torch.func.vjp(function, x)[1] for function in functions]
    assert [pull_back(one)[0] for pull_back in pull_backs] == [0, 1, 1, 0]
    for transform in torch.func.grad, torch.func.jacrev:
        assert [transform(function)(x) for function in functions] == [0, 1, 1, 0]


def test_a_backward_pass_after_the_block_keeps_its_strictness():
    def loss(strict):
        with reproducible(strict=strict):
            y = noise(3).requires_grad_() * 2
        return y.i0().sum()

    with pytest.raises(NotReproducible, match="special_i1"):
        loss(strict=True).backward()
    with pytest.warns(RuntimeWarning, match="special_i1"):
        loss(strict=False).backward()


class Probe:
    """A data set that tells where it is read."""

    started = False

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return is_inside(), Probe.started


def note_start(worker):
    Probe.started = is_inside()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_loaders_workers_are_inside(method):
    options = {"multiprocessing_context": method, "worker_init_fn": note_start}
    loader = DataLoader(Probe(), None, num_workers=1, **options)
    with reproducible():
        assert list(loader) == [[True, True]] * 2
    assert loader.worker_init_fn is note_start


@pytest.mark.filterwarnings("ignore:.*fork")
def test_persistent_workers_from_the_other_side_start_again():
    options = {"multiprocessing_context": "fork", "persistent_workers": True}
    loader = DataLoader(Probe(), None, num_workers=1, **options)
    assert [inside for inside, _ in loader] == [False] * 2
    with reproducible():
        assert [inside for inside, _ in loader] == [True] * 2
        assert iter(loader) is iter(loader)
    assert [inside for inside, _ in loader] == [False] * 2
    assert iter(loader) is iter(loader)


FLUSHING = """
import torch, samebits as sb
tiny = torch.tensor([1] * 200_000, dtype=torch.int32).view(torch.float32)
torch.set_num_threads(2)

def gradient():
    x = tiny.clone().requires_grad_()
    x.relu().sum().backward()
    return x.grad

def check():
    for ones in gradient(), tiny > 0, tiny.sign(), tiny.ceil(), torch.bucketize(tiny, tiny[:1] * 0):
        assert ones.min() == 1
    assert tiny.count_nonzero() == len(tiny) and torch.tensor(1e-40).item() > 0

with sb.torch.reproducible():
    torch.set_flush_denormal(True)
    assert torch.tensor(1e-40).relu() > 0
assert gradient().max() == 0
with sb.torch.reproducible():
    check()
assert gradient().max() == 0
torch.set_flush_denormal(False)
# With GNU's OpenMP, PyTorch's other thread goes on flushing.
with sb.torch.reproducible():
    check()
"""


def test_flushing_subnormals_changes_nothing_inside():
    # It changes PyTorch's threads for good, and must come before they start.
    subprocess.run([sys.executable, "-c", FLUSHING], check=True)


def test_few_comparisons_leave_pytorchs_pool_alone(monkeypatch):
    """GNU's OpenMP hangs if it is started both before a fork and after it."""
    starts = []
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr(sb._core, "hold_float_mode_in_team", lambda _, held: starts.append(held))
    x = noise(300)
    with reproducible():
        torch.bucketize(x[:1], x), torch.searchsorted(x, 0.5), x.gt(x[None])
        assert not starts
        x.gt(x[:, None])
    assert starts == [True, False]


@pytest.mark.filterwarnings("ignore:.*nested tensors")
def test_a_nested_tensor_is_left_to_pytorch_where_that_is_allowed():
    x, weight = torch.nested.nested_tensor([noise(2, 3), noise(4, 3)]), noise(5, 3)
    with reproducible(), pytest.raises(NotReproducible, match="not dense"):
        F.linear(x, weight)
    with pytest.warns(RuntimeWarning, match="not dense"), reproducible(strict=False):
        got = F.linear(x, weight)
    assert_same_tensors(got.unbind(), F.linear(x, weight).unbind())
