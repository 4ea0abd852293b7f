"""Tells a table's rows from its titles, headings and row labels."""

import re
from dataclasses import replace
from functools import cache, partial

from samebits._files.errors import MOST_MEMBERS, too_many
from samebits._files.numerals import is_numeral
from samebits._files.tables import Table, cells_of, counts
from samebits._files.words import skeleton
from samebits._wording import quoted

_DELIMITERS = (";", "\t", "|", ",")
_INDEX_HEADINGS = {"", "unnamed: 0"}
_COUNTER_HEADINGS = {"index", "idx", "id", "i", "row"}
_LONGEST_TITLE = 1 << 20
_MISSING = re.compile(
    r"(?i:<?n/?a>?|nat|nil|null|none|undefined)|#[^a-z\s]+|[-?\N{EM DASH}]{1,2}|\.{1,3}"
)
_STARTS_AS_NUMBER = re.compile(r"[\W_]{0,3}(?:\d\S*|[\d\W]*\d[\d\W]*|(?i:nan|inf)[\W\d]\S*)")
_BETWEEN_WORDS = re.compile(r"""[\s;,|:="]+""")
_DECIMAL_COMMAS = re.compile(r"\s*(?:[-+]?\d+(?:,\d+)?(?:[eE][-+]?\d+)?(?: +|$)){1,50}")
_SPACED_THOUSANDS = re.compile(r"\s*[-+]?\d{1,3}(?: \d{3}){1,9},\d+\s*")
_SERIES_FOOTER = re.compile(r"(?:Name: .*, )?(?:Length: \d+, )?dtype: (\w+)\s*")


def is_value(word: str) -> bool:
    return is_numeral(word.replace(",", ".")) or bool(_MISSING.fullmatch(word))


def words_of(line: str) -> list[str]:
    """Only the start of a long line is split, which is enough to tell what it holds."""
    return [word for word in _BETWEEN_WORDS.split(line[:2000]) if word]


def skip_line(skipped: list[str], number: int, line: str) -> None:
    if len(skipped) > MOST_MEMBERS:
        raise too_many()
    skipped.append(f"line {number} ({quoted(line.strip())})")


def skip_words(skipped: list[str], number: int, text: str) -> None:
    """They stand beside a printed array. A count or a bullet may start them, but no value."""
    first = (words_of(text) or [""])[0]
    if is_value(first) and first.strip("-#0123456789") not in ("", "."):
        raise ValueError(f"line {number}: {quoted(text.strip())} may be data, but is no array")
    if any(char.isalnum() for char in text[:2000]):
        skip_line(skipped, number, text)


def find_table(text: str, first_line: int, suffix: str, skipped: list[str]) -> Table | None:
    """None if every line is a title. Those that are no rows go to `skipped`."""
    end, type_name = _end_of_rows(text, first_line, skipped)
    last = text[text.rfind("\n", 0, end) + 1 : end]
    delimiter = _delimiter(last, suffix)
    sample = last[:_LONGEST_TITLE]
    headings: list[str] = []
    heading_line, start, number = "", 0, first_line
    while start < end:
        if number > first_line + MOST_MEMBERS:
            raise too_many()
        stop = text.find("\n", start, end) % (end + 1)
        line = text[start:stop]
        if len(line) > _LONGEST_TITLE or not _is_title(line, delimiter, sample):
            break
        if any(cells := cells_of(line, delimiter)):
            skip_line(skipped, number, line)
            # A printed frame names its row labels on a line below its headings.
            names_labels = not delimiter and heading_line[: len(line.rstrip()) + 1].isspace()
            if not _is_rule(line) and not (names_labels and len(cells) < len(last.split())):
                headings, heading_line = cells, line
        elif line.strip() and (any(headings[1:]) or (headings and line.strip() == '""')):
            break  # As pandas writes NaNs.
        elif line.strip():
            skip_line(skipped, number, line)
        if delimiter and not any(headings[1:]) and (not any(cells) or line.startswith("sep=")):
            headings = []  # A title.
        start, number = stop + 1, number + 1
    if start >= end:
        return None
    body = text[start : end + 1]
    is_split_by_commas = suffix == ".csv" and bool(headings) and "," in heading_line
    if not delimiter and (is_split_by_commas or not _has_decimal_commas(last, suffix)):
        # The last row may be cut short, or have empty cells. Elsewhere a tab is only a space.
        marks = ";\t|" if suffix == ".tsv" else ";\t|," if "\t" in heading_line.strip() else ";|,"
        delimiter = next((mark for mark in marks if mark in body), None)
    headings = cells_of(heading_line, delimiter) if headings else []
    table = Table(body, number, delimiter, 0, [], type_name=type_name)
    return _with_headings(table, headings, heading_line)


