"""The exact all-reduce over a back end's real transfers, in a group of one process."""

import os

import pytest
import torch
import torch.distributed as dist
from frameworks import STALL_CYCLES

import samebits as sb

# Long enough to travel in more pieces than are in flight at once.
LENGTH = 5_000_003


@pytest.fixture(scope="module")
def device(request, tmp_path_factory):
    backend = request.config.getoption("backend")
    # One rank needs no network, and the machine may have none.
    os.environ.update(NCCL_SOCKET_IFNAME="lo", GLOO_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
    store = (tmp_path_factory.mktemp("group") / "store").as_uri()
    dist.init_process_group(backend, store, world_size=1, rank=0)
    yield "cuda:0" if backend == "nccl" else "cpu"
    dist.destroy_process_group()


@pytest.fixture(params=["default stream", "side stream"])
def stream(request, device):
    is_side = request.param == "side stream" and device != "cpu"
    # With None, the context does nothing.
    with torch.cuda.stream(torch.cuda.Stream() if is_side else None):
        yield


@pytest.mark.usefixtures("stream")
@pytest.mark.parametrize("op", ["sum", "mean"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64], ids=str)
def test_the_result_is_that_of_the_cpu(device, op, dtype):
    terms = torch.randn(LENGTH, generator=torch.Generator().manual_seed(0)).to(dtype)
    # A sum of one term is that term, except for a NaN, which shows that our kernel saw it.
    terms[::1000] = sb.negative(torch.tensor(torch.nan, dtype=dtype))
    expected = sb.digest(getattr(sb, op)(terms[None], 0))
    assert expected != sb.digest(terms)
    tensor = terms.to(device, copy=True)
    if device != "cpu":
        with torch.cuda.stream(torch.cuda.default_stream()):
            torch.cuda._sleep(STALL_CYCLES)
    sb.torch.all_reduce(tensor, op)
    assert sb.digest(tensor) == expected


@pytest.mark.usefixtures("device")
def test_what_is_no_tensor_gets_as_far_as_our_own_error():
    with pytest.raises(TypeError, match="expected a dense tensor"):
        sb.torch.all_reduce([1.0])


def test_the_hook_hands_back_the_gradients(device):
    model = torch.nn.Linear(3, 1, bias=False).to(device)
    shared = torch.nn.parallel.DistributedDataParallel(model)
    shared.register_comm_hook(None, sb.torch.all_reduce_hook)
    shared(torch.tensor([[1.0, 2, 3], [10, 20, 30]], device=device)).sum().backward()
    assert model.weight.grad.tolist() == [[11, 22, 33]]


@pytest.mark.usefixtures("stream")
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64], ids=str)
def test_the_sum_of_gradients_is_that_of_the_cpu(device, dtype):
    # Sizes so far apart make some terms spill.
    generator = torch.Generator().manual_seed(0)
    scales = 2.0 ** torch.randint(-100, 100, (5, 10_003), generator=generator)
    terms = (torch.randn(scales.shape, generator=generator) * scales).to(dtype)
    parameter = torch.zeros_like(terms[0], device=device, requires_grad=True)
    total = sb.torch.GradientSum([parameter])
    for term in terms:
        parameter.grad = term.to(device)
        total.add()
    total.finish(mean=True)
    assert sb.digest(parameter.grad) == sb.digest(sb.mean(terms, 0))
