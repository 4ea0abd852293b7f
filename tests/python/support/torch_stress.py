"""Threads and tasks enter and leave in any order, beside a thread that never enters.

It takes a number of seconds, and runs in a process of its own since a fault may be a crash.
"""

import asyncio
import ctypes
import gc
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import torch
import torch.nn.functional as F

import samebits as sb
from samebits.torch import reproducible
from torch_values import is_inside, noise

X = noise(4, 3, 300)
WEIGHT = noise(5, 300)


def step():
    weight = WEIGHT.clone().requires_grad_()
    F.rms_norm(F.linear(X, weight) @ WEIGHT, (300,)).sum().backward()
    torch.optim.SGD([weight], lr=0.1).step()
    return sb.digest(weight)


def never_inside(deadline, plain):
    while time.monotonic() < deadline:
        assert not is_inside() and step() == plain


def in_and_out(deadline, ours):
    while time.monotonic() < deadline:
        for _ in range(50):
            with reproducible():
                pass
        with reproducible():
            assert step() == ours
        assert not is_inside()


async def task(ours, dice):
    strict = dice.random() < 0.5
    with reproducible(strict=strict), sb.torch.audit() if dice.random() < 0.1 else nullcontext():
        for _ in range(dice.randrange(3)):
            await asyncio.sleep(0)
            assert is_inside()
        assert dice.random() < 0.8 or step() == ours


def among_tasks(deadline, ours):
    async def one_round():
        await asyncio.gather(*(task(ours, dice) for _ in range(6)))

    dice = random.Random(0)
    while time.monotonic() < deadline:
        asyncio.run(one_round())
        assert not is_inside() and torch._C._len_torch_dispatch_stack() == 0


class Mallinfo(ctypes.Structure):
    names = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
    _fields_ = tuple((name, ctypes.c_size_t) for name in names.split(" "))


def bytes_in_use():
    """Resident memory would not do, since the threads' arenas sway it by megabytes."""
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Mallinfo
    heap = mallinfo()
    # Python keeps its small objects in pools of its own, and counts them but not their bytes.
    return heap.uordblks + heap.hblkhd + 64 * sys.getallocatedblocks()


def main(seconds):
    sys.setswitchinterval(1e-5)
    torch.set_num_threads(1)
    plain, sizes = step(), []
    with ThreadPoolExecutor(4, initializer=torch.set_num_threads, initargs=[1]) as pool:
        # This one is at work already when the first entry installs our kernels.
        early = pool.submit(never_inside, time.monotonic() + 0.5, plain)
        ours = reproducible()(step)()
        early.result()
        assert ours != plain
        jobs = [(never_inside, plain), (in_and_out, ours), (in_and_out, ours), (among_tasks, ours)]
        # The first share of the time fills the caches.
        for share in (0.25, 0.75):
            deadline = time.monotonic() + share * seconds
            for running in [pool.submit(job, deadline, digest) for job, digest in jobs]:
                running.result()
            sizes.append(bytes_in_use())
    for _ in range(10_000):
        with reproducible():
            pass
    growth = bytes_in_use() - sizes[0]
    assert growth < 4 << 20, f"{growth} bytes leaked"
    assert not torch.utils._python_dispatch.is_in_torch_dispatch_mode()
    print(f"PyTorch {torch.__version__}: {seconds:g} s without a fault; memory grew by {growth} B")


if __name__ == "__main__":
    main(float(sys.argv[1]))
