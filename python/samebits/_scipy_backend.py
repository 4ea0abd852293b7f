"""Lets scipy.fft hand its calls to samebits.fft."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from samebits import _fft
from samebits._arrays import Array, adopt

_OPPOSITE_NORMS = {None: "forward", "backward": "forward", "forward": "backward"}
_HERMITIAN = {"hfft": "irfft", "ihfft": "rfft"}


class ScipyBackend:
    """Follows the protocol of uarray, which `scipy.fft.set_backend` expects."""

    __ua_domain__ = "numpy.scipy.fft"

    def __ua_function__(
        self, method: Callable[..., Array], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Array:
        match = re.fullmatch(r"(i?[rh]?fft)([2n]?)", method.__name__)
        if match is None:
            return NotImplemented
        stem, form = match.groups()
        # SciPy's later arguments say how to compute, not what.
        names = ("x", *(("s", "axes") if form else ("n", "axis")), "norm")
        given = dict(zip(names, args, strict=False))
        given |= {name: kwargs[name] for name in names if name in kwargs}
        ours = getattr(_fft, _HERMITIAN.get(stem, stem) + form)
        if stem not in _HERMITIAN:
            return ours(**given)
        given["norm"] = _OPPOSITE_NORMS.get(given.get("norm"), given.get("norm"))
        if stem == "hfft":
            return ours(**given | {"x": _conjugate(method.__name__, given["x"])})
        return _conjugate(method.__name__, ours(**given))


scipy_backend = ScipyBackend()
"""Pass it to `scipy.fft.set_backend` or `set_global_backend`, and SciPy's transforms are ours."""


def _conjugate(operation: str, x: Array) -> Array:
    tensor, restore = adopt(operation, x)
    x = restore(tensor)
    return x.conj_physical() if hasattr(x, "conj_physical") else np.conj(x)