def _end_of_rows(text: str, first_line: int, skipped: list[str]) -> tuple[int, str | None]:
    """Below them may be empty rows, rules, and the line on which a series names its type."""
    end, type_name = len(text) - text.endswith("\n"), None
    if text.endswith("\n\n"):
        end = len(text.rstrip("\n"))
    # Counting takes a pass over the text, which most tables do not need.
    breaks = cache(partial(text.count, "\n", 0, end))
    for above in range(MOST_MEMBERS):
        start = text.rfind("\n", 0, end) + 1
        line = text[start:end]
        if series := _SERIES_FOOTER.fullmatch(line):
            type_name = series[1]
        elif not end or (line.strip(" \t,;|") and not _is_rule(line)):
            break
        if line.strip():
            skip_line(skipped, first_line + breaks() - above, line)
        end = max(start - 1, 0)
    return end, type_name


def _is_rule(line: str) -> bool:
    return not line.strip("-=+|: ") and ("---" in line or "===" in line)


def _has_decimal_commas(line: str, suffix: str) -> bool:
    """Whether its commas cannot separate cells."""
    words = line[:200].split()
    if "," not in line or not _DECIMAL_COMMAS.fullmatch(" ".join(words[: max(len(words) - 1, 2)])):
        return False
    return (suffix == ".tsv" or len(words) > 1) and not _SPACED_THOUSANDS.fullmatch(line)


def _delimiter(line: str, suffix: str) -> str | None:
    """`line` should be the last row, since a title may hold any punctuation."""
    delimiter = next((mark for mark in _DELIMITERS if mark in line.strip()), None)
    if not delimiter and "\t" in line and (suffix == ".tsv" or re.fullmatch(r"\S+\t+", line)):
        return "\t"  # The other cells are empty.
    return None if delimiter == "," and _has_decimal_commas(line, suffix) else delimiter


def _is_title(line: str, delimiter: str | None, last_row: str) -> bool:
    """Strict, because a row of damaged numbers must not be dropped as one."""
    cells = cells_of(line, delimiter)
    names = [cell for cell in cells if cell] if delimiter else words_of(line)
    if not names or _is_rule(line):
        return not _MISSING.fullmatch(line.strip())
    width = len(cells_of(last_row, delimiter, len(cells) + 2))
    # As pandas numbers its columns, in a file and in print.
    if cells[0].lower() in _INDEX_HEADINGS and counts(cells[1:], 0):
        return True
    if not delimiter and line.startswith("  ") and width == len(cells) + 1 and cells[0] == "0":
        return counts([cell for cell in cells if cell != "..."][:2], 0)
    if is_value(names[0]) or _STARTS_AS_NUMBER.fullmatch(names[0][:200]):
        return False
    values = [
        name for name in names if is_value(name) and (name != "..." or width != len(cells) + 1)
    ]
    if len(values) != 1:
        return not values
    # "Run 3" cannot be a row of another width, or a value among decimals.
    return values[0].isdigit() and width != len(cells) and (width > 1 or "." in last_row)


def _with_headings(table: Table, headings: list[str], heading_line: str) -> Table:
    row, delimiter = next(table.rows()), table.delimiter
    while headings and not headings[-1]:
        headings = headings[:-1]
    if '"' in row:
        full = cells_of(row, delimiter)
        total, width = len(full), max((at + 1 for at, cell in enumerate(full) if cell), default=1)
    elif delimiter:
        total, width = row.count(delimiter) + 1, row.rstrip(f" {delimiter}").count(delimiter) + 1
    else:
        total = width = len(skeleton(row.encode(), b""))
    width = max(width, min(len(headings), total))
    if width == 1 and not delimiter and len(headings) > 1:
        headings = [heading_line.strip().strip(",;")]
    table = replace(table, width=width, headings=headings if len(headings) == width else [])
    if table.type_name:
        return replace(table, has_labels=width > 1)
    if not headings or width < 2:
        return table
    labels = table.labels()
    indent = len(heading_line) - len(heading_line.lstrip())
    unheaded = min(width - len(headings), len(row[:indent].split()))
    if headings[:2] == ["", ""] or (not delimiter and unheaded > 1):
        raise ValueError(
            f"ambiguous: line {table.first_line} starts with two columns that have no heading; "
            "if they label the rows, write the table without them"
        )
    is_counted = counts(labels, 0) or counts(labels, 1)
    if len(headings) == width and (delimiter or headings[0].lower() in _COUNTER_HEADINGS):
        name = headings[0].lower()
        return replace(
            table, has_labels=name in _INDEX_HEADINGS or (name in _COUNTER_HEADINGS and is_counted)
        )
    if not delimiter:
        # A printed frame has no heading above its labels, and its headings end with its columns.
        is_aligned = heading_line[: len(labels[0]) + 1].isspace() and len(
            heading_line.rstrip()
        ) == len(row.rstrip())
        is_shorter = len(headings) == width - 1
        if is_aligned or (is_shorter and (counts(labels, 0) or '"' in heading_line)):
            return replace(table, headings=["", *headings] if is_shorter else [], has_labels=True)
    elif len(headings) > 1 or width == 2:
        raise ValueError(
            f"ambiguous: line {table.first_line} has {width} values, but the headings are for "
            f"{len(headings)}; use decimal points, and a heading for each column"
        )
    return table
