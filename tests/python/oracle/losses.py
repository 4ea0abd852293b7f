"""The losses over classes of docs/torch/layers.md. Each call below rounds once, to its own type."""

import numpy as np

from .bits import is_float
from .conversion import astype
from .elementwise import add, divide, multiply, negative
from .products import log_softmax, working_type
from .sums import mean, sum


def _class_axis(x):
    return min(x.ndim - 1, 1)


def _classes_last(x):
    return np.moveaxis(x, _class_axis(x), -1)


def _or_zero(kept, x):
    return np.where(kept, x, np.zeros_like(x))


def _targets(x, target, weight, ignore_index):
    """Which are kept, their places in `_classes_last(x)`, and their weights."""
    kept = target != ignore_index
    classes = _or_zero(kept, target)
    weights = np.ones(target.shape) if weight is None else np.asarray(weight[classes])
    places = (*np.indices(target.shape), classes)
    return kept, places, _or_zero(kept, astype(weights, working_type(x.dtype)))


def nll_loss(x, target, weight=None, reduction="mean", ignore_index=-100):
    """The loss, and the total weight of its targets."""
    kept, places, w = _targets(x, target, weight, ignore_index)
    terms = multiply(np.asarray(_classes_last(x)[places]), w)
    loss = negative(sum(_or_zero(kept, terms)))
    by_reduction = {
        "none": _or_zero(kept, negative(terms)),
        "sum": loss,
        "mean": divide(loss, sum(w)),
    }
    return astype(by_reduction[reduction], x.dtype), astype(sum(w), x.dtype)


def nll_loss_gradient(grad, x, target, weight=None, reduction="mean", ignore_index=-100):
    kept, places, w = _targets(x, target, weight, ignore_index)
    slopes = negative(multiply(divide(grad, sum(w)) if reduction == "mean" else grad, w))
    result = np.zeros_like(x)
    _classes_last(result)[places] = astype(_or_zero(kept, slopes), x.dtype)
    return result


def _weighted(x, weight):
    """The classes are last."""
    return x if weight is None else multiply(x, weight)


def _smoothed(target, smoothing):
    target = _classes_last(target)
    return (
        add(multiply(target, 1 - smoothing), smoothing / target.shape[-1]) if smoothing else target
    )


def _per_target(x, kept, target, weight):
    return divide(x, int(kept.sum()) if weight is None else sum(weight[target[kept]]))


def cross_entropy(x, target, weight=None, reduction="mean", ignore_index=-100, label_smoothing=0):
    logs = log_softmax(x, _class_axis(x))
    if is_float(target.dtype):
        terms = multiply(_classes_last(logs), _smoothed(target, label_smoothing))
        losses = negative(sum(_weighted(terms, weight), -1))
        return {"none": np.asarray, "mean": mean, "sum": sum}[reduction](losses)
    loss, _ = nll_loss(logs, target, weight, reduction, ignore_index)
    if not label_smoothing:
        return loss
    kept = target != ignore_index
    spread = negative(_or_zero(kept, sum(_weighted(_classes_last(logs), weight), -1)))
    spread = spread if reduction == "none" else sum(spread)
    spread = _per_target(spread, kept, target, weight) if reduction == "mean" else spread
    share = label_smoothing / x.shape[_class_axis(x)]
    return add(multiply(loss, 1 - label_smoothing), multiply(spread, share))
