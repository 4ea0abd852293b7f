"""Turns written numbers into elements of a type, rounding each once."""

import math
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._dtypes import STORAGE_TYPES, is_floating
from samebits._elementwise import astype
from samebits._files.contents import TextArray
from samebits._files.errors import not_a_number
from samebits._files.words import blocks, respelled
from samebits._wording import quoted

# The bounds keep every conversion quick, and admit any float64 written out in full.
UNSIGNED = (
    r"(?:(?:[0-9]{1,400}(?:\.[0-9]{0,1100})?|\.[0-9]{1,1100})(?:e[-+]?[0-9]{1,4})?"
    r"|nan|inf(?:inity)?)"
)
_FLAGS = re.IGNORECASE | re.ASCII
_REAL = re.compile(rf"[-+]?{UNSIGNED}", _FLAGS)
_COMPLEX = re.compile(rf"(?:([-+]?{UNSIGNED})(?:\+(?=-)|(?=[-+])))?([-+]?{UNSIGNED})j", _FLAGS)
_PAST_FLOAT4 = 7  # Halfway from its largest number to the next that the spacing would give.
_TRUTH = {"true": 1, "false": 0}
_IN_INTEGERS = b"0123456789+- "
_PAST_INT64 = re.compile(rb"(?<![-\d])\d{19,400}")
_ZERO_FOR_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)


def is_numeral(word: str) -> bool:
    if _REAL.fullmatch(word):
        return True
    word = respelled(word.encode()).decode()
    return bool(_REAL.fullmatch(word) or _COMPLEX.fullmatch(word)) or word.lower() in _TRUTH


def default_type(text: TextArray) -> np.dtype[Any]:
    words = text.words
    if b"j" in words or b"J" in words:
        return np.result_type(text.default_float, np.complex64)
    if b"." in words or not math.prod(text.shape):
        return np.dtype(text.default_float)
    if not words.translate(None, _IN_INTEGERS):
        long = _PAST_INT64.finditer(words) if _has_long_integers(words) else ()
        return np.dtype(np.uint64 if any(int(found[0]) >= 2**63 for found in long) else np.int64)
    return np.dtype(text.default_float if words.lower().strip(b"truefals ") else bool)


def complex_parts(block: bytes) -> tuple[bytes, bytes]:
    pairs = [
        match.groups("0") if (match := _COMPLEX.fullmatch(word)) else (word, "0")
        for word in _split(block)
    ]
    real, imaginary = (" ".join(pair[part] for pair in pairs).encode() for part in (0, 1))
    return real, imaginary


def to_array(text: TextArray, dtype: np.dtype[Any]) -> NDArray[Any]:
    array, done = np.empty(math.prod(text.shape), dtype), 0
    for block in blocks(text.words, b" "):
        if block.isspace():
            continue
        try:
            values = _converted(block, dtype)
        except _UnfitError as error:
            word, place = _split(block)[error.place], done + error.place
            where = f"element {[int(i) for i in np.unravel_index(place, text.shape)]}"
            where = text.locate(place) if text.locate else where
            if not is_numeral(word):
                raise not_a_number(word, where) from None
            raise ValueError(f"{where}: {quoted(word)} does not fit {dtype}") from None
        array[done : done + values.size] = values
        done += values.size
    if done != array.size:
        raise ValueError(f"holds {done:,} numbers, which do not make the shape {list(text.shape)}")
    return array.reshape(text.shape)


class _UnfitError(Exception):
    def __init__(self, place: int) -> None:
        self.place = place


def _split(block: bytes) -> list[str]:
    return [word.decode() for word in block.split()]


def _has_long_integers(words: bytes) -> bool:
    return b"0" * 19 in words.translate(_ZERO_FOR_DIGITS)


