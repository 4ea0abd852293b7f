"""Squared error, the negative log-likelihood and cross-entropy."""

import itertools
from functools import partial

import torch.nn.functional as F

from .case import TWO_TYPES, layer, spelled
from .inputs import BF16, F32, FLOATS

CLASSES = 11
ROWS = (19, CLASSES)
IMAGES = (3, CLASSES, 4, 5)
REDUCTIONS = ("mean", "sum", "none")


def _targets(shape):
    return lambda of: of.integers(0, CLASSES, *shape[:1] * (len(shape) > 1), *shape[2:])


def _weights(of):
    return of.shares(CLASSES)


def _by_class(function, shape, weighted, dtypes, order=1, **options):
    name = f"{function.__name__} {len(shape)}-d {'weighted' * weighted} {spelled(options)}"
    operands = [shape, _targets(shape), *[_weights] * weighted]
    return layer(name, partial(function, **options), *operands, dtypes=dtypes, order=order)


def cases():
    for reduction in REDUCTIONS:
        loss = partial(F.mse_loss, reduction=reduction)
        name = f"mse_loss {reduction}"
        yield from layer(name, loss, ROWS, ROWS, order=2)
        wider = lambda of: of.finite(*ROWS, dtype=F32)  # noqa: E731
        yield from layer(f"{name} with float32", loss, ROWS, wider, dtypes=[BF16], order=0)
        for function in (F.nll_loss, F.cross_entropy):
            yield from _by_class(function, ROWS, False, FLOATS, 2, reduction=reduction)
            yield from _by_class(function, ROWS, True, FLOATS, reduction=reduction, ignore_index=3)
            yield from _by_class(function, IMAGES, True, [BF16], reduction=reduction)
            yield from _by_class(
                function, IMAGES, False, [F32], reduction=reduction, ignore_index=0
            )
            yield from _by_class(function, (CLASSES,), True, [F32], reduction=reduction)
    yield from layer(
        "mse_loss special", partial(F.mse_loss, reduction="none"), ROWS, ROWS, kinds=["special"]
    )
    for reduction, weighted in itertools.product(REDUCTIONS, (False, True)):
        options = {"reduction": reduction, "label_smoothing": 0.1}
        dtypes = FLOATS if reduction == "mean" else TWO_TYPES
        yield from _by_class(F.cross_entropy, ROWS, weighted, dtypes, ignore_index=3, **options)
        yield from _by_class(F.cross_entropy, IMAGES, weighted, [F32], **options)
        for smoothing, shape in [(0, ROWS), (0.1, ROWS), (0.1, IMAGES)]:
            options["label_smoothing"] = smoothing
            yield from layer(
                f"cross_entropy probabilities {len(shape)}-d {'weighted' * weighted} "
                + spelled(options),
                partial(F.cross_entropy, **options),
                *(shape, shape, *[_weights] * weighted),
                dtypes=dtypes if shape == ROWS else [F32],
            )
    yield from layer(
        "cross_entropy all ignored",
        lambda x, target: F.cross_entropy(x, target - 100),
        *(ROWS, lambda of: of.integers(0, 1, ROWS[0])),
        dtypes=TWO_TYPES,
    )
    yield from layer(
        "cross_entropy long",
        F.cross_entropy,
        *((5, 4099), lambda of: of.integers(0, 4099, 5)),
        dtypes=TWO_TYPES,
    )
