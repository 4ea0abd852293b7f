"""PyTorch's tensors of the CPU, passed off as CUDA tensors that live on one stream of the stand-in.

Our kernels run on their memory, which PyTorch's allocator gives. PyTorch's own kernels do not
queue, so the stand-in must run with STANDIN_EAGER.
"""

import ctypes
from types import SimpleNamespace

import cuda_client as cuda
import foreign
import torch

from samebits._arrays import torch_cuda
from samebits.torch.lowering import program

CPU = torch.device("cpu")

_streams, _captured = [], []

recorded = []
"""The address of each tensor that was given to `record_stream`."""


class _Cuda:
    type = "cuda"

    def __str__(self):
        return "cuda:0"

    def __eq__(self, other):
        return other == CPU


def _reachable(storage):
    # PyTorch keeps the memory of a graph for its replays.
    if cuda.is_capturing(_streams[0]):
        _captured.append(storage)
    if storage.nbytes():
        with cuda.on_device(0):
            cuda.call("cuMemHostRegister_v2", storage.data_ptr(), storage.nbytes(), 0)
    return storage


def _to_dlpack(x):
    _reachable(x.untyped_storage())
    capsule = torch._C._to_dlpack(x)
    foreign.described_by(capsule).device_type = ctypes.c_int32(foreign.DLPACK_CUDA)
    return capsule


def install():
    """Returns the stream."""
    with cuda.on_device(0):
        _streams.append(stream := cuda.new_stream())
    run, allocate, storage = program.CallProgram.run, program.allocate, torch.UntypedStorage

    # Our module alone sees these, since PyTorch itself must go on believing in the CPU.
    disguised = SimpleNamespace(**vars(torch))
    disguised.cuda = SimpleNamespace(
        current_stream=lambda device: SimpleNamespace(cuda_stream=stream),
        is_current_stream_capturing=lambda: cuda.is_capturing(stream),
    )
    disguised.utils = SimpleNamespace(dlpack=SimpleNamespace(to_dlpack=_to_dlpack))
    disguised.UntypedStorage = lambda size, device: _reachable(storage(size, device=device))
    torch_cuda.sys = SimpleNamespace(modules={"torch": disguised})
    torch_cuda.holds = lambda x: True
    torch.Tensor.record_stream = lambda x, on: recorded.append(x.data_ptr())

    program.CallProgram.host_call = lambda self, **_: None
    program.CallProgram.run = lambda self, x, out, _, *rest: run(self, x, out, _Cuda(), *rest)
    program.allocate = lambda form, home: allocate(form, CPU)
    return stream
