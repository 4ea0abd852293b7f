"""As much of CuPy as we call: a current device, a current stream on each, and a memory pool."""

import sys
from collections import defaultdict
from types import SimpleNamespace

import cuda_client as cuda
import foreign

_devices = [0]
_streams = {}
_idle = defaultdict(list)

given = set()
"""Every address that the pool has given out."""


class Device(int):
    id = property(int)

    def __enter__(self):
        _devices.append(int(self))

    def __exit__(self, *_):
        _devices.pop()


class _Block:
    def __init__(self, size):
        self._idle = _idle[_devices[-1], size]
        with cuda.on_device(_devices[-1]), cuda.beside_capture():
            self.ptr = self._idle.pop() if self._idle else cuda.allocate(size)
        given.add(self.ptr)

    def __del__(self):
        self._idle.append(self.ptr)


class Array(foreign.DlpackArray):
    __module__ = "cupy"

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.device = Device(self.device)

    def __dlpack__(self, *, stream):
        assert _devices[-1] == self.device, "another device is current"
        if stream == self.stream:
            return self.capsule()
        return super().__dlpack__(stream=stream)


def asarray(host, device=0):
    with foreign.on_stream(device, stream_of(device)):
        return Array.late(host)


def stream_of(device):
    if device not in _streams:
        with cuda.on_device(device):
            _streams[device] = cuda.new_stream()
    return _streams[device]


def _from_dlpack(x):
    with foreign.on_stream(_devices[-1], stream_of(_devices[-1])):
        plain = foreign.from_dlpack(x)
        return Array(plain.address, plain.shape, plain.dtype, plain.owner)


def install():
    current = SimpleNamespace(
        Device=Device,
        alloc=_Block,
        get_current_stream=lambda: SimpleNamespace(ptr=stream_of(_devices[-1])),
    )
    sys.modules["cupy"] = SimpleNamespace(cuda=current, from_dlpack=_from_dlpack)
