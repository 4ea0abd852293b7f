"""One name on a command line: finds the member that it stands for, and its type and shape."""

import math
import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._dtypes import ML_DTYPES, DTypeLike, dtype_name, is_floating, numpy_dtype
from samebits._files.checkpoints import read_path
from samebits._files.contents import (
    TYPE_NAME,
    WHOLE,
    Content,
    Contents,
    RawBytes,
    TextArray,
    stored_type,
)
from samebits._files.errors import about, elided
from samebits._files.numerals import default_type, to_array
from samebits._files.numpy_files import is_nameless, typed_array
from samebits._files.precision import with_printing
from samebits._files.raw_files import typed_bytes
from samebits._printed import PrintedArray
from samebits._wording import counted, listed, printable, quoted, type_and_shape


def element_type(dtype: DTypeLike) -> np.dtype[Any]:
    name = dtype_name(dtype) or ""
    if not TYPE_NAME.fullmatch(name):
        raise TypeError(f"dtype must be a type such as float32, bfloat16 or int64, got '{dtype}'")
    # Only a raw file has a use for the byte order.
    return numpy_dtype(name) if name in ML_DTYPES or "torch" in str(dtype) else np.dtype(dtype)


class Source:
    """An array in a file, or a whole file of several. Text is read once, so a pipe will do."""

    def __init__(self, file: str, contents: Contents, key: str | None, notes: list[str]) -> None:
        self._file, self._contents, self._key = file, contents, key
        self.name = file if key is None else f"{file}:{key}"
        self.notes = notes
        """Sentences on what was read and what was skipped. Members add to their container's."""

    @classmethod
    def open(cls, name: str) -> "Source":
        file, key = split_key(name)
        with about(file):
            contents = read_path(Path(file))
        skipped = f"Skipped in {printable(file)}: {listed(contents.skipped)}."
        return cls(file, contents, key, [skipped] if contents.skipped else [])

    @property
    def keys(self) -> list[str]:
        """The names of the members, unless one has been picked."""
        return [key for key in self._contents.members if key != WHOLE] if self._key is None else []

    @property
    def is_tuple(self) -> bool:
        """Whether the members have only their places for names, as in `np.savez(file, a, b)`."""
        numbered = all(key.removeprefix("arr_") == str(at) for at, key in enumerate(self.keys))
        return numbered and WHOLE not in self._contents.members

    @property
    def is_single(self) -> bool:
        """Whether the name stands for one array, or for nothing at all."""
        members = self._contents.members
        if self._key is None:
            return WHOLE in members or len(members) < 2
        return self._key in members or self._key in self._contents.extras or not self._below

    @property
    def is_container(self) -> bool:
        """Whether the name stands for arrays that have keys, even if there is just one."""
        return WHOLE not in self._contents.members if self._key is None else not self.is_single

    @property
    def every_key(self) -> list[str]:
        """The keys that `member` takes: all that the name covers, with the plain numbers."""
        if not self.is_container:
            return [WHOLE]
        whole = [*self._contents.members, *self._contents.extras]
        if not whole:
            raise ValueError(f"{self.name}: holds no array")
        return whole if self._key is None else list(self._below)

    def member(self, key: str) -> "Source":
        whole_key = self._key if key == WHOLE else key if self._key is None else self._below[key]
        return Source(self._file, self._contents, whole_key, self.notes)

    @cached_property
    def dtype(self) -> np.dtype[Any] | None:
        """The type that the file itself gives."""
        content = self._content
        if isinstance(content, np.ndarray):
            return None if is_nameless(content.dtype) else content.dtype
        if isinstance(content, RawBytes) or content.type_name is None:
            return None
        with about(self.name):
            return stored_type(dtype_name(content.type_name) or "")

    @cached_property
    def default_dtype(self) -> np.dtype[Any] | None:
        """The type of text, or of a folder's raw file, for which none is named."""
        if isinstance(self._content, RawBytes) and self._content.default_type:
            return np.dtype(self._content.default_type)
        return default_type(self.text) if self.text and self.dtype is None else None

    @property
    def text(self) -> TextArray | None:
        return self._content if isinstance(self._content, TextArray) else None

    @property
    def shaped(self) -> bool:
        """Whether the file itself gives the shape."""
        return self.text.shaped if self.text else isinstance(self._content, np.ndarray)

    def read(
        self,
        dtype: np.dtype[Any] | None = None,
        shape: tuple[int, ...] | None = None,
        *,
        guessed: bool = False,
        computed: bool = False,
        decimals: int | None = None,
        in_part: bool = False,
    ) -> NDArray[Any]:
        """The array, in the file's own type if it has one, and else in `dtype`. It may be mapped.

        `guessed` says that `dtype` may be wider than the type that was printed, and `computed`
        that the values are results, which can look whole without being so. `in_part` accepts
        the elements that elided text shows.
        """
        content, shape = self._content, None if shape is None else tuple(shape)
        if self.dtype is not None:
            dtype, guessed = self.dtype, False
        with about(self.name):
            if isinstance(content, RawBytes):
                array = typed_bytes(content.data, self.default_dtype if dtype is None else dtype)
            elif isinstance(content, np.ndarray):
                array = typed_array(content, dtype)
            else:
                if content.gaps and not in_part:
                    raise elided()
                content = _only_reading(content, dtype, shape)
                if dtype is None:
                    dtype, guessed = default_type(content), True
                array = to_array(content, dtype.newbyteorder("="))
                array = with_printing(array, content, guessed, computed, decimals)
            if shape is not None:
                array = array.reshape(_fitted(array.shape, shape, self.shaped, str(array.dtype)))
        self._note(content, array)
        return array

    def _note(self, content: Content, array: NDArray[Any]) -> None:
        name, notes = printable(self.name), []
        if isinstance(content, TextArray):
            remarks = [f"Read {name} as {type_and_shape(array)}"]
            if isinstance(array, PrintedArray) and array.printing is None:
                remarks[0] += ", with its digits taken as exact"
            if content.empty_cells:
                remarks.append(f"took {counted(content.empty_cells, 'empty cell')} for NaN")
            if content.skipped:
                remarks.append(f"skipped {listed(content.skipped)}")
            notes.append("; ".join(remarks) + ".")
        if self._key is None and self._contents.extras:
            notes.append(f"Skipped in {name}: {listed(map(quoted, self._contents.extras))}.")
        self.notes.extend(notes)

    @cached_property
    def _below(self) -> dict[str, str]:
        """The keys that continue the one that was picked, by their ends."""
        starts = (f"{self._key}.", f"{self._key}/")
        keys = (*self._contents.members, *self._contents.extras)
        return {key[len(starts[0]) :]: key for key in keys if key.startswith(starts)}

    @cached_property
    def _content(self) -> Content:
        with about(self._file):
            key = self._chosen_key()
        with about(self.name):
            content = (self._contents.members.get(key) or self._contents.extras[key])()
            if isinstance(content, np.ndarray) and not is_nameless(content.dtype):
                if content.dtype.kind in "OSUMm" or content.dtype.names:
                    raise ValueError(f"expected numbers of a supported type, got {content.dtype}")
                stored_type(content.dtype.name)
        return content

    def _chosen_key(self) -> str:
        members = self._contents.members
        if self._key in members or self._key in self._contents.extras:
            return self._key
        keys = [key for key in members if key != WHOLE]
        if not members:
            raise ValueError("holds no array")
        if not self.is_single:
            keys = keys if self._key is None else list(self._below.values())
            raise ValueError(f"holds several arrays ({listed(keys)}); pick one: {self._file}:KEY")
        if self._key is None:
            return WHOLE if WHOLE in members else keys[0]
        if not keys:
            raise ValueError(f"holds one array and has no key '{self._key}'")
        raise ValueError(f"has no array '{self._key}'; it holds {listed(keys)}")


