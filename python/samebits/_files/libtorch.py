"""Parses tensors as libtorch prints them: bare rows, and then `[ CPUFloatType{2,3} ]`."""

import math
import re
from collections.abc import Iterator
from typing import Any

from samebits._files.contents import TextArray
from samebits._files.nested_lists import worded
from samebits._files.words import blocks, skeleton, spaced
from samebits._printed import Printing

_TYPES = {
    "Bool": "bool",
    "Byte": "uint8",
    "Char": "int8",
    "Short": "int16",
    "Int": "int32",
    "Long": "int64",
    "Half": "float16",
    "Float": "float32",
    "Double": "float64",
}
_DECIMALS = 4
_FOOTER = re.compile(
    r"\[ (?:Variable\[|torch\.)?(?:CPU|CUDA|MPS|XPU|XLA|HIP|cuda\.)?(\w{1,20}?)(?:Type|Tensor)\]?"
    r"\{([\d,]{0,400})\} \]"
)
_FACTOR = r"(?:1e[-+]\d\d\d?|10*|0\.0*1) \*"
# No line break follows the number of the last column.
_COLUMNS = rf"Columns \d+ to \d+?(?={_FACTOR}|\D|$)"
_SLICE = r"\([\d,]*\.,\.\) ="
_NUMBERS = r"(?:[-+.\de ]|nan|inf){0,400}"
_BODY_LINE = re.compile(rf"(?:{_SLICE}|{_COLUMNS})? ?(?:{_FACTOR}|{_NUMBERS})\s*$")
_LABEL = re.compile(r".{0,200}?[:=] ?")


def split_at_tensors(text: str) -> Iterator[tuple[str, TextArray | None, str]]:
    """Each tensor, between the text before it and its own. The last text has none."""
    done = 0
    for footer in _FOOTER.finditer(text) if "{" in text else ():
        start = footer.start()
        while start > done:
            above = max(text.rfind("\n", done, start - 1) + 1, done)
            if not _BODY_LINE.match(text, above, start):
                label = _LABEL.match(text, above, start)
                if label and _BODY_LINE.match(text, label.end(), start):
                    start = label.end()
                break
            start = above
        yield (
            text[done:start],
            _tensor(text[start : footer.start()], footer),
            text[start : footer.end()],
        )
        done = footer.end()
    yield text[done:], None, ""


def _tensor(body: str, footer: re.Match[str]) -> TextArray:
    shape = tuple(int(size) for size in footer[2].split(",") if size)
    pieces, powers = [], []
    for matrix in re.split(_SLICE, body):
        # Long rows are printed a few columns at a time, and each part may have a factor.
        parts = [part for part in re.split(_COLUMNS, matrix) if part.strip()]
        for at, part in enumerate(parts):
            if factor := re.match(rf"\s*{_FACTOR}", part):
                powers.append(round(math.log10(float(factor[0].rstrip("*")))))
                parts[at] = "".join(
                    re.sub(r"(?<=\d)(?=\s)", f"e{powers[-1]}", block)
                    for block in blocks(part[factor.end() :] + "\n", "\n")
                )
            elif "." in part:
                powers.append(0)
        if len(parts) > 1:
            rows = [[row for row in part.split("\n") if row.strip()] for part in parts]
            if len(set(map(len, rows))) > 1:
                raise ValueError("ragged or truncated: the groups of columns differ in height")
            parts = [" ".join(row) for row in zip(*rows, strict=True)]
        pieces += parts
    words = spaced(" ".join(pieces).encode())
    if (count := len(skeleton(words, b""))) != math.prod(shape):
        raise ValueError(f"states the shape {list(shape)}, but shows {count:,} numbers above it")
    printer: Any = Printing(_DECIMALS - max(powers), False) if any(powers) else "padding"
    name = _TYPES.get(footer[1], footer[1].lower())
    if "int" in name and b"e" in words:
        raise ValueError("its integers were rounded to six digits; save the tensor instead")
    return worded(words, shape, type_name=name, printer=printer if shape else "unknown")