def _converted(block: bytes, dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind != "c":
        return _floats(block, dtype) if is_floating(dtype) else _integers(block, dtype)
    parts = [_floats(part, np.finfo(dtype).dtype) for part in complex_parts(block)]
    return np.stack(parts, axis=1).view(dtype).ravel()


def _integers(block: bytes, dtype: np.dtype[Any]) -> NDArray[Any]:
    is_bool = dtype.kind == "b"
    lowest, highest = (0, 1) if is_bool else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not block.translate(None, _IN_INTEGERS) and not _has_long_integers(block):
        with suppress(ValueError):
            plain = np.loadtxt([block.decode()], np.int64, ndmin=1)
            if lowest <= int(plain.min()) and int(plain.max()) <= highest:
                return plain
    values = []
    for place, word in enumerate(_split(block)):
        value: int | Decimal | None = _TRUTH.get(word.lower()) if is_bool else None
        if value is None and _REAL.fullmatch(word) and "n" not in word.lower():
            value = Decimal(word)  # np.savetxt writes integers as 3.000e+00.
        if value is None or not lowest <= value <= highest or value != int(value):
            raise _UnfitError(place)
        values.append(int(value))
    return np.array(values, dtype)


def _floats(block: bytes, dtype: np.dtype[Any]) -> NDArray[Any]:
    try:
        doubles = np.loadtxt([block.decode("ascii")], comments=None, ndmin=1)
    except ValueError:
        matches = [bool(_REAL.fullmatch(word)) for word in _split(block)]
        raise _UnfitError(matches.index(False)) from None
    array = doubles if dtype == np.float64 else _narrowed(doubles, block, dtype)
    if dtype.name in STORAGE_TYPES:
        _require_in_range(doubles, astype(array, np.float64), dtype)
    infinite = np.flatnonzero(np.isinf(array)).tolist()
    words = _split(block) if infinite else []
    for place in infinite:
        if "n" not in words[place].lower():
            array[place] = _largest_if_printed_so(words[place], dtype, place)
    return array


def _require_in_range(doubles: NDArray[Any], held: NDArray[Any], dtype: np.dtype[Any]) -> None:
    """What a storage type lacks, a cast turns into NaN or into one of the type's numbers."""
    unfit = np.isnan(doubles) != np.isnan(held)
    if dtype.name == "float4_e2m1fn":
        unfit |= abs(doubles) >= _PAST_FLOAT4
    if unfit.any():
        raise _UnfitError(int(unfit.argmax()))


def _narrowed(doubles: NDArray[Any], block: bytes, dtype: np.dtype[Any]) -> NDArray[Any]:
    """A double that lands on a tie of the narrow type first moves back towards its text."""
    rounded: NDArray[Any] = astype(doubles, dtype)
    # A tie has few digits, and only few doubles do.
    short = np.flatnonzero((doubles.view(np.int64) & 0xFFFF == 0) & np.isfinite(doubles))
    with np.errstate(over="ignore", under="ignore"):
        low, high = (astype(np.nextafter(doubles[short], end), dtype) for end in (-np.inf, np.inf))
    ties = np.flatnonzero(low != high).tolist()
    words = _split(block) if ties else []
    for tie in ties:
        place = short[tie]
        written, double = Decimal(words[place]), Decimal.from_float(doubles[place])
        if written != double:
            rounded[place] = (high if written > double else low)[tie]
    return rounded


def _largest_if_printed_so(word: str, dtype: np.dtype[Any], place: int) -> float:
    """Printing can round the largest value up, out of its type: 1.7977e+308."""
    if not _REAL.fullmatch(word):
        raise _UnfitError(place)
    infinity = np.array(np.inf, dtype)
    largest = float((infinity.view(f"u{dtype.itemsize}") - np.uint8(1)).view(dtype))
    written = Decimal(word)
    decimals = len(written.as_tuple().digits) - 1
    if not decimals or written.copy_abs() != Decimal(f"{largest:.{decimals}e}"):
        raise _UnfitError(place)
    return -largest if written < 0 else largest
