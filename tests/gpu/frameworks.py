"""Each array library behind the same few verbs, all acting on a stream of that library's own.

The streams are non-blocking, so CUDA does not order them against ours by itself. A stall is a
kernel that spins for about a tenth of a second, which turns a missing wait into wrong data.
"""

import importlib

import numpy as np

STALL_CYCLES = 200_000_000
SPIN = """
extern "C" __global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {}
}
"""


class Torch:
    def __init__(self):
        self.torch = importlib.import_module("torch")
        self.stream = self.torch.cuda.Stream()
        self.array_type = self.torch.Tensor

    def on_side_stream(self):
        return self.torch.cuda.stream(self.stream)

    def upload(self, host):
        array = self.torch.from_numpy(host).cuda()
        self.torch.cuda.synchronize()
        return array

    def queue_copy(self, target, source):
        target.copy_(source)

    def stall_side_stream(self):
        self.torch.cuda._sleep(STALL_CYCLES)

    def stall_default_stream(self):
        with self.torch.cuda.stream(self.torch.cuda.default_stream()):
            self.torch.cuda._sleep(STALL_CYCLES)

    def to_host(self, array):
        return array.cpu().numpy()

    def address(self, array):
        return array.data_ptr()


class Cupy:
    def __init__(self):
        self.cupy = importlib.import_module("cupy")
        self.stream = self.cupy.cuda.Stream(non_blocking=True)
        self.spin = self.cupy.RawKernel(SPIN, "spin")
        self.array_type = self.cupy.ndarray

    def on_side_stream(self):
        return self.stream

    def upload(self, host):
        array = self.cupy.asarray(host)
        self.cupy.cuda.runtime.deviceSynchronize()
        return array

    def queue_copy(self, target, source):
        target[...] = source

    def stall_side_stream(self):
        self.spin((1,), (1,), (np.int64(STALL_CYCLES),))

    def stall_default_stream(self):
        with self.cupy.cuda.Stream.null:
            self.spin((1,), (1,), (np.int64(STALL_CYCLES),))

    def to_host(self, array):
        return array.get(stream=self.stream)

    def address(self, array):
        return array.data.ptr


class Numba(Cupy):
    """Numba cannot make a non-blocking stream, so it borrows CuPy's."""

    def __init__(self):
        super().__init__()
        self.cuda = importlib.import_module("numba.cuda")
        self.borrowed = self.cuda.external_stream(self.stream.ptr)
        self.array_type = type(self.cuda.device_array(1))

    def upload(self, host):
        array = self.cuda.to_device(host, stream=self.borrowed)
        self.cuda.synchronize()
        return array

    def queue_copy(self, target, source):
        target.copy_to_device(source, stream=self.borrowed)

    def to_host(self, array):
        host = array.copy_to_host(stream=self.borrowed)
        self.borrowed.synchronize()
        return host

    def address(self, array):
        return array.__cuda_array_interface__["data"][0]


class Mock:
    """For the rehearsal. On the stand-in every stream is as late as it can be, with no stall."""

    def __init__(self):
        self.foreign = importlib.import_module("foreign")
        self.array_type = self.foreign.DlpackArray

    def on_side_stream(self):
        return self.foreign.side_stream()

    def upload(self, host):
        array = self.array_type.late(host)
        array.finish()
        return array

    def queue_copy(self, target, source):
        target.queue_write(source.queue_read())

    def stall_side_stream(self):
        pass

    def stall_default_stream(self):
        pass

    def to_host(self, array):
        return array.to_host()

    def address(self, array):
        return array.address


FRAMEWORKS = {"torch": Torch, "cupy": Cupy, "numba": Numba, "mock": Mock}
