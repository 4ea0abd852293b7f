"""The CUDA driver through ctypes, as another library in the same process would call it."""

import ctypes
from contextlib import contextmanager
from functools import cache

LEGACY_STREAM = 1
_NON_BLOCKING = 1
_NOT_READY = 600
_RELAXED_CAPTURE = 2

# The stand-in copies late, so both ends of a copy must stay alive.
_host_arrays = []


@cache
def driver():
    library = ctypes.CDLL("libcuda.so.1")
    assert library.cuInit(0) == 0
    return library


def call(name, *arguments):
    """Integers travel as 64 bits, which suits handles, sizes and small numbers alike."""
    words = [ctypes.c_uint64(word) if isinstance(word, int) else word for word in arguments]
    status = getattr(driver(), name)(*words)
    assert status == 0, f"{name} returned {status}"


def create(name, *arguments):
    handle = ctypes.c_uint64()
    call(name, ctypes.byref(handle), *arguments)
    return handle.value


@contextmanager
def on_device(index):
    call("cuCtxPushCurrent_v2", create("cuDevicePrimaryCtxRetain", index))
    try:
        yield
    finally:
        create("cuCtxPopCurrent_v2")


def allocate(size):
    return create("cuMemAlloc_v2", size)


def new_stream():
    return create("cuStreamCreate", _NON_BLOCKING)


def is_busy(stream):
    return driver().cuStreamQuery(ctypes.c_uint64(stream)) == _NOT_READY


def finish(stream):
    call("cuStreamSynchronize", stream)


def order(running, waiting):
    event = create("cuEventCreate", 0)
    call("cuEventRecord", event, running)
    call("cuStreamWaitEvent", waiting, event, 0)
    call("cuEventDestroy_v2", event)


@contextmanager
def capturing(stream):
    """Gives a function that, once the body has ended, queues its work again."""
    executable = None

    def replay():
        with on_device(0):
            call("cuGraphLaunch", executable, stream)

    with on_device(0):
        call("cuStreamBeginCapture_v2", stream, 0)
    try:
        yield replay
    finally:
        graph = ctypes.c_uint64()
        with on_device(0):
            call("cuStreamEndCapture", stream, ctypes.byref(graph))
        executable = create("cuGraphInstantiateWithFlags", graph, 0)


@contextmanager
def beside_capture():
    mode = ctypes.c_int(_RELAXED_CAPTURE)
    call("cuThreadExchangeStreamCaptureMode", ctypes.byref(mode))
    try:
        yield
    finally:
        call("cuThreadExchangeStreamCaptureMode", ctypes.byref(mode))


def is_capturing(stream):
    status = ctypes.c_int()
    with on_device(0):
        call("cuStreamIsCapturing", stream, ctypes.byref(status))
    return bool(status.value)


def queue_upload(address, array, stream):
    _host_arrays.append(array)
    call("cuMemcpyHtoDAsync_v2", address, array.ctypes.data, array.nbytes, stream)


def queue_download(array, address, stream):
    _host_arrays.append(array)
    call("cuMemcpyDtoHAsync_v2", array.ctypes.data, address, array.nbytes, stream)
    return array


def load(image, name):
    return create("cuModuleGetFunction", create("cuModuleLoadData", image), name.encode())


def launch(function, words, groups, threads):
    block = (ctypes.c_int64 * len(words))(*words)
    size = ctypes.c_size_t(ctypes.sizeof(block))
    extra = (ctypes.c_void_p * 5)(1, ctypes.addressof(block), 2, ctypes.addressof(size), 0)
    call("cuLaunchKernel", function, groups, 1, 1, threads, 1, 1, 0, LEGACY_STREAM, None, extra)


def run(image, word, array, groups, threads):
    """What the kernel `probe`, given the word and a copy of the array, makes of that copy."""
    with on_device(0):
        x = allocate(array.nbytes)
        queue_upload(x, array, LEGACY_STREAM)
        launch(load(image, "probe"), [word, x], groups, threads)
        result = queue_download(array.copy(), x, LEGACY_STREAM)
        finish(LEGACY_STREAM)
        return result
