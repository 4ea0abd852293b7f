"""Each array library behind the same few verbs, all acting on a stream of that library's own.

The streams are non-blocking, so CUDA does not order them against ours by itself. A stall is a
kernel that spins for about a tenth of a second, which turns a missing wait into wrong data.
"""

import importlib
import os
import weakref
from contextlib import nullcontext

import numpy as np

import samebits as sb

# The first use of a kernel or of a size of buffer may wait for the whole device, and hide a race.
ROUNDS = range(3)
STALL_CYCLES = 200_000_000
SPIN = """
extern "C" __global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {}
}
"""


def sample(seed):
    return np.random.default_rng(seed).normal(size=(64, 5000)).astype(np.float32)


class Framework:
    device = "cuda:0"

    def place_ours(self, host):
        return sb.to_device(host, self.device)

    def read(self, result):
        return result.numpy() if isinstance(result, sb.Tensor) else self.to_host(result)


class Torch(Framework):
    def __init__(self):
        self.torch = importlib.import_module("torch")
        self.stream = self.torch.cuda.Stream()
        self.array_type = self.torch.Tensor

    def on_side_stream(self):
        return self.torch.cuda.stream(self.stream)

    def on_another_stream(self):
        return self.torch.cuda.stream(self.torch.cuda.default_stream())

    def upload(self, host):
        array = self.torch.from_numpy(host).cuda()
        self.finish()
        return array

    def finish(self):
        self.torch.cuda.synchronize()

    def queue_zeros_like(self, host):
        return self.torch.zeros(host.nbytes, dtype=self.torch.uint8, device=self.device)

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


class Cupy(Framework):
    def __init__(self):
        self.cupy = importlib.import_module("cupy")
        self.stream = self.cupy.cuda.Stream(non_blocking=True)
        self.spin = self.cupy.RawKernel(SPIN, "spin")
        self.array_type = self.cupy.ndarray

    def on_side_stream(self):
        return self.stream

    def on_another_stream(self):
        return self.cupy.cuda.Stream.null

    def upload(self, host):
        array = self.cupy.asarray(host)
        self.finish()
        return array

    def finish(self):
        self.cupy.cuda.runtime.deviceSynchronize()

    def queue_zeros_like(self, host):
        return self.cupy.zeros(host.shape, host.dtype)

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

    def queue_zeros_like(self, host):
        return self.cuda.to_device(np.zeros_like(host), stream=self.borrowed)

    def queue_copy(self, target, source):
        target.copy_to_device(source, stream=self.borrowed)

    def to_host(self, array):
        host = array.copy_to_host(stream=self.borrowed)
        self.borrowed.synchronize()
        return host

    def address(self, array):
        return array.__cuda_array_interface__["data"][0]


class JaxOnCpu(Framework):
    """For the rehearsal. JAX chooses its own streams, and its arrays cannot be written."""

    device = "cpu"
    platform = "cpu"

    def __init__(self):
        self.jax = importlib.import_module("jax")
        self.jax.config.update("jax_enable_x64", True)
        self.array_type = self.jax.Array
        self.home = self.jax.devices(self.platform)[0]

    def on_side_stream(self):
        return nullcontext()

    on_another_stream = on_side_stream

    def upload(self, host):
        return self.jax.device_put(host, self.home).block_until_ready()

    def finish(self):
        self.jax.block_until_ready(self.jax.live_arrays(self.platform))

    def queue_zeros_like(self, host):
        return self.jax.numpy.zeros(host.shape, host.dtype, device=self.home)

    def stall_default_stream(self):
        pass

    def to_host(self, array):
        return np.asarray(array)

    def address(self, array):
        return array.unsafe_buffer_pointer()


class Jax(JaxOnCpu):
    """JAX cannot reach the default stream, so CuPy stalls it."""

    device = "cuda:0"
    platform = "cuda"

    def __init__(self):
        # It would otherwise take three quarters of the memory as it starts.
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        super().__init__()
        self.stall_default_stream = Cupy().stall_default_stream


class Mock(Framework):
    """For the rehearsal. On the stand-in every stream is as late as it can be, with no stall."""

    def __init__(self):
        self.foreign = importlib.import_module("foreign")
        self.array_type = self.foreign.DlpackArray
        self.freed = None

    def on_side_stream(self):
        return self.foreign.side_stream()

    on_another_stream = on_side_stream

    def upload(self, host):
        array = self.array_type.late(host)
        array.finish()
        self.freed = None
        self.watch = weakref.ref(array, lambda _, at=array.address: setattr(self, "freed", at))
        return array

    def finish(self):
        with self.foreign.cuda.on_device(0):
            self.foreign.cuda.call("cuCtxSynchronize")

    def queue_zeros_like(self, host):
        """In the place of the last upload, if that has been dropped."""
        if self.freed is not None:
            successor = self.array_type(self.freed, host.shape, host.dtype)
            successor.queue_write(np.zeros_like(host))
            successor.finish()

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


FRAMEWORKS = {
    "torch": Torch,
    "cupy": Cupy,
    "numba": Numba,
    "jax": Jax,
    "jax-on-cpu": JaxOnCpu,
    "mock": Mock,
}
