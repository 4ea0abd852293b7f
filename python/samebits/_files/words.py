"""Looks at text in bulk, without making a Python object of each word."""

import re
from collections.abc import Iterator
from typing import AnyStr

import numpy as np

_BLOCK = 1 << 18
_SPACE, _WORD = b" x"

# How C, Fortran, Julia, Microsoft's runtime and NumPy spell a number.
_SPELLINGS = re.compile(
    rb"""(?<![^ ])([-+]?)(?:
        (?P<nan>nan(?:16|32|64|[fq])|[qs]nan|1\.\#(?:ind|[qs]nan)0*)
        | (?P<inf>inf(?:16|32|64|f)|1\.\#inf0*|\xe2\x88\x9e)
        | (?P<hex>0x[0-9a-f]{1,30}\.?[0-9a-f]{0,30}p[-+]?\d{1,4})f?
        | (?P<suffixed>(?:\d+\.\d*|\.\d+)(?:e[-+]?\d+)?|\d+e[-+]?\d+)f
        | (?P<mantissa>\d*\.\d*)[df](?P<exponent>[-+]?\d+)
        | np\.(?P<truth>true|false)_
    )(?![^ ])""",
    re.IGNORECASE | re.VERBOSE,
)


def blocks(text: AnyStr, separator: AnyStr) -> Iterator[AnyStr]:
    """Pieces that end with `separator`, small enough for the processor's cache."""
    start = 0
    while start < len(text):
        end = text.find(separator, start + _BLOCK) + 1 or len(text)
        yield text[start:end]
        start = end


def skeleton(data: bytes, marks: bytes) -> bytes:
    """The `marks` and an x for each word: "[1.5, 2]" with "[,]" gives "[x,x]"."""
    kinds, pieces = bytearray([_WORD]) * 256, []
    for mark in marks:
        kinds[mark] = mark
    for start in range(0, len(data), _BLOCK):
        before = data[start - 1 : start] or b" "
        chars = np.frombuffer(before + data[start : start + _BLOCK], np.uint8)
        is_mark = np.zeros(chars.size, bool)
        for mark in marks:
            is_mark |= chars == mark
        in_word = (chars > _SPACE) > is_mark
        kept = is_mark[1:] | (in_word[1:] > in_word[:-1])
        pieces.append(chars[1:][np.flatnonzero(kept)].tobytes().translate(kinds))
    return b"".join(pieces)


def spaced(data: bytes, marks: bytes = b"") -> bytes:
    """Puts a space in place of each of the `marks` and of all white space."""
    data = np.maximum(np.frombuffer(data, np.uint8), np.uint8(_SPACE)).tobytes()
    present = bytes(mark for mark in marks if mark in data)
    return data.translate(bytes.maketrans(present, b" " * len(present))) if present else data


def respelled(words: bytes) -> bytes:
    """Rewrites each number as Python writes it."""

    def respell(found: re.Match[bytes]) -> bytes:
        if found["hex"]:
            try:
                return found[1] + repr(float.fromhex(found["hex"].decode())).encode()
            except OverflowError:
                return found[0]
        if found["exponent"]:
            return found[1] + found["mantissa"] + b"e" + found["exponent"]
        special = b"nan" if found["nan"] else b"inf"
        return found[1] + (found["suffixed"] or found["truth"] or special)

    if not any(letter in words for letter in b"fFxXdDNqs#_\xe2"):
        return words
    return b"".join(_SPELLINGS.sub(respell, block) for block in blocks(words, b" "))
