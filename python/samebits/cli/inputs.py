"""Reads the files named on a command line, with the types and shapes that its flags give."""

import argparse
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samebits._dtypes import dtype_name
from samebits._files import Source, element_type, split_key
from samebits._wording import printable
from samebits.cli.flags import check_required, given_keywords, operation_of

_INTEGER_INPUTS = ("index", "key")
_OTHER_TYPES = ("target", "mask")


class Call(NamedTuple):
    inputs: tuple[NDArray[Any], ...]
    keywords: dict[str, Any]
    guesses: list[str]
    """A sentence for each floating input whose type nobody named."""
    notes: list[str]
    """How the files were read."""


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("files that do not describe themselves")
    group.add_argument(
        "--dtype",
        dest="file_dtype",
        metavar="TYPE",
        help="the type of the elements of text and raw files, such as float16",
    )
    group.add_argument(
        "--shape", type=_parse_shape, help="the shape of raw files and bare rows, such as 3,2,100"
    )


def add_decimals_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--decimals",
        type=int,
        metavar="N",
        help="outputs in text or JSON were rounded to N decimals, though they may not show it",
    )


def read_call(options: argparse.Namespace) -> Call:
    operation = operation_of(options)
    keywords = given_keywords(options)
    names = (*operation.inputs, *operation.optional)
    if not len(operation.inputs) <= len(options.inputs) <= len(names):
        wanted = [*operation.inputs, *(f"optionally {name}" for name in operation.optional)]
        raise ValueError(
            f"{options.operation} takes one file for each of: {', '.join(wanted)}; "
            f"got {len(options.inputs)}: {', '.join(options.inputs)}"
        )
    sources = dict(zip(names, map(Source.open, options.inputs), strict=False))
    # A loss's classes and a mask have a type of their own, if their file says so.
    own = [name for name in _OTHER_TYPES if name in sources and sources[name].dtype is not None]
    integers = [
        name for name in (*_INTEGER_INPUTS, "target") if name in sources and name not in own
    ]
    described = [source for name, source in sources.items() if name not in (*own, *integers)]
    dtype = None
    all_typed = all(source.dtype is not None for source in described)
    if options.file_dtype and all_typed and "dtype" in operation.flags and "dtype" not in keywords:
        keywords["dtype"] = options.file_dtype
    else:
        dtype = described_type(options, described)
    check_required(options, keywords)
    shapes = described_shapes(options, described)
    inputs = tuple(
        source.read(np.dtype(np.int64) if name in integers else None)
        if name in (*own, *integers)
        else source.read(dtype, shapes[source])
        for name, source in sources.items()
    )
    guesses = [
        guess_note(source.name, guess)
        for source in (described if dtype is None else [])
        if (guess := source.default_dtype) is not None and guess.kind in "fc"
    ]
    return Call(inputs, keywords, guesses, notes_of(sources.values()))


def described_type(options: argparse.Namespace, sources: Sequence[Source]) -> np.dtype[Any] | None:
    """`--dtype`, which must describe a file or agree with them all: it never converts."""
    if options.file_dtype is None:
        return None
    dtype = element_type(options.file_dtype)
    if all(source.dtype is not None for source in sources):
        for source in sources:
            if dtype_name(source.dtype) != dtype.name:
                raise ValueError(
                    f"{source.name}: holds {source.dtype}, not {dtype}; "
                    "--dtype describes files that carry no type"
                )
    return dtype


def described_shapes(
    options: argparse.Namespace, sources: Sequence[Source]
) -> dict[Source, tuple[int, ...] | None]:
    """`--shape` for the files that carry none. If all carry one, they must agree with it."""
    shapeless = [source for source in sources if not source.shaped] or sources
    return {source: options.shape if source in shapeless else None for source in sources}


def refuse_to_replace(target: Path, names: Sequence[str]) -> None:
    """The files that were read may be the only record of a failure."""
    for file, _ in map(split_key, names):
        if os.path.exists(target) and os.path.exists(file) and os.path.samefile(target, file):
            raise ValueError(f"{target}: is one of the files that were read; name another")


def guess_note(names: str, dtype: np.dtype[Any]) -> str:
    return (
        f"No type is named in {printable(names)}, so {dtype} is assumed; "
        "pass --dtype if it was another."
    )


def notes_of(sources: Iterable[Source | None]) -> list[str]:
    return list(dict.fromkeys(note for source in sources if source for note in source.notes))


@contextmanager
def explained_by(guesses: list[str]) -> Iterator[None]:
    """A complaint about types makes sense only with the types that were assumed."""
    try:
        yield
    except TypeError as error:
        raise TypeError(". ".join([str(error), *guesses[:1]])) from None


def _parse_shape(text: str) -> tuple[int, ...]:
    sizes = text.strip("()[] ").lower().replace("x", " ").replace(",", " ").split()
    try:
        return tuple(map(int, sizes))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected sizes such as 3,2,100, got '{text}'") from None
