"""Prints, as JSON, the operations that an example's training step comes to on fake tensors.

It runs in a process of its own, since it makes a PyTorch that has no CUDA believe otherwise.
"""

import contextlib
import ctypes
import importlib
import json
import sys
from pathlib import Path

import torch
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode

from samebits.torch import reproducible
from samebits.torch.lowering.table import entry_of

CUDA, META = 1, 14  # c10::DeviceType


def lend_cuda_a_device_guard():
    """That of meta tensors does nothing, which is all that fake tensors need."""
    c10 = ctypes.CDLL(str(Path(torch.__file__).parent / "lib" / "libc10.so"))
    guards = (ctypes.c_void_p * (META + 1)).in_dll(c10, "_ZN3c104impl26device_guard_impl_registryE")
    guards[CUDA] = guards[META]


class Arithmetic(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if not entry_of(func).is_exact(args, kwargs or {}):
            self.seen.append(str(func))
        return func(*args, **(kwargs or {}))


def route_of(example, on, context):
    with FakeTensorMode():
        with torch.device(on):
            model = example.Model()
        with Arithmetic() as arithmetic, context:
            loss = example.loss_on_a_batch(model, on)
    # The backward pass cannot run without a GPU, but its graph says what it would do.
    nodes = [loss.grad_fn]
    for node in nodes:
        nodes += [each for each, _ in node.next_functions if each and each not in nodes]
    return arithmetic.seen + [node.name() for node in nodes]


if __name__ == "__main__":
    lend_cuda_a_device_guard()
    sys.path.append(str(Path(sys.argv[1]).parent))
    example = importlib.import_module(Path(sys.argv[1]).stem)
    contexts = {"ours": reproducible, "plain": contextlib.nullcontext}
    routes = {
        f"{name} {on}": route_of(example, on, context())
        for name, context in contexts.items()
        for on in ("cpu", "cuda")
    }
    print(json.dumps(routes))
