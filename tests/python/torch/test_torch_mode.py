"""What reproducible() computes, what it lets through and what it refuses."""

import copy
import re
import threading
import warnings

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

import oracle
import samebits as sb
from samebits.torch import NotReproducible, reproducible
from torch_values import CANCELLING, noise


def ties(*shape):
    return torch.from_numpy(np.random.default_rng(0).integers(-2, 3, shape).astype(np.float32))


def assert_same(got, want):
    got, want = (x if isinstance(x, tuple) else (x,) for x in (got, want))
    oracle.assert_same_bits(*(tuple(np.asarray(x) for x in side) for side in (got, want)))


@pytest.mark.parametrize(
    ("theirs", "op", "arguments"),
    [
        (lambda x: torch.mode(x, 1), "mode", {"axis": 1}),
        (lambda x: x.argmax(0, keepdim=True), "argmax", {"axis": 0, "keepdims": True}),
        (lambda x: x.topk(7, largest=False), "topk", {"k": 7, "largest": False}),
        (lambda x: x.kthvalue(30), "kthvalue", {"k": 30}),
        (lambda x: x.median(1), "median_low", {"axis": 1}),
        (lambda x: x.argsort(descending=True), "argsort", {"descending": True}),
        (lambda x: x.cummax(1), "cummax", {"axis": 1}),
    ],
)
def test_selections_break_ties_our_way(device, theirs, op, arguments):
    x = ties(5, 100)
    with reproducible(device=device):
        got = theirs(x)
    assert_same(got, getattr(oracle, op)(x.numpy(), **arguments))


@pytest.mark.parametrize(
    ("theirs", "op", "arguments"),
    [
        (torch.sum, "sum", {}),
        (lambda x: x.mean((0, 1)), "mean", {"axis": (0, 1)}),
        (lambda x: x.std(1), "std", {"axis": 1, "correction": 1}),
        (lambda x: x.norm(), "norm", {}),
        (lambda x: x.cumsum(1), "cumsum", {"axis": 1}),
        (torch.erf, "erf", {}),
        (torch.fft.rfft, "rfft", {}),
        (lambda x: x.to(torch.float16), "astype", {"dtype": "float16"}),
    ],
)
def test_arithmetic_is_ours(theirs, op, arguments):
    x = noise(5, 100)
    with reproducible():
        got = theirs(x)
    assert_same(got, getattr(oracle, op)(x.numpy(), **arguments))


def test_a_cast_rounds_once():
    # Through float32, as PyTorch goes, this becomes a tie and rounds down.
    x = torch.tensor([1 + 2**-11 + 2**-30], dtype=torch.float64)
    with reproducible():
        assert x.half().item() == torch.zeros(1).half().copy_(x).item() == 1 + 2**-10
        assert torch.tensor([1e30, torch.nan]).int().tolist() == [2**31 - 1, 0]


@pytest.mark.parametrize(
    "function",
    [
        lambda: torch.arange(5) / 2,
        lambda: torch.arange(5) * 0.5,
        lambda: ties(3).half() + ties(3).bfloat16(),
        lambda: ties(3).half() * torch.tensor(2, dtype=torch.float64),
        lambda: ties(3) * 1j,
        lambda: (ties(3) > 0).sum(),
        lambda: ties(3).half().sum(dtype=torch.float64),
        lambda: torch.cat([ties(3), torch.arange(2)]),
        lambda: torch.where(ties(3) > 0, ties(3).double(), 1),
        lambda: torch.add(ties(3), 1, out=torch.zeros(0, dtype=torch.float64)),
        lambda: ties(2, 3, 4).permute(2, 0, 1) + 1,
        lambda: torch.zeros(5, 0) @ torch.zeros(0, 3),
        lambda: F.linear(torch.zeros(0, 3), ties(4, 3), ties(4)),
        lambda: F.batch_norm(torch.zeros(0, 3), None, None, training=True),
        lambda: torch.linspace(0, 8, 5, dtype=torch.int32),
    ],
)
def test_types_shapes_and_layouts_are_pytorchs(function):
    with reproducible():
        got = function()
    torch.testing.assert_close(got, function(), rtol=0, atol=0, check_stride=True)


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda: torch.i0(CANCELLING), "aten.i0"),
        (lambda: torch.linalg.svdvals(CANCELLING[None]), "aten._linalg_svd"),
        (lambda: CANCELLING.clone().nextafter_(CANCELLING), "aten.nextafter_"),
        (lambda: CANCELLING.var(correction=-1), "negative correction"),
        (lambda: torch.arange(0.5, 4, dtype=torch.int64), "not whole"),
    ],
)
def test_what_is_not_covered_is_named(function, name):
    with pytest.raises(NotReproducible, match=name), reproducible():
        function()
    with pytest.warns(RuntimeWarning, match=name), reproducible(strict=False):
        function()


