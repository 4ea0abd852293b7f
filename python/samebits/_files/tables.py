"""Reads rows of numbers: CSV, printed data frames, and what np.savetxt and printf write."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from samebits._files.contents import Doubt, Members, TextArray
from samebits._files.errors import MOST_TEXT_BYTES, elided, not_a_number
from samebits._files.nested_lists import text_array, worded
from samebits._files.words import blocks, skeleton, spaced
from samebits._wording import counted, quoted

_LINE = re.compile(r"[^\n]+")
_SPACE = re.compile(r"[\0- ]")
_SAMPLED_ROWS = 1000
_MOST_CELLS = 1 << 20
_MOST_ELEMENTS = MOST_TEXT_BYTES // 2
_DOTS = {"..", "..."}
_INTEGER = re.compile(r"[-+]?[0-9]+")
_SPLIT_FRACTION = re.compile(r",0[0-9]")
_MAYBE_DECIMAL = re.compile(r" *[-+]?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)? *")
_TWO_COMMAS = re.compile(rb",[^ ,]*,")
_NO_THOUSANDS = re.compile(rb"(?<![^ ])(?![-+]?[1-9]\d{0,2},\d{3}(?![^ ]))[^ ,]*,")
_WITH_COMMA = re.compile(rb"(?<![^ ])[^ ,]*,[^ ]*")


def cells_of(line: str, delimiter: str | None, most: int = _MOST_CELLS) -> list[str]:
    """Splits off at most `most` cells."""
    if '"' in line:
        if line.count(delimiter or " ") >= _MOST_CELLS:
            raise ValueError("a row has quotes, and over a million cells")
        try:
            (cells,) = csv.reader(
                [line if delimiter else line.strip()],
                delimiter=delimiter or " ",
                skipinitialspace=True,
            )
        except csv.Error as error:
            raise ValueError(f"{quoted(line)}: {error}") from None
    else:
        cells = line.split(delimiter, most)
    return [cell.strip() for cell in cells[:most]]


def counts(cells: list[str], start: int) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells, start))


@dataclass(frozen=True)
class Table:
    body: str
    """The rows, without titles and headings."""
    first_line: int
    delimiter: str | None
    """It is None where spaces separate the cells."""
    width: int
    """The width includes the column of row labels, if there is one."""
    headings: list[str]
    has_labels: bool = False
    type_name: str | None = None

    @property
    def is_one_line(self) -> bool:
        return self.body.find("\n") in (-1, len(self.body) - 1)

    def rows(self) -> Iterator[str]:
        """The first ones, which are enough to tell the layout."""
        lines = (line[0] for line in _LINE.finditer(self.body))
        return islice((line for line in lines if line.strip()), _SAMPLED_ROWS)

    def labels(self) -> list[str]:
        return [cells_of(row, self.delimiter, 1)[0] for row in self.rows()]

    def columns(self) -> Members:
        """The columns that have a heading of their own."""
        if not len(set(self.headings)) == len(self.headings) == self.width:
            return {}
        named = list(enumerate(self.headings))[self.has_labels :]
        return {name: partial(self._array, column=at) for at, name in named if name}

    def whole(self) -> TextArray:
        array = self._array()
        return replace(array, doubts=[*array.doubts, *self._doubts(array)])

    def _doubts(self, array: TextArray) -> Iterator[Doubt]:
        if not self.delimiter:
            return
        rows = list(self.rows())
        one_column = replace(self, delimiter=None, width=1, headings=[])._array
        advice = "write plain numbers with decimal points, or give the shape"
        if self.delimiter == "," and (split := _SPLIT_FRACTION.search(self.body)):
            cause = f"{quoted(split[0])} may be from a decimal comma or from thousands; {advice}"
            yield Doubt(cause, one_column)
        elif (
            self.delimiter == "," and not self.headings and all(map(_MAYBE_DECIMAL.fullmatch, rows))
        ):
            cause = f"{quoted(rows[0])} may be two numbers, or one with a decimal comma; {advice}"
            yield Doubt(cause, one_column, only_if_floating=True)
        if len(rows) < 2 or self.width < 2 or self.has_labels:
            return
        if not self.headings and counts(top := cells_of(rows[0], self.delimiter), 0):
            below = self.body[self.body.index(rows[0]) + len(rows[0]) :]
            yield Doubt(
                f"line {self.first_line} may be data or the numbers of the columns; delete it, "
                "write its values as 0.0, or give the shape",
                partial(
                    replace(self, body=below, headings=top)._array, "the numbers of the columns"
                ),
            )
        if counts(self.labels(), 0) or counts(self.labels(), 1):
            others = [cell for row in rows for cell in cells_of(row, self.delimiter)[1:]]
            if any(others) and not any(map(_INTEGER.fullmatch, others)):
                yield Doubt(
                    "the first column may be data or the numbers of the rows; delete it, "
                    "head it 'index', write its values as 1.0, or give the shape",
                    replace(self, has_labels=True)._array,
                )

    def _array(
        self, *skipped: str, column: int | None = None, keeps_empty: bool = False
    ) -> TextArray:
        reading = _Reading(self, column, keeps_empty)
        for block in blocks(self.body, "\n"):
            reading.add(block if block.endswith("\n") else f"{block}\n")
        words = _with_decimal_points(b" ".join(reading.pieces))
        width = 1 if column is not None else self.width - self.has_labels
        left_out = [*skipped, *["a column of row labels"] * (self.has_labels and column is None)]
        if empty := reading.lines - reading.rows - self.body.startswith("\n"):
            left_out.append(counted(empty, "empty row"))
        printer = "frame" if self.has_labels and not self.delimiter else "unknown"
        if b"..." in words:
            if len(words) > _MOST_CELLS:
                raise elided()
            rows = reading.rows_of(self.body, self.first_line)
            lines = (row if row == "..." else f"[{row}]" for row in rows)
            array = text_array(f"[{' '.join(lines)}]", printer=printer)
            if 1 in array.shape:
                array = text_array(f"[{words.decode()}]", printer=printer)
        else:
            shape = tuple(size for size in (reading.rows, width) if size > 1)
            locate = partial(self._locate, width, self.has_labels if column is None else column)
            array = worded(words, shape, locate=locate, printer=printer)
        doubts = []
        # Among integers it is no row of NaNs, since pandas would have written those as floats.
        if reading.empty_line and b"." in words and not keeps_empty:
            cause = f"line {reading.empty_line} may be a gap or a row of NaNs; delete it, write nan"
            as_nans = partial(self._array, column=column, keeps_empty=True)
            doubts.append(Doubt(f"{cause}, or give the shape", as_nans))
        return replace(
            array,
            shaped=bool(array.gaps),
            type_name=self.type_name,
            skipped=left_out,
            empty_cells=reading.empty_cells,
            doubts=doubts,
        )

    def _locate(self, width: int, first_column: int, place: int) -> str:
        filled = re.finditer(rf"[^\s{self.delimiter or ''}][^\n]*", self.body)
        row = next(islice(filled, place // width, None), None)
        line = self.first_line + self.body.count("\n", 0, row.start() if row else None)
        return f"line {line}, column {first_column + place % width + 1}"


class _Reading:
    """Gathers a table's words, a block of lines at a time."""

    def __init__(self, table: Table, column: int | None, keeps_empty: bool) -> None:
        self._table, self._column, self._keeps_empty = table, column, keeps_empty
        self.pieces: list[bytes] = []
        self.lines = self.rows = self.empty_cells = self.empty_line = 0

    def add(self, block: str) -> None:
        table = self._table
        if not self._add_if_plain(block):
            rows = self.rows_of(block, table.first_line + self.lines)
            self.pieces.append(spaced("\n".join(rows).encode()))
            self.rows += len(rows)
            self.lines += block.count("\n")
        # An empty cell takes one byte of text, and would take twelve of memory.
        if self.rows * table.width > _MOST_ELEMENTS:
            raise ValueError(f"has more than {_MOST_ELEMENTS:,} cells; save the array as .npy")

    def rows_of(self, block: str, first_line: int) -> list[str]:
        lines = enumerate(block.split("\n"), first_line)
        return [row for at, line in lines if line.strip() and (row := self._row(line, at))]

    def _add_if_plain(self, block: str) -> bool:
        table, labels = self._table, None
        if self._column is not None:
            return False
        mark = (table.delimiter or "").encode()
        data = block.encode()
        if table.has_labels:
            label = rb"\n[^\n%s]*[%s](?= *\S)" % (mark, mark) if mark else rb"\n *\S+(?= +\S)"
            data, labels = re.subn(label, b"\n", b"\n" + data)
        bones = skeleton(data, mark + b'"\n').replace(b'"x"', b"x").replace(b"x%s\n" % mark, b"x\n")
        row = (b"x" + mark) * (table.width - table.has_labels - 1) + b"x\n"
        rows = bones.count(row)
        if bones.replace(row, b"").strip(b"\n") or labels not in (None, rows):
            return False
        self.pieces.append(spaced(data, mark + b'"'))
        self.rows += rows
        self.lines += bones.count(b"\n") - table.has_labels
        return True

    def _row(self, line: str, number: int) -> str:
        table = self._table
        cells = cells_of(line, table.delimiter)
        if len(cells) == _MOST_CELLS:
            raise ValueError(
                f"line {number}: has over a million cells, and empty ones or another number "
                "than the first row"
            )
        if not any(cells) and table.width > 1:
            self.empty_line = self.empty_line or number
            if not self._keeps_empty:
                return ""
        if set(cells) <= _DOTS:
            return "..."
        while len(cells) > table.width and not cells[-1]:
            cells.pop()
        if len(cells) != table.width:
            raise ValueError(
                f"ragged or truncated: line {number} has {counted(len(cells), 'value')}, "
                f"but line {table.first_line} has {table.width}: {quoted(line.strip())}"
            )
        first = table.has_labels if self._column is None else self._column
        cells = cells[first : None if self._column is None else first + 1]
        for at, cell in enumerate(cells):
            if not cell and table.headings:
                cells[at] = "nan"
                self.empty_cells += 1
            elif not cell or _SPACE.search(cell):
                where = f"line {number}, column {first + at + 1}"
                if cell:
                    raise not_a_number(cell, where)
                raise ValueError(f"{where}: the cell is empty; write nan for a NaN")
        return " ".join(cells)


def _with_decimal_points(words: bytes) -> bytes:
    if b"," not in words:
        return words
    if b"." in words or _TWO_COMMAS.search(words) or not _NO_THOUSANDS.search(words):
        example = next(_WITH_COMMA.finditer(words))[0].decode()
        raise ValueError(
            f"ambiguous: the comma in {quoted(example)} may mark decimals or thousands; "
            "write plain numbers with decimal points"
        )
    return words.replace(b",", b".")
