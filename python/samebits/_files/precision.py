"""Works out how finely floating text was printed. Without evidence of rounding, it is exact."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samebits._dtypes import is_floating
from samebits._files.contents import TextArray
from samebits._files.numerals import complex_parts
from samebits._files.words import blocks
from samebits._printed import PrintedArray, Printing

_NUMPY_DECIMALS = 8
_PRINTF_DIGITS = 6  # The decimals of %f, and the significant digits of %g.
_MOST_TYPED_DIGITS = 2
_MANY = 8
_MOST_FIXED_DECIMALS = 15
_DECISIVE_ZEROS = 3  # Each trailing zero that a reading needs makes it ten times less likely.
_BLOCK = 1 << 15
_SAMPLE = 1000


class _Style(NamedTuple):
    """How a finite word is written. 0.0120 has the fraction 4 and the magnitude -2."""

    fraction: int
    significant: int
    magnitude: int
    has_point: int
    has_exponent: int
    ends_in_zero: int

    @property
    def decimals(self) -> int:
        return self.significant - 1 - self.magnitude if self.significant else self.fraction

    @property
    def is_whole(self) -> bool:
        return not self.has_exponent and self.fraction <= self.ends_in_zero


_Styles = Counter[_Style]
_FORM_SIZES = (2048, 2048, 1024, 2, 2, 2)
_FORM_OFFSETS = (0, 0, 512, 0, 0, 0)


def with_printing(
    array: NDArray[Any], text: TextArray, guessed: bool, computed: bool, decimals: int | None
) -> NDArray[Any]:
    """Floating elements as a PrintedArray; `Source.read` explains the arguments."""
    if decimals is not None and not (isinstance(decimals, int) and abs(decimals) < 400):
        raise ValueError(f"decimals must be a whole number from -399 to 399, got {decimals!r}")
    if array.dtype.kind != "c" and not is_floating(array.dtype):
        return array
    values = array.reshape(-1).view(array.real.dtype)
    printing = None
    if decimals is not None:
        printing = Printing(decimals, scientific=False)
    elif isinstance(text.printer, Printing):
        printing = text.printer
    elif text.printer != "exact" and not _starts_in_full(text.words, array):
        parts = _styles_of_parts(text.words, array)
        printing = _of_parts(parts, text.printer, values)
        if printing and guessed and not text.names_narrow_types:
            printing = _allowing_for_narrow_types(printing, sum(parts, Counter()), values)
        printing = printing or _by_default(sum(parts, Counter()), text.printer, computed)
    printed = array.view(PrintedArray)
    printed.printing = printing if printing and not _pins_every_value(printing, values) else None
    return printed


def _starts_in_full(words: bytes, array: NDArray[Any]) -> bool:
    """It saves a pass over a large file that np.savetxt or `repr` wrote."""
    if array.size < _BLOCK or array.dtype.kind == "c":
        return False
    (styles,) = _styles_of_parts(next(blocks(words, b" ")), array)
    return _most(styles, lambda style: style.significant > _MOST_FIXED_DECIMALS)


def _styles_of_parts(words: bytes, array: NDArray[Any]) -> list[_Styles]:
    is_complex, flat, done = array.dtype.kind == "c", array.reshape(-1), 0
    values = (flat.real, flat.imag) if is_complex else (flat,)
    parts: list[_Styles] = [Counter() for _ in values]
    for block in blocks(words, b" "):
        for at, part in enumerate(complex_parts(block) if is_complex else [block]):
            count = _count_styles(part, values[at][done:], parts[at])
        done += count
    return parts


def _count_styles(block: bytes, values: NDArray[Any], styles: _Styles) -> int:
    """Add the words of `block`, with which `values` start, and return their number."""
    chars = np.frombuffer(b" %s  " % block, np.uint8)
    is_space = chars == ord(" ")
    stops = np.flatnonzero(is_space | (chars == ord(".")) | (chars | 32 == ord("e")))
    first = np.flatnonzero(is_space[stops[:-1]] > is_space[stops[:-1] + 1])
    start, point = stops[first] + 1, stops[first + 1]
    has_point = chars[point] == ord(".")
    end = stops[first + 1 + has_point]
    has_exponent, fraction = chars[end] != ord(" "), end - point - has_point
    sizes = abs(values[: first.size].astype(np.float64))
    finite = np.isfinite(sizes)
    nonzero = finite & (sizes > 0)
    # Rounding to the type can take a power of ten just below itself.
    step = np.nextafter(np.ones(1, values.dtype), np.full(1, 2, values.dtype)).astype(float) - 1
    magnitude = np.floor(np.log10(np.where(nonzero, sizes, 1)) + step / 4).astype(np.int64)
    start += chars[start] < ord(".")
    in_mantissa = fraction + point - start - (chars[start] == ord("0"))
    significant = np.where(has_exponent, in_mantissa, fraction + 1 + magnitude) * nonzero
    ends_in_zero = (chars[end - 1] == ord("0")) & (fraction > 0)
    fields = (
        fraction,
        significant,
        magnitude + _FORM_OFFSETS[2],
        has_point,
        has_exponent,
        ends_in_zero,
    )
    keys, counts = np.unique(
        np.ravel_multi_index(fields, _FORM_SIZES, mode="clip")[finite], return_counts=True
    )
    found = np.transpose(np.unravel_index(keys, _FORM_SIZES)) - _FORM_OFFSETS
    styles.update(dict(zip(map(_Style._make, found.tolist()), counts.tolist(), strict=True)))
    return first.size


def _count(styles: _Styles, holds: Callable[[_Style], bool] = bool) -> int:
    """Counts the words whose style `holds`, among those that are neither whole nor zero."""
    return sum(
        styles[style]
        for style in styles
        if style.significant and not style.is_whole and holds(style)
    )


def _most(styles: _Styles, holds: Callable[[_Style], bool]) -> bool:
    return 2 * _count(styles, holds) >= max(_count(styles), 1)


def _of_parts(parts: list[_Styles], printer: str, values: NDArray[Any]) -> Printing | None:
    """NumPy and PyTorch choose the notation of each part of complex numbers separately."""
    if not any(styles and all(style.has_exponent for style in styles) for styles in parts):
        parts = [sum(parts, Counter())]
    parts = [styles for styles in parts if not all(style.is_whole for style in styles)]
    shown = [_shown(styles, printer, values) for styles in parts]
    if not any(shown):
        return None
    # What rounded one part rounded the other.
    return _covering(
        [
            (printing or _finest(styles)[any(style.has_exponent for style in styles)], styles)
            for printing, styles in zip(shown, parts, strict=True)
        ]
    )


def _finest(styles: _Styles) -> tuple[Printing, Printing]:
    """The most that any word shows, in decimals and in significant digits."""
    digits = (
        max(style.significant for style in styles) or max(style.fraction for style in styles) + 1
    )
    return Printing(max(style.decimals for style in styles), False), Printing(digits - 1, True)


def _shown(styles: _Styles, printer: str, values: NDArray[Any]) -> Printing | None:
    by_decimals, by_digits = _finest(styles)
    decimals, digits = by_decimals.decimals, by_digits.decimals + 1
    fraction = max(style.fraction for style in styles)
    is_even = all(style.fraction == fraction for style in styles)
    padded = [style for style in styles if style.ends_in_zero and style.fraction > 1]
    if printer == "frame":
        padded, is_even = [], is_even or fraction >= _PRINTF_DIGITS
    is_long = any(min(x.decimals, x.significant) > _MOST_TYPED_DIGITS for x in styles)
    fills = _most(
        styles, lambda x: x.fraction == fraction > _MOST_TYPED_DIGITS and not x.ends_in_zero
    )
    exponents = {style.has_exponent for style in styles}

    if is_even and len(exponents) == 1:
        # NumPy pads every mantissa to the longest, whatever its precision.
        pads = bool(padded) and not (printer == "numpy" and exponents == {1})
        if pads or fraction >= _PRINTF_DIGITS or (printer == "padding" and fraction > 1):
            return by_digits if exponents == {1} else by_decimals
        if exponents == {1}:
            return by_digits if fills or digits >= _PRINTF_DIGITS else None
    if padded and all(style.significant in (0, digits) for style in styles):
        return by_digits
    if padded and exponents == {0} and all(style.fraction == fraction for style in padded):
        return by_decimals
    fills = fills and is_long
    # Short binary fractions, such as 0.125, are long without having been rounded.
    if digits < _PRINTF_DIGITS and _are_multiples(values, 2.0 ** -min(decimals, digits)):
        return None
    has_digits = _count(styles, lambda style: style.significant >= _PRINTF_DIGITS) > 0
    if printer == "numpy" and exponents == {0} and all(style.has_point for style in styles):
        is_many = is_long and _count(styles) >= _MANY
        return by_decimals if fills or has_digits or is_many or decimals >= _PRINTF_DIGITS else None
    if digits > _MOST_TYPED_DIGITS and not is_even and _count(styles) >= _MANY:
        has_digits = has_digits or _most(styles, lambda style: style.significant == digits)
    if exponents != {0}:  # Python writes round(x, 6) as 3e-05 too.
        fills = is_long and _most(styles, lambda style: style.decimals == decimals)
    if exponents == {1} or not fills or decimals > _MOST_FIXED_DECIMALS:
        return by_digits if has_digits else None
    if (is_even and exponents == {0}) or not has_digits:
        return by_decimals
    # With trailing zeros dropped, round(x, 4) and %g look alike.
    lead = sum(
        count * ((digits - style.significant) - (decimals - style.decimals))
        for style, count in styles.items()
        if style.significant
    )
    if abs(lead) >= _DECISIVE_ZEROS:
        return by_decimals if lead > 0 else by_digits
    return _covering([(by_decimals, styles), (by_digits, styles)])


def _by_default(styles: _Styles, printer: str, computed: bool) -> Printing | None:
    """The precision of a printer that shows in the style of the words, and trims their zeros."""
    has_bare_point = any(style.has_point and not style.fraction for style in styles)
    by_numpy = printer == "numpy" or (has_bare_point and printer != "padding")
    # NumPy prints 0.9999999999 as "1.".
    if computed and by_numpy and styles and all(style.has_point for style in styles):
        return Printing(_NUMPY_DECIMALS, any(style.has_exponent for style in styles))
    # Python would write 1e+06 out, so it is from %g.
    if any(style.has_exponent and 0 < style.magnitude <= _MOST_FIXED_DECIMALS for style in styles):
        digits = max(_PRINTF_DIGITS, *(style.significant for style in styles))
        return Printing(digits - 1, scientific=True) if computed else None
    return None


def _covering(shown: list[tuple[Printing, _Styles]]) -> Printing:
    """One precision that is no finer than any of these, for the words of each."""
    if len({printing.scientific for printing, _ in shown}) == 1:
        return min(printing for printing, _ in shown)
    fixed, mantissa, magnitudes = [], [], []
    for (decimals, scientific), styles in shown:
        sizes = [style.magnitude for style in styles if style.significant] or [0]
        fixed.append(decimals - scientific * max(sizes))
        mantissa.append(decimals + (not scientific) * min(sizes))
        magnitudes += sizes
    has_zero = any(not x.significant and not x.has_exponent for _, styles in shown for x in styles)
    if min(fixed) >= 0 and (has_zero or min(fixed) >= min(mantissa) - np.mean(magnitudes)):
        return Printing(min(fixed), scientific=False)
    return Printing(max(min(mantissa), 0), scientific=True)


def _finite_blocks(values: NDArray[Any]) -> Iterator[NDArray[Any]]:
    for start in range(0, values.size, _BLOCK):
        block = values[start : start + _BLOCK]
        yield block[np.isfinite(block)]


def _are_multiples(values: NDArray[Any], step: float) -> bool:
    return not any((block.astype(np.float64) % step).any() for block in _finite_blocks(values))


def _last_units(printing: Printing, doubles: NDArray[Any]) -> NDArray[Any]:
    """What the last printed digit of each value is worth."""
    with np.errstate(divide="ignore", under="ignore", over="ignore"):
        magnitudes = np.floor(np.log10(abs(doubles))) if printing.scientific else np.zeros(1)
        units: NDArray[Any] = 10.0 ** (magnitudes - printing.decimals)
    return units


def _allowing_for_narrow_types(
    printing: Printing, styles: _Styles, values: NDArray[Any]
) -> Printing:
    """NumPy stops at the digits that identify a value: 2.512 may be float16's 2.51171875."""
    if any(style.ends_in_zero and not (style.is_whole or style.has_exponent) for style in styles):
        return printing
    for dtype in (np.float16, np.float32):
        lowered, unchecked = printing, _SAMPLE
        for block in _finite_blocks(values):
            doubles = block.astype(np.float64)
            with np.errstate(over="ignore", under="ignore"):
                narrow: NDArray[Any] = doubles.astype(dtype)
            errors = abs(narrow - doubles)
            beyond = np.flatnonzero(errors > _last_units(printing, doubles) / 2)[:unchecked]
            if any(float(np.format_float_scientific(narrow[at])) != doubles[at] for at in beyond):
                break
            unchecked -= beyond.size
            while lowered.decimals > 0 and (errors > _last_units(lowered, doubles) / 2).any():
                lowered = lowered._replace(decimals=lowered.decimals - 1)
        else:
            printing = lowered
    return printing


def _pins_every_value(printing: Printing, values: NDArray[Any]) -> bool:
    """Whether no neighbour of any value in its type could have been printed the same."""
    for block in _finite_blocks(values):
        bits = abs(block).view(f"u{block.dtype.itemsize}")
        upper = np.maximum(bits, 1).astype(bits.dtype)
        above, below = (
            x.view(block.dtype).astype(np.float64) for x in (upper, upper - np.uint8(1))
        )
        if not (_last_units(printing, block.astype(np.float64)) < above - below).all():
            return False
    return True