@pytest.mark.parametrize("name", ["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu"])
def test_casts_to_float8_and_back_are_ours(name):
    # PyTorch rounds the first twice, and its releases differ on the second.
    x = torch.tensor([[1.0625 + 2**-40, 1e6], [-0.3, 1.5 - 2**-40]], dtype=torch.float64).T
    with reproducible():
        narrow = x.to(getattr(torch, f"float8_{name}"))
        back = narrow.float()
    want = oracle.astype(x.numpy(), f"float8_{name}")
    assert_same(narrow.view(torch.uint8), want.view(np.uint8))
    assert_same(back, oracle.astype(want, np.float32))


def test_one_warning_at_the_end_lists_each_lapse_once():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with reproducible(strict=False):
            got = [CANCELLING.i0(), CANCELLING.i0(), CANCELLING.frexp(), CANCELLING.sum()]
            assert caught == []
    (warning,) = caught
    assert re.findall(r"aten\.\w+", str(warning.message)) == ["aten.i0", "aten.frexp"]
    assert warning.filename == __file__
    assert torch.equal(got[0], CANCELLING.i0()) and got[3] == 1


def test_another_librarys_optimiser_that_forks_by_device_must_be_told_which_way():
    class Lion(torch.optim.Optimizer):
        def step(self):
            pass

    weight = nn.Parameter(noise(3))
    weight.grad = noise(3)
    with reproducible():
        Lion([weight], {"foreach": False}).step()
        with pytest.raises(NotReproducible, match="Lion"):
            Lion([weight], {"foreach": None}).step()


def test_it_is_a_decorator_and_ends_with_its_block():
    total = reproducible()(torch.sum)
    assert [total(CANCELLING), total(CANCELLING)] == [1, 1]
    with pytest.raises(ZeroDivisionError), reproducible():
        with reproducible():
            pass
        assert CANCELLING.sum() == 1
        raise ZeroDivisionError
    assert CANCELLING.sum() == 0


def test_another_thread_is_left_alone():
    x, layer, seen = noise(4, 5, 600), nn.Linear(600, 7), []
    with reproducible():
        thread = threading.Thread(target=lambda: seen.extend([CANCELLING.sum(), layer(x)]))
        thread.start()
        thread.join()
    assert seen[0] == 0 and torch.equal(seen[1], layer(x))


def test_an_absent_device_is_an_error_at_once():
    with pytest.raises(sb.DeviceError), reproducible(device="opencl:99"):
        pass


def test_bad_arguments_raise_pytorchs_kind_of_error():
    with reproducible():
        for call in (lambda: ties(2, 3) @ ties(2, 3), lambda: ties(2) + ties(3)):
            with pytest.raises(RuntimeError):
                call()
        with pytest.raises(IndexError):
            F.cross_entropy(ties(2, 3), torch.tensor([0, 3]))


def test_a_write_in_place_still_spoils_a_saved_tensor():
    with reproducible(), pytest.raises(RuntimeError, match="modified by an inplace"):
        y = noise(3).requires_grad_().exp()
        y.mul_(2).sum().backward()


