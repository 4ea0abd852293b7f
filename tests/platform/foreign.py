"""Another library's CUDA arrays, which do their work on a stream of their own.

As with PyTorch and CuPy, there is a current stream, and a `from_dlpack` beside the array's class.
"""

import ctypes
from contextlib import contextmanager

import cuda_client as cuda
import numpy as np

DLPACK_CUDA = 2
_DLPACK_KINDS = "iuf--cb"  # By DLPack's code. NumPy lacks the two in between.
_CAPSULE_NAME = b"dltensor"

_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
_open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

_current = []
_exported = {}


@ctypes.CFUNCTYPE(None, ctypes.c_void_p)
def _end_export(address):
    del _exported[address]


class _ManagedTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_uint64),
        ("device_type", ctypes.c_int32),
        ("device", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("kind", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
    )


def described_by(capsule):
    return _ManagedTensor.from_address(_open_capsule(capsule, _CAPSULE_NAME))


def side_stream(device=0):
    with cuda.on_device(device):
        return on_stream(device, cuda.new_stream())


@contextmanager
def on_stream(device, stream):
    _current.append((device, stream))
    try:
        yield stream
    finally:
        _current.pop()


class _Array:
    """Contiguous. No context is current between calls, so samebits must bring its own."""

    def __init__(self, address, shape, dtype, owner=None):
        self.address, self.shape, self.dtype, self.owner = address, shape, dtype, owner
        self.device, self.stream = _current[-1]

    @classmethod
    def late(cls, host, offset=0):
        """An array whose elements are still on their way, `offset` bytes into its allocation."""
        with cuda.on_device(_current[-1][0]):
            array = cls(cuda.allocate(offset + host.nbytes) + offset, host.shape, host.dtype)
        array.queue_write(host)
        return array

    def queue_write(self, host):
        with cuda.on_device(self.device):
            cuda.queue_upload(self.address, host, self.stream)

    def queue_read(self):
        with cuda.on_device(self.device):
            return cuda.queue_download(np.zeros(self.shape, self.dtype), self.address, self.stream)

    def is_busy(self):
        with cuda.on_device(self.device):
            return cuda.is_busy(self.stream)

    def finish(self):
        with cuda.on_device(self.device):
            cuda.finish(self.stream)

    def to_host(self):
        host = self.queue_read()
        self.finish()
        return host


class OpaqueArray(_Array):
    """Like JAX's: it speaks only DLPack, so nothing tells which stream it works on."""

    def __dlpack_device__(self):
        return DLPACK_CUDA, self.device

    def __dlpack__(self, *, stream=None):
        assert stream != 0, "DLPack forbids stream 0"
        with cuda.on_device(self.device):
            cuda.order(self.stream, stream or cuda.LEGACY_STREAM)
        return self.capsule()

    def capsule(self):
        tensor = _ManagedTensor(
            data=self.address,
            device_type=DLPACK_CUDA,
            device=self.device,
            rank=len(self.shape),
            kind=_DLPACK_KINDS.index(self.dtype.kind),
            bits=8 * self.dtype.itemsize,
            lanes=1,
            shape=(ctypes.c_int64 * len(self.shape))(*self.shape),
            deleter=ctypes.cast(_end_export, ctypes.c_void_p),
        )
        _exported[ctypes.addressof(tensor)] = tensor, self
        return _new_capsule(ctypes.addressof(tensor), _CAPSULE_NAME, None)


class InterfaceArray(_Array):
    @property
    def __cuda_array_interface__(self):
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (self.address, False),
            "stream": self.stream,
        }


class DlpackArray(OpaqueArray, InterfaceArray):
    """Like CuPy's, which speaks both protocols."""


def from_dlpack(x):
    device, stream = _current[-1]
    assert x.__dlpack_device__() == (DLPACK_CUDA, device)
    capsule = x.__dlpack__(stream=stream)
    tensor = described_by(capsule)
    dtype = np.dtype(f"{_DLPACK_KINDS[tensor.kind]}{tensor.bits // 8}")
    shape = tuple(tensor.shape[: tensor.rank])
    return DlpackArray(tensor.data + tensor.byte_offset, shape, dtype, owner=capsule)


def from_interface(x):
    device, stream = _current[-1]
    interface = x.__cuda_array_interface__
    if interface["stream"] is not None:
        with cuda.on_device(device):
            cuda.order(interface["stream"], stream)
    dtype = np.dtype(interface["typestr"])
    return InterfaceArray(interface["data"][0], interface["shape"], dtype, owner=x)
