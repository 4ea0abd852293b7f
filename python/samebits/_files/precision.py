"""Works out how finely floating text was printed, never claiming more than it shows."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samebits._dtypes import is_floating
from samebits._files.contents import TextArray
from samebits._files.numerals import complex_parts
from samebits._printed import PrintedArray, Printing

_WHOLE_NUMBER = re.compile(r"[-+]?[0-9]+(\.0?)?")
_PADDED_WITH_ZERO = re.compile(r"[-+]?[0-9]*\.[0-9]+0")
_NUMPY_DECIMALS = 8
_MOST_FIXED_DECIMALS = 15


class _Digits(NamedTuple):
    """Of each finite word. For 0.0120, 4 decimals, 3 significant and the magnitude -2."""

    decimals: NDArray[Any]
    significant: NDArray[Any]
    has_exponent: NDArray[Any]

    @property
    def magnitudes(self) -> NDArray[Any]:
        """Of the words that are not zero."""
        magnitudes: NDArray[Any] = (self.significant - self.decimals - 1)[self.significant > 0]
        return magnitudes


def with_printing(
    array: NDArray[Any], text: TextArray, *, guessed: bool, computed: bool
) -> NDArray[Any]:
    """Floating elements as a PrintedArray; `Source.read` explains the arguments."""
    if array.dtype.kind == "c":
        parts = complex_parts(text.words)
        words, values = parts[0] + parts[1], np.append(array.real, array.imag)
    elif is_floating(array.dtype):
        words, values = text.words, array.ravel()
    else:
        return array
    printed = array.view(PrintedArray)
    finite = np.isfinite(values)
    words = [word for word, keep in zip(words, finite.tolist(), strict=True) if keep]
    values = values[finite]
    if text.exact:
        return printed
    if all(map(_WHOLE_NUMBER.fullmatch, words)):
        # NumPy prints 0.9999999999 as "1.". PyTorch keeps that form for whole numbers.
        by_numpy = text.default_float == "float64" and any(word[-1] == "." for word in words)
        if not (computed and by_numpy):
            return printed
        printing = Printing(_NUMPY_DECIMALS, scientific=False)
    elif array.dtype.kind == "c":
        reals = int(np.isfinite(array.real).sum())
        printing = _of_complex(words[:reals], words[reals:])
    else:
        all_have_points = all("." in word for word in words)
        printing = _shown(_digits_of(words), text.padded_decimals if all_have_points else 0)
    if guessed and not text.names_narrow_types and not any(map(_PADDED_WITH_ZERO.fullmatch, words)):
        printing = _allowing_for_narrow_types(printing, values.astype(np.float64))
    printed.printing = None if _pins_every_value(printing, values) else printing
    return printed


def _digits_of(words: list[str]) -> _Digits:
    def count(word: str) -> tuple[int, int, bool]:
        mantissa, _, exponent = word.lower().partition("e")
        whole, _, fraction = mantissa.partition(".")
        significant = len((whole + fraction).lstrip("+-0"))
        return len(fraction) - int(exponent or 0), significant, bool(exponent)

    return _Digits(*np.fromiter(map(count, words), np.dtype((np.int32, 3)), len(words)).T)


def _shown(digits: _Digits, padded_decimals: int = 0) -> Printing:
    decimals, significant = int(digits.decimals.max()), int(digits.significant.max())
    magnitudes = digits.magnitudes
    if not magnitudes.size:
        return Printing(max(decimals, 0), scientific=bool(digits.has_exponent.all()))
    if not digits.has_exponent.any() and (
        padded_decimals >= decimals or digits.decimals.min() == decimals
    ):
        return Printing(decimals, scientific=False)
    even_mantissas = digits.significant[digits.significant > 0].min() == significant
    if (digits.has_exponent.all() and even_mantissas) or decimals > _MOST_FIXED_DECIMALS:
        return Printing(significant - 1, scientific=True)
    # With trailing zeros dropped, round(x, 4) and %g look alike. Either of these holds for both.
    fixed = significant - 1 - int(magnitudes.max())
    mantissa = min(decimals + int(magnitudes.min()), significant - 1)
    has_zero = magnitudes.size < digits.significant.size
    if fixed >= 0 and (has_zero or fixed >= mantissa - magnitudes.mean()):
        return Printing(fixed, scientific=False)
    return Printing(mantissa, scientific=True)


def _of_complex(real: list[str], imaginary: list[str]) -> Printing:
    """NumPy and PyTorch choose the notation of each part separately."""
    parts = [(words, _digits_of(words)) for words in (real, imaginary) if words]
    if not any(digits.has_exponent.all() for _, digits in parts):
        return _shown(_digits_of(real + imaginary))
    shown = [
        (_shown(digits), digits.magnitudes)
        for words, digits in parts
        if not all(map(_WHOLE_NUMBER.fullmatch, words))
    ]
    if all(printing.scientific for printing, _ in shown):
        return min(printing for printing, _ in shown)
    fixed = min(
        printing.decimals - printing.scientific * int(max(magnitudes, default=0))
        for printing, magnitudes in shown
    )
    if fixed >= 0:
        return Printing(fixed, scientific=False)
    mantissa = min(
        printing.decimals + (not printing.scientific) * int(min(magnitudes, default=0))
        for printing, magnitudes in shown
    )
    return Printing(max(mantissa, 0), scientific=True)


def _last_units(printing: Printing, doubles: NDArray[Any]) -> NDArray[Any]:
    """What the last printed digit of each value is worth."""
    with np.errstate(divide="ignore", under="ignore"):
        magnitudes = np.floor(np.log10(abs(doubles))) if printing.scientific else 0 * doubles
        units: NDArray[Any] = 10.0 ** (magnitudes - printing.decimals)
    return units


def _allowing_for_narrow_types(printing: Printing, doubles: NDArray[Any]) -> Printing:
    """NumPy stops at the digits that identify a value: 2.512 may be float16's 2.51171875."""
    for dtype in (np.float16, np.float32):
        with np.errstate(over="ignore", under="ignore"):
            narrow = doubles.astype(dtype)
        errors = abs(narrow - doubles)
        beyond = errors > _last_units(printing, doubles) / 2
        pairs = zip(narrow[beyond], doubles[beyond], strict=True)
        if all(float(np.format_float_scientific(value)) == read for value, read in pairs):
            while printing.decimals and (errors > _last_units(printing, doubles) / 2).any():
                printing = printing._replace(decimals=printing.decimals - 1)
    return printing


def _pins_every_value(printing: Printing, values: NDArray[Any]) -> bool:
    """Whether no neighbour of any value in its type could have been printed the same."""
    bits = abs(values).view(f"u{values.dtype.itemsize}")
    upper = np.maximum(bits, 1).astype(bits.dtype)
    above, below = (x.view(values.dtype).astype(np.float64) for x in (upper, upper - np.uint8(1)))
    return bool((_last_units(printing, values.astype(np.float64)) < above - below).all())
