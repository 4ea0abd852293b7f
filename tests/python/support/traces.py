"""Traces written by hand, without PyTorch."""

import numpy as np

from samebits import _core
from samebits._traces.events import HASH, STATISTICS, Operand, Site
from samebits._traces.files import diff_traces
from samebits._traces.format import Writer

X = np.random.default_rng(0).standard_normal(256).astype(np.float32)


def fingerprint(x, device=None, with_statistics=True):
    strides = [stride // x.itemsize for stride in x.strides]
    return _core.fingerprint(x.ctypes.data, x.dtype.name, x.shape, strides, with_statistics, device)


class Run:
    def __init__(self, file, **settings):
        self.file, self.writer = file, Writer(file)
        self.writer.remark("settings", settings)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.writer.remark("end", "")
        self.writer.close()

    def call(self, op, x, y, module="", *, name="", backward=False, is_boundary=False):
        """Notes that `op` made y of x, and returns y."""
        inputs = [] if is_boundary else [x]
        found = [fingerprint(each) for each in (*inputs, y)]
        operands = [(Operand("self", "float32[256]", name),) * n for n in (len(inputs), 1)]
        site = Site(op, module, "model.py:7", backward, bool(module), is_boundary, *operands)
        packed = b"".join(HASH.pack(number) for number, _ in found) + STATISTICS.pack(*found[-1][1])
        self.writer.event(site, packed, "")
        return y

    def leave(self, module, y):
        return self.call("Layer.forward", None, y, module, is_boundary=True)


def layers(file, errors=(), name="layers", **settings):
    """Six layers, forward and backward. `errors` has a relative error for some of the 12 calls."""
    with Run(file, **settings) as run:
        x = X
        for step, layer in enumerate([*range(6), *reversed(range(6))]):
            y = np.roll(x, 1) * np.float32(1 + dict(errors).get(step, 0))
            x = run.call("aten.mm.default", x, y, f"{name}.{layer}", backward=step > 5)
            if step < 6:
                run.leave(f"{name}.{layer}", x)
    return file


def drift_and_jump(folder, name="layers", **settings):
    """Layer 1 rounds otherwise, and layer 4 is off by a tenth."""
    a = layers(folder / "a.trace", name=name, threads="1")
    return diff_traces(
        a, layers(folder / "b.trace", {1: 2e-6, 4: 0.1}, name, threads="2", **settings)
    )
