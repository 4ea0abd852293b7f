"""Makes the arrays of a text, and their keys, out of what was found in its lines."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from samebits._files.contents import WHOLE, Contents, TextArray
from samebits._files.headings import find_table, is_value, skip_line, skip_words, words_of
from samebits._files.labelled_lines import Subscripted
from samebits._files.nested_lists import contents_of, sizes_in, unique_keys
from samebits._files.numerals import is_numeral
from samebits._files.tables import Table

ROW = re.compile(r"^[ \t]*\"?[-+]?(?:\.?\d|(?i:nan|inf|true|false)\b)", re.MULTILINE)

_BARE_LABEL = re.compile(r"\s*([^\W\d][\w. ]{0,60}?) +([-+]?\d*\.\d.*)")
_LONGEST_GAP = 1000
_SHORT_PIECE = 4096

_Named = tuple[str, Any]


@dataclass
class Rows:
    """Lines that may make one table. Those that were taken out are left empty."""

    first_line: int
    next_line: int
    pieces: list[str] = field(default_factory=list)
    has_numbers: bool = False
    is_labelled: bool = False

    def add(self, lines: str, line: int, next_line: int) -> None:
        lines = "\n" * min(line - self.next_line, _LONGEST_GAP) + lines
        # A string for each short line would take many times its memory.
        if self.pieces and len(self.pieces[-1]) < _SHORT_PIECE:
            self.pieces[-1] += lines
        else:
            self.pieces.append(lines)
        self.next_line = next_line
        self.has_numbers = self.has_numbers or bool(ROW.search(lines))


def gathered(found: list[_Named], suffix: str, skipped: list[str]) -> Contents:
    has_printouts = not all(isinstance(value, Rows | Subscripted) for _, value in found)
    shapes = {value.shape for _, value in found if isinstance(value, TextArray)}
    arrays: list[_Named] = []
    for name, value in found:
        if isinstance(value, Rows):
            arrays.extend(_tables(name, value, suffix, skipped, has_printouts))
        elif isinstance(value, dict) and sizes_in(value) in shapes:
            skipped.append(f"the shape {sizes_in(value)}")
        else:
            arrays.append((name, value))
    if not arrays:
        with_digits = (f", only {phrase}" for phrase in skipped if re.search(r"\(.*\d", phrase))
        raise ValueError("holds no numbers" + next(with_digits, ""))
    # Single numbers above a table with headings, such as "Samples: 100", belong to its title.
    *above, (_, last) = arrays
    if isinstance(last, Table) and last.headings and all(_is_single(x) for _, x in above):
        for name, table in above:
            skip_line(skipped, table.first_line, f"{name}: {table.body.strip()}")
        arrays = arrays[-1:]
    skipped.sort(key=lambda phrase: int(phrase.split()[1]) if phrase.startswith("line ") else 0)

    names = Counter(name for name, _ in arrays)
    tree = unique_keys(
        [
            (
                name if name and names[name] == 1 else f"{name}.{at}".lstrip("."),
                value.whole if isinstance(value, Table | Subscripted) else value,
            )
            for at, (name, value) in enumerate(arrays)
        ]
    )
    contents = contents_of(tree if len(tree) > 1 else next(iter(tree.values())), skipped)
    if WHOLE in contents.members and len(tree) == 1:
        contents.members[arrays[0][0]] = contents.members[WHOLE]
        contents.members.update(last.columns() if isinstance(last, Table) else {})
    return contents


def _is_single(value: Any) -> bool:
    return isinstance(value, Table) and len(value.body.split(None, 1)) == 1


def _tables(
    name: str, rows: Rows, suffix: str, skipped: list[str], has_printouts: bool
) -> Iterator[_Named]:
    text, line = "".join(rows.pieces), rows.first_line
    rows.pieces.clear()
    starts = (row.start() for row in ROW.finditer(text))
    if has_printouts and not any(_is_numeric(text[at : at + 200]) for at in starts):
        yield from _beside_printouts(text, line, skipped)
    elif table := find_table(text, line, suffix, skipped):
        labelled = _with_bare_label(table.body, line) if table.is_one_line else None
        yield labelled or (name, table)


def _beside_printouts(text: str, first_line: int, skipped: list[str]) -> Iterator[_Named]:
    """A printed array ends with its bracket, so the words around it are no part of it."""
    for number, line in enumerate(io.StringIO(text), first_line):
        if labelled := _with_bare_label(line, number):
            yield labelled
        else:
            skip_words(skipped, number, line)


def _is_numeric(lines: str) -> bool:
    return all(map(is_value, words_of(lines.partition("\n")[0])[:5]))


def _with_bare_label(line: str, number: int) -> _Named | None:
    """Reads a label that has no punctuation after it, as in "result 0.5 0.25"."""
    bare = _BARE_LABEL.match(line)
    if not bare or is_value(bare[1].split()[0]) or not all(map(is_numeral, words_of(bare[2])[:50])):
        return None
    return bare[1], find_table(bare[2], number, "", [])
