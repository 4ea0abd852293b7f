"""What the tests of the Fourier transforms share."""

import numpy as np

import samebits as sb
from inputs import FLOAT32, FLOAT64

ONE_AXIS = ["fft", "ifft", "rfft", "irfft"]
MANY_AXES = [op + form for form in "2n" for op in ONE_AXIS]
PRECISIONS = [FLOAT32, FLOAT64]
NORMS = ["backward", "ortho", "forward"]


def noise(op, shape, part=FLOAT32, seed=0):
    """Normal numbers of the kind that `op` takes, which fill their significands."""
    rng = np.random.default_rng([seed, *shape])
    if op.startswith("rfft"):
        return rng.standard_normal(shape, part)
    return rng.standard_normal((*shape, 2), part).view(f"c{2 * part.itemsize}")[..., 0]


def transform(op, x, *arguments, **keywords):
    return getattr(sb.fft, op)(x, *arguments, **keywords)


def reference(op, x, *arguments, **keywords):
    return transform(op, x, *arguments, device="cpu:reference", **keywords)
