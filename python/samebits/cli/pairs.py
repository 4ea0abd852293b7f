"""Reads the two arrays of a `diff`, each of which may tell the other's type and shape."""

import math
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._dtypes import is_floating
from samebits._files import Source
from samebits._wording import printable
from samebits.cli.inputs import guess_note


def read_pair(
    sources: list[Source],
    dtype: np.dtype[Any] | None,
    shapes: dict[Source, tuple[int, ...] | None],
    decimals: int | None,
    notes: list[str],
    *,
    any_shapes: bool = False,
) -> list[NDArray[Any]]:
    """With `any_shapes`, a file that does not fit the other's shape keeps its own."""
    if dtype is None:
        dtype = _likeliest_type(sources)
        if dtype is not None and (untyped := [x.name for x in sources if x.dtype is None]):
            notes.append(guess_note(" or ".join(untyped), dtype))
    arrays: dict[Source, NDArray[Any]] = {}
    known = None
    for source in sorted(sources, key=lambda x: (not x.shaped, _is_ambiguous(x))):
        read = partial(source.read, dtype, computed=True, decimals=decimals, in_part=True)
        if shapes[source] is None and not source.shaped and known is not None:
            with suppress(*[ValueError] * any_shapes):
                arrays[source] = read(known)
        if source not in arrays:
            arrays[source] = read(shapes[source])
        if source.text and source.text.gaps:
            known = source.text.full_shape
        elif source.shaped or any(map(_is_ambiguous, sources)):
            known = arrays[source].shape
    pair = [arrays[source] for source in sources]
    if len(pair) == 2 and any(source.text and source.text.gaps for source in sources):
        return _shown_by_both(sources, pair, notes)
    return pair


def _is_ambiguous(source: Source) -> bool:
    return bool(source.text and source.text.doubts)


def _likeliest_type(sources: list[Source]) -> np.dtype[Any] | None:
    """A file that names no type gets the other's, or the narrowest that suits both texts."""
    named = [source.dtype for source in sources if source.dtype is not None]
    defaults = [source.default_dtype for source in sources if source.default_dtype is not None]
    if named:
        # Text keeps its own default where the other's type might not hold its values.
        holds = "iufc" if named[0].kind == "c" else "iuf" if is_floating(named[0]) else ""
        return named[0] if all(text.kind in holds for text in defaults) else None
    inexact = [dtype for dtype in defaults if dtype.kind in "fc"]
    if not inexact:
        return None
    # Only PyTorch's text defaults to single precision, which says more than the other default.
    single = any(dtype in (np.float32, np.complex64) for dtype in inexact)
    if any(dtype.kind == "c" for dtype in inexact):
        return np.dtype(np.complex64 if single else np.complex128)
    return np.dtype(np.float32 if single else np.float64)


def _shown_by_both(
    sources: list[Source], arrays: list[NDArray[Any]], notes: list[str]
) -> list[NDArray[Any]]:
    """Elided text shows the start and the end of each axis."""
    gaps = [x.text.gaps if x.text else () for x in sources]
    stated = [x.text.full_shape if x.text else None for x in sources]
    names = " and ".join(printable(x.name) for x, gap in zip(sources, gaps, strict=True) if gap)
    mismatch = ValueError(
        f"{names}: elided, and of another shape: what is shown of the two has the shapes "
        f"{list(stated[0] or arrays[0].shape)} and {list(stated[1] or arrays[1].shape)}"
    )
    if arrays[0].ndim != arrays[1].ndim:
        raise mismatch
    for axis in range(arrays[0].ndim):
        sizes = [array.shape[axis] for array in arrays]
        heads = [gap[axis] if gap else None for gap in gaps]
        lengths = {size for size, head in zip(sizes, heads, strict=True) if head is None}
        lengths |= {shape[axis] for shape in stated if shape}
        if len(lengths) > 1 or max(sizes) > min(lengths, default=math.inf):
            raise mismatch
        ends = [(x, size - x) for size, x in zip(sizes, heads, strict=True) if x is not None]
        if ends:
            head, tail = map(min, zip(*ends, strict=True))
            arrays = [array.take(np.r_[:head, -tail:0], axis) for array in arrays]
    if not arrays[0].size:
        raise ValueError(f"{names}: elided, so that no element is shown by both")
    notes.append(
        f"Elements are left out of {names}, so only the {arrays[0].size:,} that both show are "
        "compared. Positions count those alone."
    )
    return arrays
