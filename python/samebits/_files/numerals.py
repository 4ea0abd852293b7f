"""Turns written numbers into elements of a type, rounding each once."""

import re
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._dtypes import is_floating
from samebits._elementwise import astype
from samebits._files.contents import TextArray
from samebits._files.errors import quoted

# The bounds keep every conversion quick, and admit any float64 written out in full.
UNSIGNED = (
    r"(?:(?:[0-9]{1,400}(?:\.[0-9]{0,1100})?|\.[0-9]{1,1100})(?:e[-+]?[0-9]{1,4})?"
    r"|nan|inf(?:inity)?)"
)
_FLAGS = re.IGNORECASE | re.ASCII
_INTEGER = re.compile(r"[-+]?[0-9]{1,400}")
_REAL = re.compile(rf"[-+]?{UNSIGNED}", _FLAGS)
_COMPLEX = re.compile(rf"(?:([-+]?{UNSIGNED})(?:\+(?=-)|(?=[-+])))?([-+]?{UNSIGNED})j", _FLAGS)
_TRUTH = {"true": 1, "false": 0}
_ELISION = re.compile(r"\.\.\.|\N{HORIZONTAL ELLIPSIS}")


def is_numeral(word: str) -> bool:
    return bool(_REAL.fullmatch(word) or _COMPLEX.fullmatch(word)) or word.lower() in _TRUTH


def not_a_number(word: str, where: str) -> ValueError:
    if _ELISION.search(word):
        return ValueError(
            'elided: "..." stands for elements that were left out; save the array, or print it '
            "after set_printoptions(threshold=sys.maxsize)"
        )
    return ValueError(f"{where}: {quoted(word)} is not a number")


def default_type(text: TextArray) -> np.dtype[Any]:
    words = text.words
    if words and all(word.lower() in _TRUTH for word in words):
        return np.dtype(bool)
    if words and all(map(_INTEGER.fullmatch, words)):
        return np.dtype(np.uint64 if max(map(int, words)) >= 2**63 else np.int64)
    if any(word.endswith(("j", "J")) for word in words):
        return np.result_type(text.default_float, np.complex64)
    return np.dtype(text.default_float)


def complex_parts(words: list[str]) -> tuple[list[str], list[str]]:
    matches = map(_COMPLEX.fullmatch, words)
    pairs = [
        match.groups("0") if match else (word, "0")
        for word, match in zip(words, matches, strict=True)
    ]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def to_array(text: TextArray, dtype: np.dtype[Any]) -> NDArray[Any]:
    array = np.empty(len(text.words), dtype)
    try:
        if dtype.kind == "c":
            real, imaginary = complex_parts(text.words)
            array.real = _floats(real, array.real.dtype)
            array.imag = _floats(imaginary, array.real.dtype)
        elif is_floating(dtype):
            array = _floats(text.words, dtype)
        else:
            array[:] = _integers(text.words, dtype)
    except _UnfitError as error:
        word = text.words[error.place]
        where = f"element {[int(i) for i in np.unravel_index(error.place, text.shape)]}"
        if not is_numeral(word):
            raise not_a_number(word, where) from None
        raise ValueError(f"{where}: {quoted(word)} does not fit {dtype}") from None
    return array.reshape(text.shape)


class _UnfitError(Exception):
    def __init__(self, place: int) -> None:
        self.place = place


def _integers(words: list[str], dtype: np.dtype[Any]) -> list[int]:
    is_bool = dtype.kind == "b"
    lowest, highest = (0, 1) if is_bool else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    values = []
    for place, word in enumerate(words):
        value: int | Decimal | None = _TRUTH.get(word.lower()) if is_bool else None
        if _INTEGER.fullmatch(word):
            value = int(word)
        elif _REAL.fullmatch(word) and "n" not in word.lower():
            value = Decimal(word)  # np.savetxt writes integers as 3.000e+00.
        if value is None or not lowest <= value <= highest or value != int(value):
            raise _UnfitError(place)
        values.append(int(value))
    return values


def _floats(words: list[str], dtype: np.dtype[Any]) -> NDArray[Any]:
    for place, match in enumerate(map(_REAL.fullmatch, words)):
        if not match:
            raise _UnfitError(place)
    doubles = np.fromiter(map(float, words), np.float64, len(words))
    array = doubles if dtype == np.float64 else _narrowed(doubles, words, dtype)
    for place in np.flatnonzero(np.isinf(array)).tolist():
        if "n" not in words[place].lower():
            array[place] = _largest_if_printed_so(words[place], dtype, place)
    return array


def _narrowed(doubles: NDArray[Any], words: list[str], dtype: np.dtype[Any]) -> NDArray[Any]:
    """A double that lands on a tie of the narrow type first moves back towards its text."""
    with np.errstate(over="ignore", under="ignore"):
        below, above = np.nextafter(doubles, -np.inf), np.nextafter(doubles, np.inf)
    rounded, low, high = (astype(values, dtype) for values in (doubles, below, above))
    even = doubles.view(np.int64) & 1 == 0
    for place in np.flatnonzero((low != high) & even & np.isfinite(doubles)).tolist():
        written, double = Decimal(words[place]), Decimal.from_float(doubles[place])
        if written != double:
            rounded[place] = (high if written > double else low)[place]
    narrow: NDArray[Any] = rounded
    return narrow


def _largest_if_printed_so(word: str, dtype: np.dtype[Any], place: int) -> float:
    """Printing can round the largest value up, out of its type: 1.7977e+308."""
    infinity = np.array(np.inf, dtype)
    largest = float((infinity.view(f"u{dtype.itemsize}") - np.uint8(1)).view(dtype))
    written = Decimal(word)
    decimals = len(written.as_tuple().digits) - 1
    if not decimals or written.copy_abs() != Decimal(f"{largest:.{decimals}e}"):
        raise _UnfitError(place)
    return -largest if written < 0 else largest
