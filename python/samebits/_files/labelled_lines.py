"""Reads lines that name their values: `x = 0.5 1.25`, `out[0] = 1.25`, R's `[1] 0.5 1.25`."""

import math
import re
from array import array
from typing import NamedTuple

import numpy as np

from samebits._files.contents import TextArray
from samebits._files.headings import words_of
from samebits._files.nested_lists import worded
from samebits._files.numerals import is_numeral
from samebits._files.words import skeleton, spaced
from samebits._wording import quoted

DECIMAL = re.compile(r"(?<![\w.])\d*\.\d+(?![.\d])")
"""It may be data, so it is never part of a label."""

_SUBSCRIPT = r"(?:\[ ?\d{1,18}(?:, ?\d{1,18}){0,31} ?\]){1,32}"
_FIRST = re.compile(
    rf"\s*(?:([^\W\d][^:=]{{0,200}}?)?({_SUBSCRIPT})?\s{{0,40}}[:=]"
    r"|(\d{1,18}):(?!\d)|(\[\d{1,18}\]) )"
)
_NEXT = re.compile(rf"[\s,;|](?!(?i:nan|inf)\b)([^\W\d][\w. ]{{0,60}}?)({_SUBSCRIPT})?\s*[:=]")


class Labelled(NamedTuple):
    name: str
    subscripts: list[int]
    values: str


def labelled_values(line: str) -> list[Labelled]:
    """Empty unless the whole line is labels and numbers."""
    first = _FIRST.match(line)
    if not first:
        return []
    has_more = any(line.find(mark, first.end()) >= 0 for mark in ":=")
    labels = [first, *(_NEXT.finditer(line, first.end()) if has_more else ())]
    found = []
    for label, end in zip(labels, [*(x.start() for x in labels[1:]), len(line)], strict=True):
        values = line[label.end() : end].strip(" \t,;|")
        words = words_of(values)
        if not words and label is first and len(labels) > 1 and not DECIMAL.search(label[0]):
            continue  # As in "step 3: loss=0.5".
        if (
            not words
            or DECIMAL.search(label[0])
            or not all(map(is_numeral, words[:-1] if len(values) > 2000 else words))
        ):
            return []
        index = [
            int(size) for size in re.findall(r"\d+", "".join(filter(None, label.groups()[1:])))
        ]
        found.append(Labelled((label[1] or "").strip(), index, values))
    return found


class Subscripted:
    """The values under one name, whose subscripts must leave none out."""

    def __init__(self, first: Labelled) -> None:
        self._name, self._rank = first.name, len(first.subscripts)
        self._indices, self._lengths, self._words = array("q"), array("q"), bytearray()

    def add(self, line: Labelled) -> None:
        if len(line.subscripts) != self._rank:
            raise self._out_of_order()
        words = spaced(line.values.encode(), b"," if ", " in line.values else b"")
        self._indices.extend(line.subscripts)
        self._lengths.append(len(skeleton(words, b"")) if b" " in words else 1)
        self._words += words + b" "

    def whole(self) -> TextArray:
        indices = np.frombuffer(self._indices, np.int64).reshape(-1, self._rank)
        lengths, offsets = np.frombuffer(self._lengths, np.int64), indices - indices[0]
        if self._rank == 1 and np.array_equal(np.diff(offsets[:, 0]), lengths[:-1]):
            shape = [int(lengths.sum())]
        else:
            shape = [int(size) + 1 for size in offsets[-1]]
            if min(shape) < 1 or math.prod(shape) != len(offsets) or lengths.min() != lengths.max():
                raise self._out_of_order()
            if not np.array_equal(offsets.T, np.indices(shape).reshape(self._rank, -1)):
                raise self._out_of_order()
            shape += [int(lengths[0])] * bool(lengths[0] > 1)
        start = indices[0].tolist()
        if not self._name and max(start) > 1:
            raise self._out_of_order()
        skipped = [f"the subscripts, which start at {start}"] * any(start)
        sizes = tuple(size for size in shape if size > 1)
        return worded(bytes(self._words), sizes, shaped=False, skipped=skipped)

    def _out_of_order(self) -> ValueError:
        name = f" of {quoted(self._name)}" if self._name else ""
        return ValueError(f"the subscripts{name} leave elements out, repeat, or are out of order")
