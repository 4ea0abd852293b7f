"""Planted faults: the stand-in must catch each misuse that it claims to."""

import os

import cuda_client as cuda
import numpy as np
import pytest
from images import compile_cuda

OPTIONS = ["--gpu-architecture=sm_90"]
THREADS = 64
BYTES = 4 * THREADS

# `deed` picks what the kernel does, so that one build serves every test.
KERNEL = """
extern "C" __global__ __launch_bounds__(64) void probe(long long deed, unsigned* x) {
  __shared__ unsigned shared[64];
  const int i = threadIdx.x;
  if (deed == 0) x[i] = i;
  if (deed == 1) x[i + 1] = i;
  if (deed == 2) x[i] = ((unsigned char*)x)[i - 1];
  if (deed == 3) x[0] = __ldg((const uint4*)(x + 1)).y;
  if (deed == 4) x[i] = __ldg(shared + i);
  if (deed == 5) shared[i + deed] = i;
  if (deed == 6) {
    unsigned own[8];
    for (int j = 0; j < 8; ++j) own[j] = x[j];
    x[i] = own[i];
  }
  if (deed == 7) x[i] = shared[i];
}
"""
GREEDY_KERNEL = """
extern "C" __global__ void probe(long long i, unsigned* x) {
  __shared__ unsigned shared[8193];
  shared[i] = 1;
  __syncthreads();
  x[0] = shared[x[0]];
}
"""
APPROXIMATE_KERNEL = 'extern "C" __global__ void probe(float* x) { *x = __sinf(*x); }'


def load(source=KERNEL, options=OPTIONS):
    return cuda.load(compile_cuda(source, options).to_bytes(), "probe")


def read(address, stream=cuda.LEGACY_STREAM):
    host = cuda.queue_download(np.zeros(THREADS, np.uint32), address, stream)
    cuda.finish(stream)
    return host.tolist()


def run_deed(deed, groups=1, threads=THREADS, extra_words=()):
    with cuda.on_device(0):
        x = cuda.allocate(BYTES)
        cuda.launch(load(), [deed, x, *extra_words], groups, threads)
        return read(x)


def load_only(*arguments):
    with cuda.on_device(0):
        load(*arguments)


def run_bare_ptx(architecture):
    ptx = compile_cuda(KERNEL, [f"--gpu-architecture=sm_{architecture}"]).ptx
    with cuda.on_device(0):
        x = cuda.allocate(BYTES)
        cuda.launch(cuda.load(ptx.encode(), "probe"), [0, x], 1, THREADS)
        return read(x)


def forget_context():
    cuda.allocate(8)


def forget_pop():
    cuda.call("cuCtxPushCurrent_v2", cuda.create("cuDevicePrimaryCtxRetain", 0))


def push_nonsense():
    cuda.call("cuCtxPushCurrent_v2", 8)


def forget_event():
    with cuda.on_device(0):
        cuda.create("cuEventCreate", 0)


def call_after_fork():
    cuda.driver()
    if os.fork() == 0:
        cuda.create("cuDeviceGetCount")
    os._exit(os.waitstatus_to_exitcode(os.wait()[1]))


def cross_devices(what):
    with cuda.on_device(0):
        x, stream, function = cuda.allocate(BYTES), cuda.new_stream(), load()
    with cuda.on_device(1):
        if what == "memory":
            read(x)
        elif what == "stream":
            cuda.finish(stream)
        else:
            cuda.launch(function, [0, cuda.allocate(BYTES)], 1, THREADS)


def copy_too_much():
    with cuda.on_device(0):
        read(cuda.allocate(BYTES - 1))


def free_early(before_launch):
    with cuda.on_device(0):
        x = cuda.allocate(BYTES)
        if before_launch:
            cuda.call("cuMemFree_v2", x)
        cuda.launch(load(), [0, x], 1, THREADS)
        cuda.call("cuMemFree_v2", x)


def overrun_unwatched():
    with cuda.on_device(0):
        cuda.launch(load(), [1, cuda.allocate(BYTES)], 1, THREADS)


def read_on_another_stream(wait):
    with cuda.on_device(0):
        x, stream = cuda.allocate(BYTES), cuda.new_stream()
        cuda.launch(load(), [0, x], 1, THREADS)
        if wait:
            cuda.order(cuda.LEGACY_STREAM, stream)
        return read(x, stream)


@pytest.mark.parametrize(
    ("misuse", "arguments", "complaint"),
    [
        (forget_context, [], "no context is current"),
        (forget_pop, [], "context still pushed"),
        (push_nonsense, [], "not a primary context"),
        (forget_event, [], "event was never destroyed"),
        (call_after_fork, [], "a call after fork"),
        (cross_devices, ["memory"], "an address on another device"),
        (cross_devices, ["stream"], "stream that is not of the current context"),
        (cross_devices, ["kernel"], "a kernel of another context"),
        (copy_too_much, [], "a copy out of bounds"),
        (free_early, [True], "freed or never allocated"),
        (free_early, [False], "queued work still uses"),
        (overrun_unwatched, [], "probe writes out of bounds"),
        (run_deed, [2], "probe reads out of bounds"),
        (run_deed, [3], "probe uses a misaligned address"),
        (run_deed, [4], "probe uses an address of another space"),
        (run_deed, [5], "probe writes out of bounds"),
        (run_deed, [6], "probe reads out of bounds"),
        (run_deed, [0, 0], "a grid beyond the limits"),
        (run_deed, [0, 2**31], "a grid beyond the limits"),
        (run_deed, [0, 1, THREADS + 1], "a work-group beyond the limits"),
        (run_deed, [0, 1, THREADS, [0]], "takes 16 bytes of arguments but got 24"),
        (load_only, [GREEDY_KERNEL], "too much shared memory"),
        (load_only, [APPROXIMATE_KERNEL], "does not know: sin.approx.f32"),
        (load_only, [KERNEL, ["--gpu-architecture=sm_80"]], "another architecture"),
        (run_bare_ptx, [120], "another architecture"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_misuse_is_a_fault(isolated, misuse, arguments, complaint):
    done = isolated.attempt(misuse, *arguments)
    assert done.returncode == 86, done.stderr
    assert complaint in done.stderr


def test_ptx_for_an_older_card_is_loaded_as_text(isolated):
    assert isolated(run_bare_ptx, 80) == list(range(THREADS))


def test_shared_memory_does_not_start_as_zeros(isolated):
    assert 0 not in isolated(run_deed, 7)


def test_a_missing_wait_gives_wrong_data(isolated):
    expected = list(range(THREADS))
    assert isolated(read_on_another_stream, True) == expected
    assert isolated(read_on_another_stream, False) != expected