def split_key(name: str) -> tuple[str, str | None]:
    """Both a file's name and a key may hold colons, so the files that exist decide."""
    if not os.path.exists(name):
        splits = [(name[: colon.start()], name[colon.end() :]) for colon in re.finditer(":", name)]
        found = [split for split in splits if os.path.exists(split[0])]
        if found:
            return min(found, key=lambda split: os.path.isdir(split[0]))
    return name, None


def _only_reading(
    text: TextArray, dtype: np.dtype[Any] | None, shape: tuple[int, ...] | None
) -> TextArray:
    floating = dtype is not None and is_floating(dtype)
    doubts = [doubt for doubt in text.doubts if floating or not doubt.only_if_floating]
    if not doubts:
        return text
    fitting = []
    for reading in (
        [lambda: text, *(doubt.reading for doubt in doubts)] if shape is not None else []
    ):
        with suppress(ValueError):
            candidate = reading()
            _fitted(candidate.shape, shape or (), False, "")
            fitting.append(candidate)
    if len(fitting) != 1:
        raise ValueError(f"ambiguous: {doubts[0].cause}")
    return fitting[0]


def _fitted(
    found: tuple[int, ...], shape: tuple[int, ...], shaped: bool, type_name: str
) -> tuple[int, ...]:
    size = math.prod(found)
    if min(shape, default=0) < -1 or shape.count(-1) > 1:
        raise ValueError(f"a shape has sizes from 0 up, and at most one -1; got {list(shape)}")
    if -1 in shape and (known := -math.prod(shape)) and size % known == 0:
        shape = tuple(size // known if length == -1 else length for length in shape)
    if shaped and shape != found:
        raise ValueError(f"has the shape {list(found)}, not {list(shape)}")
    if math.prod(shape) != size or -1 in shape:
        raise ValueError(
            f"holds {size:,} elements of {type_name}, which do not make the shape "
            f"{list(shape)}; it is truncated, or of another type or shape"
        )
    # A table's rows must end between axes, or a transposed one would pass unnoticed.
    row_lengths = [math.prod(shape[axis:]) for axis in range(len(shape) + 1)]
    if len(found) == 2 and not shaped and found[1] not in row_lengths:
        raise ValueError(f"a table of shape {list(found)} does not make {list(shape)}")
    return shape
