"""Every way that one array can be an input of ours, for the stand-in and for real libraries."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import samebits as sb
from samebits._arrays import adopt
from samebits._cases import function_named, operation_cases, outputs_of
from samebits._graph import run_layer

_OPTIONS = {"astype": {"dtype": "float16"}, "kthvalue": {"k": 2}, "topk": {"k": 2}}


class Use(NamedTuple):
    name: str
    function: Callable
    inputs: list
    slot: int
    """The input that another library lends. The others are our own tensors."""

    @property
    def lent(self):
        return self.inputs[self.slot]

    def on(self, place):
        """A function of the lent array. The others are placed now, since placing them waits."""
        placed = list(map(place, self.inputs))
        return lambda x: self.function(*placed[: self.slot], x, *placed[self.slot + 1 :])

    def is_right(self, results, to_host):
        expected = outputs_of(self.function(*(sb.to_device(x, "cpu") for x in self.inputs)))
        got = map(to_host, outputs_of(results))
        return list(map(sb.digest, got)) == list(map(sb.digest, expected))


def spoiled(host):
    return np.zeros_like(host)


def _copy(x):
    """A copy of one of our tensors, made without waiting."""
    return sb.to_device(x, x.device)


def _accumulate(x):
    sums = sb.Accumulator("float32", x.shape[1:])
    sums.add(x)
    return sb.to_device(sums.result(), "cpu")


def _formula(out, *operands):
    """As the PyTorch mode calls a layer."""
    return run_layer("lerp", *operands, 0.25, out=_copy(out))


def _calls():
    """Each call's name, function and inputs, and the first input that may be lent."""
    a, b, c = np.random.default_rng(1).normal(size=(3, 8, 8)).astype(np.float32)
    arities = {case.operation: len(case.inputs()) for case in operation_cases() if case.small}
    for operation, arity in arities.items():
        inputs, options = [a, b, c][:arity], _OPTIONS.get(operation, {})
        if operation == "index_add":
            inputs = [a, np.arange(8, dtype=np.int32), b]
        elif operation.startswith("random_"):
            inputs, options = [np.uint32([1, 2])], {"size": 8}
        yield operation, partial(function_named(operation), **options), inputs, 0
    yield "to_device", lambda x: sb.to_device(x, adopt("test", x)[0].device), [a], 0
    yield "Accumulator.add", _accumulate, [a], 0
    yield "matmul with a bias", sb.matmul, [a, b, c], 2
    yield "add into ours", lambda out, x: sb.add(x, 0, out=_copy(out)), [a, b], 1
    yield "formula", _formula, [a, b, c], 1
    yield "layer_norm", sb.nn.layer_norm, [a, b[0], c[0]], 0


def every_use():
    return [
        Use(f"{name}, input {slot}", function, inputs, slot)
        for name, function, inputs, first_slot in _calls()
        for slot in range(first_slot, len(inputs))
    ]
