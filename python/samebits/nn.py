"""Layers of neural networks, for real floating types, with the bits of the PyTorch mode.

16-bit types are worked in float32. No function here records a gradient.
"""

from samebits._arrays import Array as _Array
from samebits._arrays import Axes as _Axes
from samebits._arrays import DeviceLike as _DeviceLike
from samebits._graph import run_layer as _run
from samebits._references.graph import traceable as _traceable

__all__ = ["attention", "convolution", "cross_entropy", "gelu", "layer_norm", "rms_norm", "silu"]

_Sizes = int | tuple[int, ...]


@_traceable
def layer_norm(
    x: _Array,
    weight: _Array = None,
    bias: _Array = None,
    *,
    axis: _Axes = -1,
    eps: float = 1e-5,
    device: _DeviceLike = None,
) -> _Array:
    """(x - mean(x)) * rsqrt(var(x) + eps) * weight + bias, with an exact mean and variance.

    `weight` and `bias` have the shape of the normalised axes, or else broadcast to `x`.
    """
    return _run("layer_norm", x, weight, bias, axis=axis, eps=eps, results=1, device=device)


@_traceable
def rms_norm(
    x: _Array,
    weight: _Array = None,
    *,
    axis: _Axes = -1,
    eps: float | None = None,
    device: _DeviceLike = None,
) -> _Array:
    """x * rsqrt(mean(x * x) + eps) * weight, where `weight` is as for `layer_norm`.

    By default `eps` is the machine epsilon of float64 for that type, and otherwise of float32.
    """
    return _run("rms_norm", x, weight, axis=axis, eps=eps, results=1, device=device)


@_traceable
def gelu(x: _Array, *, approximate: str = "none", device: _DeviceLike = None) -> _Array:
    """x times the normal distribution function of x. `approximate` is "none" or "tanh"."""
    return _run("gelu", x, approximate=approximate, device=device)


@_traceable
def silu(x: _Array, *, device: _DeviceLike = None) -> _Array:
    """x * sigmoid(x)."""
    return _run("silu", x, device=device)


@_traceable
def cross_entropy(
    x: _Array,
    target: _Array,
    weight: _Array = None,
    *,
    reduction: str = "mean",
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    device: _DeviceLike = None,
) -> _Array:
    """The loss of logits that are laid out as [class] or [sample, class, ...].

    `target` holds either integer classes, without the class axis, or probabilities in the shape of
    `x`. `weight` has an entry for each class. `reduction` is "mean", "sum" or "none".
    """
    return _run(
        "cross_entropy",
        x,
        [target] if type(target) is int else target,
        weight,
        reduction=reduction,
        ignore_index=ignore_index,
        label_smoothing=label_smoothing,
        device=device,
    )


@_traceable
def attention(
    q: _Array,
    k: _Array,
    v: _Array,
    mask: _Array = None,
    *,
    causal: bool = False,
    scale: float | None = None,
    device: _DeviceLike = None,
) -> _Array:
    """softmax(q @ k.mT * scale + mask) @ v, for arrays laid out as [..., head, token, width].

    A key that is closed, by `causal` or by False or -inf in `mask`, takes no part. `causal` lines
    the first query up with the first key. By default `scale` is 1 / sqrt(width). Where `k` or `v`
    has fewer heads than `q`, each serves that many neighbouring heads.
    """
    return _run("attention", q, k, v, mask, causal=causal, scale=scale, device=device)


@_traceable
def convolution(
    x: _Array,
    weight: _Array,
    bias: _Array = None,
    *,
    stride: _Sizes = 1,
    padding: _Sizes = 0,
    dilation: _Sizes = 1,
    groups: int = 1,
    device: _DeviceLike = None,
) -> _Array:
    """PyTorch's convolution, in one to three dimensions, of [sample, channel, ...] or one sample.

    `weight` is laid out as [output channel, channel of the group, ...], and is not flipped.
    """
    return _run(
        "convolution",
        x,
        weight,
        bias,
        stride=stride,
        padding=padding,
        dilation=dilation,
        groups=groups,
        device=device,
    )