def test_the_generators_state_repeats_a_draw():
    with reproducible():
        torch.manual_seed(3)
        state, first, second = torch.get_rng_state(), torch.randn(9), torch.randn(9)
        torch.set_rng_state(state)
        assert torch.equal(torch.randn(9), first) and not torch.equal(first, second)


def test_checkpointing_changes_no_gradient():
    def gradient(call):
        torch.manual_seed(0)
        x = noise(4, 8).requires_grad_()
        call(
            nn.Sequential(nn.Linear(8, 8), nn.Dropout(), nn.RMSNorm(8)), x
        ).square().sum().backward()
        return x.grad

    with reproducible():
        again = gradient(lambda model, x: checkpoint(model, x, use_reentrant=False))
        assert torch.equal(again, gradient(lambda model, x: model(x)))


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (lambda: nn.Linear(300, 7), (4, 5, 300)),
        (lambda: nn.Conv2d(30, 8, 3, padding=1), (4, 30, 6, 6)),
        (lambda: nn.TransformerEncoderLayer(32, 4, 64, batch_first=True), (4, 5, 32)),
        (lambda: nn.Sequential(nn.RMSNorm(33), nn.BatchNorm1d(5), nn.GELU()), (4, 5, 33)),
    ],
)
def test_layout_batch_and_grad_mode_change_no_bit(layer, shape):
    model, x = layer().eval(), noise(*shape)
    with reproducible():
        want = model(x)
        assert torch.equal(model(x.transpose(0, -1).contiguous().transpose(0, -1)), want)
        assert torch.equal(model(x[2:3]), want[2:3])
        for mode in (torch.no_grad, torch.inference_mode):
            with mode():
                assert torch.equal(model(x), want)


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (lambda: nn.TransformerEncoderLayer(8, 2, 16, 0, "gelu"), (3, 2, 8)),
        (lambda: nn.Sequential(nn.ConvTranspose2d(4, 6, 3, 2), nn.GroupNorm(2, 6)), (2, 4, 5, 5)),
        (lambda: nn.Sequential(nn.AdaptiveAvgPool2d(3), nn.AdaptiveMaxPool2d(2)), (2, 4, 7, 8)),
        (lambda: nn.Sequential(nn.Conv1d(4, 4, 3), nn.MaxPool1d(2), nn.AvgPool1d(2)), (2, 4, 19)),
        (lambda: nn.Sequential(nn.InstanceNorm1d(4), nn.ReLU6(), nn.LogSoftmax(1)), (2, 4, 9)),
    ],
)
def test_float64_results_and_gradients_are_pytorchs(layer, shape):
    def run(model):
        x = noise(*shape, dtype=torch.float64).requires_grad_()
        y = model(x)
        upstream = noise(*y.shape, dtype=torch.float64)
        return y, torch.autograd.grad(y, [x, *model.parameters()], upstream)

    model = layer().double()
    want = run(copy.deepcopy(model))
    with reproducible():
        got = run(model)
    torch.testing.assert_close(got, want, rtol=1e-10, atol=1e-12)


def test_weights_mapped_from_a_file_need_not_be_aligned():
    def trained(weight):
        weight = nn.Parameter(weight.copy_(noise(4, 3)))
        with reproducible():
            F.linear(noise(2, 3), weight).sum().backward()
            torch.optim.AdamW([weight]).step()
            return weight.detach().mul_(3)

    mapped = torch.frombuffer(bytearray(49), dtype=torch.float32, offset=1).view(4, 3)
    trained(mapped)
    assert mapped.data_ptr() % 4 and torch.equal(mapped, trained(torch.zeros(4, 3)))
    assert sb.digest(sb.sum(mapped)) == sb.digest(sb.sum(mapped.clone()))
    with pytest.raises(ValueError, match="aligned"):
        sb.add(mapped, 1, out=mapped)


def test_a_lazy_conjugate_is_written_in_place():
    z = torch.tensor([1 + 2j])
    with reproducible():
        z.conj().add_(1j)
    assert z.item() == 1 + 1j
