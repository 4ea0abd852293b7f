"""The transforms of `samebits.fft`."""

from collections.abc import Sequence
from typing import TypeAlias

from samebits import _core
from samebits._arrays import Array, DeviceLike, adopt, compute_into
from samebits._references.graph import traceable

Sizes: TypeAlias = Sequence[int] | None


def _transform(
    name: str, x: Array, arguments: tuple[object, ...], out: Array, device: DeviceLike
) -> Array:
    tensor, restore = adopt(name, x)
    return compute_into(name, getattr(_core, name), (tensor, *arguments), out, device, restore)


def _two_or_all(stem: str, axes: Sizes) -> str:
    """As in NumPy, the `2` forms differ from the `n` forms only in their default."""
    return f"{stem}n" if axes is None else f"{stem}2"


@traceable
def fft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = "backward",
    *,
    out: Array = None,
    device: DeviceLike = None,
) -> Array:
    """The discrete Fourier transform along `axis`, cut or padded with zeros to `n` points."""
    return _transform("fft", x, (n, axis, norm), out, device)


@traceable
def ifft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = "backward",
    *,
    out: Array = None,
    device: DeviceLike = None,
) -> Array:
    """The inverse of `fft`."""
    return _transform("ifft", x, (n, axis, norm), out, device)


@traceable
def rfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = "backward",
    *,
    out: Array = None,
    device: DeviceLike = None,
) -> Array:
    """The first n // 2 + 1 terms of the transform of a real input."""
    return _transform("rfft", x, (n, axis, norm), out, device)


@traceable
def irfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = "backward",
    *,
    out: Array = None,
    device: DeviceLike = None,
) -> Array:
    """The inverse of `rfft`. For m terms, `n` is 2 (m - 1) by default."""
    return _transform("irfft", x, (n, axis, norm), out, device)


@traceable
def fft2(
    x: Array,
    s: Sizes = None,
    axes: Sizes = (-2, -1),
    norm: str | None = "backward",
    *,
    out: Array = None,
    device: DeviceLike = None,
) -> Array:
    """`fft` over two axes."""
    return _transform(_two_or_all("fft", axes), x, (s, axes, norm), out, device)


@traceable
def ifft2(
    x: Array,
    s: Sizes = None,
    axes: Sizes = (-2, -1),
    norm: str | None = "backward",
    *,
    out: Array = None,
    device: DeviceLike = None,
) -> Array:
    """`ifft` over two axes."""
    return _transform(_two_or_all("ifft", axes), x, (s, axes, norm), out, device)


@traceable
def rfft2(
    x: Array,
    s: Sizes = None,
    axes: Sizes = (-2, -1),
    norm: str | None = "backward",
    *,
    out: Array = None,
    device: DeviceLike = None,
) -> Array:
    """`rfft` along the last of two axes, then `fft` along the other."""
    return _transform(_two_or_all("rfft", axes), x, (s, axes, norm), out, device)


@traceable
def irfft2(
    x: Array,
    s: Sizes = None,
    axes: Sizes = (-2, -1),
    norm: str | None = "backward",
    *,
    out: Array = None,
    device: DeviceLike = None,
) -> Array:
    """The inverse of `rfft2`."""
    return _transform(_two_or_all("irfft", axes), x, (s, axes, norm), out, device)


@traceable
def fftn(
    x: Array,
    s: Sizes = None,
    axes: Sizes = None,
    norm: str | None = "backward",
    *,
    out: Array = None,
    device: DeviceLike = None,
) -> Array:
    """`fft` over `axes`: by default all, or as many of the last as `s` has."""
    return _transform("fftn", x, (s, axes, norm), out, device)


@traceable
def ifftn(
    x: Array,
    s: Sizes = None,
    axes: Sizes = None,
    norm: str | None = "backward",
    *,
    out: Array = None,
    device: DeviceLike = None,
) -> Array:
    """`ifft` over `axes`: by default all, or as many of the last as `s` has."""
    return _transform("ifftn", x, (s, axes, norm), out, device)


@traceable
def rfftn(
    x: Array,
    s: Sizes = None,
    axes: Sizes = None,
    norm: str | None = "backward",
    *,
    out: Array = None,
    device: DeviceLike = None,
) -> Array:
    """`rfft` along the last of `axes`, then `fft` along the others."""
    return _transform("rfftn", x, (s, axes, norm), out, device)


@traceable
def irfftn(
    x: Array,
    s: Sizes = None,
    axes: Sizes = None,
    norm: str | None = "backward",
    *,
    out: Array = None,
    device: DeviceLike = None,
) -> Array:
    """The inverse of `rfftn`."""
    return _transform("irfftn", x, (s, axes, norm), out, device)
