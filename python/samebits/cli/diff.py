"""`samebits diff`."""

import argparse
from typing import Any

import numpy as np
from numpy.typing import NDArray

import samebits
from samebits._dtypes import is_floating
from samebits._files import Source
from samebits.cli.inputs import add_file_arguments, described_shapes, described_type, guess_note
from samebits.cli.reporting import add_page_argument, deliver

SUMMARY = "compare two outputs when the input is not at hand"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help="FILE, or FILE:KEY")
    parser.add_argument("b", metavar="B", help="another of the same shape")
    add_file_arguments(parser)
    add_page_argument(parser)


def execute(options: argparse.Namespace) -> bool:
    names = [options.a, options.b]
    sources = [Source.open(name) for name in names]
    dtype, notes = described_type(options, sources), []
    if dtype is None:
        dtype = _likeliest_type(sources)
        if dtype is not None and (untyped := [x.name for x in sources if x.dtype is None]):
            notes.append(guess_note(" or ".join(untyped), dtype))
    shapes = described_shapes(options, sources)
    arrays: dict[Source, NDArray[Any]] = {}
    # A file with no shape takes that of the other.
    for source in sorted(sources, key=lambda source: not source.shaped):
        known = next((x.shape for other, x in arrays.items() if other.shaped), None)
        shape = known if shapes[source] is None and not source.shaped else shapes[source]
        arrays[source] = source.read(dtype, shape, computed=True)
    difference = samebits.diff(*(arrays[source] for source in sources))
    return deliver(options, difference, names, notes)


def _likeliest_type(sources: list[Source]) -> np.dtype[Any] | None:
    """For a file that names none: the other's, or the narrowest that suits both texts."""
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
