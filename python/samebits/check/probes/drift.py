"""Ordinary inputs, large enough that a library divides them among threads."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import samebits
from samebits._operations import DOMAINS, OPERATIONS, within_domain
from samebits.check.probe import Probe, plain_probe
from samebits.check.probes.values import Shape, Values


def drift_probes(op: str, dtype: str, seed: int) -> Iterator[Probe]:
    """In those of kind "batch", each slice along axis 0 is a problem of its own."""
    values = Values(op, dtype, seed)
    flags = OPERATIONS[op].flags
    if op == "matmul":
        for depth in (1030, 2**14):
            yield plain_probe(op, "batch", *map(values.ordinary, [(64, depth), (depth, 48)]))
    elif "size" in flags:
        yield plain_probe(op, "whole", values.every_magnitude(2), size=(2**18,))
    elif "axes" in flags:
        yield _probe(op, "batch", values, (8, 60, 128), axes=(1, 2))
        yield _probe(op, "whole", values, (256, 512), axes=(0, 1))
    elif "axis" in flags:
        yield _probe(op, "batch", values, (64, 1030), axis=1)
        yield _probe(op, "batch", values, (4, 2**16), axis=1)
        yield _probe(op, "whole", values, (1030, 64), axis=0)
        yield _probe(op, "whole", values, (2**17,), axis=0)
    else:
        yield _probe(op, "batch", values, (128, 1031))


def _probe(op: str, kind: str, values: Values, shape: Shape, **arguments: Any) -> Probe:
    operation = OPERATIONS[op]
    inputs = [values.ordinary(shape) for _ in operation.inputs]
    if op == "index_add":
        inputs[1] = values.random.integers(0, 16, shape[arguments["axis"]])
    elif op.startswith("irfft"):
        axes = arguments.get("axes") or (arguments["axis"],)
        inputs = [samebits.fft.rfftn(inputs[0].real, axes=axes)]
    elif op in DOMAINS:
        inputs = [within_domain(op, x) for x in inputs]
    elif "indices" in operation.outputs:
        # A selection can differ only where there are ties.
        inputs = [np.round(4 * inputs[0])]
    required = {"k": 50, "dtype": "float16"}
    arguments |= {name: required[name] for name in operation.required}
    return plain_probe(op, kind, *inputs, **arguments)
