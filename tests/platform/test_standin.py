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
  if (deed == 4 && i > 0) __syncthreads();
  if (deed == 5) shared[i + deed] = i;
  if (deed == 6 || deed == 7) {
    shared[i] = i;
    if (deed == 6) __syncthreads();
    x[i] = shared[63 - i];
  }
  if (deed == 8) x[i] = __shfl_xor_sync(~0u, i, 1) + __ballot_sync(~0u, i % 32 == 8);
  if (deed == 9) {
    if (i == 0) x[0] = x[1] = 0;
    __syncthreads();
    atomicAdd(x, (unsigned)__clzll(i));
    atomicOr(x + 1, (unsigned)__umul64hi(1ull << 63, 4 * i));
  }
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
UNEVEN_KERNEL = """
#ifdef __CUDACC_RTC__
struct Params { long long a; };
#else
struct Params { long long a, b; };
#endif
extern "C" __global__ void probe(Params params) {}
"""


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
        (run_deed, [4], "a barrier that others never reach"),
        (run_deed, [5], "probe writes out of bounds"),
        (run_deed, [0, 0], "a grid beyond the limits"),
        (run_deed, [0, 2**31], "a grid beyond the limits"),
        (run_deed, [0, 1, THREADS + 1], "a work-group beyond the limits"),
        (run_deed, [0, 1, THREADS, [0]], "takes 16 bytes of arguments but got 24"),
        (load_only, [GREEDY_KERNEL], "too much shared memory"),
        (load_only, [UNEVEN_KERNEL], "disagree on the size of the parameters"),
        (load_only, [KERNEL, ["--gpu-architecture=sm_80"]], "another architecture"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_misuse_is_a_fault(isolated, misuse, arguments, complaint):
    done = isolated.attempt(misuse, *arguments)
    assert done.returncode == 86, done.stderr
    assert complaint in done.stderr


def test_a_missing_barrier_gives_wrong_data(isolated):
    expected = list(reversed(range(THREADS)))
    assert isolated(run_deed, 6) == expected
    assert isolated(run_deed, 7) != expected


def test_a_missing_wait_gives_wrong_data(isolated):
    expected = list(range(THREADS))
    assert isolated(read_on_another_stream, True) == expected
    assert isolated(read_on_another_stream, False) != expected


def test_warp_primitives(isolated):
    assert isolated(run_deed, 8) == [(i ^ 1) + 2**8 for i in range(THREADS)]


def test_integer_primitives(isolated):
    assert isolated(run_deed, 9)[:2] == [sum(64 - i.bit_length() for i in range(THREADS)), 126]
