"""Goes through text line by line. Each is read, refused, or named among those that were skipped."""

import re
from pathlib import Path
from typing import Any

from samebits._files.contents import Contents
from samebits._files.errors import MOST_MEMBERS, too_many
from samebits._files.gathering import ROW, Rows, gathered
from samebits._files.headings import is_value, skip_line, skip_words, words_of
from samebits._files.labelled_lines import DECIMAL, Labelled, Subscripted, labelled_values
from samebits._files.libtorch import split_at_tensors
from samebits._files.nested_lists import DESCRIBES_ARRAY, sizes_in
from samebits._files.numerals import is_numeral
from samebits._files.printouts import OPENER, Parser, Sizes
from samebits._files.surroundings import cleared, text_of
from samebits._wording import quoted

_ASIDE = re.compile(
    r"""[ \t]*(?:
        (?:>>>|\(Pdb\)|i?pdb>|\$[ ]|In[ ]\[\d*\]:)(?P<typed>.*)
            (?:\n[ \t]*\.\.\.:?(?:[ ].*)?$){0,999}
        | (?:\#|//)(?P<comment>.*)
        | \[\d+[ ]rows[ ]x[ ]\d+[ ]columns\]
    )""",
    re.MULTILINE | re.VERBOSE,
)
_NAME_IN_COMMENT = re.compile(r"\W*(?:name: *(\S.*?)|(\w[\w.]*(?: [\w.]+){0,2}))\W*")
_LAST_LABEL = re.compile(r"([^\W\d][\w .]{0,60}?)(?:\[[\d, ]*\])*\W{0,9}$")
_TAG = re.compile(
    r"\[[\d, ]+\](?!\s*(?:$|[\[(,;#]|\w[\w .]{0,200}[:=]|\w+\.\w|u?int\d))|\[\d+\]\s*[^\s\[,;]"
)
_LONE_ASSIGNMENT = re.compile(r"\s*\w+ *=[][\d, ]{1,999}\s*")
"""With nothing beside it to describe, `sizes = [3, 4]` is itself the array."""
_OPERATION = re.compile(r"[ \t]*(?:[-+/@]|\*\*?)[ \t]*[-+]?\.?\d|\.[^\W\d]|\[")


def read_text(file: Path) -> Contents:
    skipped: list[str] = []
    suffix = file.suffix.lower()
    is_csv = suffix in (".csv", ".tsv")
    text = cleared(text_of(file), skipped, is_log=not is_csv)
    scanner = _Scanner(skipped, skips_shapes=not _LONE_ASSIGNMENT.fullmatch(text))
    if is_csv:
        scanner.scan(text, "#" if any(mark in text for mark in ",;\t") else "#:=")
    else:
        for before, tensor, printed in split_at_tensors(text):
            scanner.scan(before, "#:=[({$>/")
            if tensor:
                scanner.add_array("", tensor, printed.count("\n"))
    del text
    return gathered(scanner.found, suffix, skipped)


class _Scanner:
    def __init__(self, skipped: list[str], *, skips_shapes: bool) -> None:
        self._skipped, self._skips_shapes = skipped, skips_shapes
        self.found: list[tuple[str, Any]] = []
        self._by_label: dict[tuple[str, bool], Any] = {}
        self._rows: Rows | None = None
        self._rows_name = ""
        self._name = ""
        """What the lines just above call the next array."""
        self._line = 1

    def scan(self, text: str, marks: str) -> None:
        """Lines that hold none of the `marks` are rows or titles, and are taken in bulk."""
        parser, at = Parser(text, self._line), 0
        ahead = dict.fromkeys(marks, -1)
        while at < len(text):
            ahead = {
                x: text.find(x, at) % (len(text) + 1) if to < at else to for x, to in ahead.items()
            }
            mark = min(ahead.values())
            end = len(text) if mark == len(text) else text.rfind("\n", at, mark) + 1
            if end > at:
                self._line += self._add_rows(text[at:end])
            else:
                end = self._scan_line(text, at, parser, has_printouts="[" in marks)
                self._line += text.count("\n", at, end)
            at = end

    def add_array(self, label: str, array: Any, lines: int = 0) -> None:
        if len(self.found) > MOST_MEMBERS:
            raise too_many()
        self.found.append((label or self._name, array))
        self._rows, self._name = None, ""
        self._line += lines

    def _scan_line(self, text: str, at: int, parser: Parser, has_printouts: bool) -> int:
        """Return where the next line starts."""
        end = text.find("\n", at) + 1 or len(text)
        aside = _ASIDE.match(text, at)
        if aside and not _is_error_value(aside[0]):
            skip_line(self._skipped, self._line, aside[0])
            named = _NAME_IN_COMMENT.fullmatch((aside["comment"] or aside["typed"] or "")[:200])
            if named and (named[1] or not self._name):
                self._name = named[1] or named[2]
            return text.find("\n", aside.end()) + 1 or len(text)
        if pairs := labelled_values(text[at:end].rstrip()):
            self._add_labelled(pairs, text[at:end])
            return end
        if has_printouts and (after := self._scan_printouts(text, at, end, parser)):
            return after
        line = text[at:end].strip()
        if line.endswith((":", "=")) and not all(map(is_value, words_of(line)[:1])):
            skip_line(self._skipped, self._line, line)
            self._name = _label_in(line)
        else:
            self._add_rows(text[at:end])
        return end

    def _scan_printouts(self, text: str, start: int, end: int, parser: Parser) -> int | None:
        """Return the end of the line on which the last one ends, if any starts on this line."""
        at = done = start
        line = self._line
        # A bracket at the end of a line is told by what the next line starts with.
        while (opener := OPENER.search(text, at, end + 200)) and opener.start() < end:
            at = parser.at = opener.start()
            if _TAG.match(text, at, end):
                at = text.find("]", at) + 1
                continue
            value = parser.value()
            self._add_printout(text[done:at], value, line, text[at : min(parser.at, at + 99)])
            is_negated = text.endswith("-", done, at) and not text.endswith("--", done, at)
            if is_negated or _OPERATION.match(text, parser.at):
                raise ValueError(f"line {line}: the array is part of an expression")
            if text.find("#", at, parser.at) >= 0:
                self._skipped.append(f"the comments in the array on line {line}")
            line += text.count("\n", at, parser.at)
            at = done = parser.at
            end = end if at < end else text.find("\n", at) + 1 or len(text)
        if done == start:
            return None
        self._add_words(text[done:end], line)
        return end

    def _add_printout(self, lead: str, value: Any, line: int, printed: str) -> None:
        label = _label_in(lead)
        rest = lead[: lead.rfind(label)] if label else lead
        self._add_words(rest, line)
        if isinstance(value, Sizes) or (self._names_shape(label) and sizes_in(value) is not None):
            skip_line(self._skipped, line, lead[len(rest) :] + printed)
        else:
            self.add_array(label, value)

    def _names_shape(self, label: str) -> bool:
        return self._skips_shapes and bool(DESCRIBES_ARRAY.search(label))

    def _add_words(self, text: str, line: int) -> None:
        """What stands beside a printed array on its line."""
        words = words_of(text)
        if text.count("]") > text.count("[") or "..." in words:
            raise ValueError(
                f"line {line}: unexpected {quoted(text.strip())}; is the array cut off?"
            )
        if pairs := labelled_values(text.strip(" \t\n,;")):
            self._add_labelled(pairs, text)
        elif words and all(map(is_numeral, words)):
            self._rows = None
            self._add_rows(text.strip(" \t\n,;") + "\n")
        else:
            skip_words(self._skipped, line, text)

    def _add_labelled(self, pairs: list[Labelled], line: str) -> None:
        for pair in pairs:
            if self._names_shape(pair.name) and "." not in pair.values and not pair.subscripts:
                skip_line(self._skipped, self._line, line)
                continue
            key = (pair.name or self._name, bool(pair.subscripts))
            if key not in self._by_label or (self._name and pair.name):
                rows = Rows(self._line, self._line, is_labelled=True)
                self._by_label[key] = Subscripted(pair) if pair.subscripts else rows
                self.add_array(pair.name, self._by_label[key])
                self._by_label[pair.name, bool(pair.subscripts)] = self._by_label[key]
            values, self._rows = self._by_label[key], None
            if pair.subscripts:
                values.add(pair)
                continue
            values.add(pair.values + "\n", self._line, self._line + 1)
            # The rows below "n = 3" are more likely another array.
            if len(pairs) == 1 and not pair.values.isdigit():
                self._rows = values

    def _add_rows(self, text: str) -> int:
        """Return the number of line breaks."""
        rows, breaks = self._rows, text.count("\n")
        if text.isspace():
            return breaks
        if rows and rows.is_labelled and not (ROW.match(text) and rows.next_line == self._line):
            rows = None
        # Two blocks under two names are two arrays.
        if rows and rows.has_numbers and self._name and self._rows_name not in ("", self._name):
            rows = None
        if rows is None:
            name, rows = self._name, Rows(self._line, self._line)
            self.add_array("", rows)
            self._rows, self._rows_name, self._name = rows, name, name
        rows.add(text, self._line, self._line + breaks)
        if rows.has_numbers:
            self._name = ""
        return breaks


def _is_error_value(line: str) -> bool:
    """A spreadsheet writes #N/A, #NV or ### in place of a number."""
    words = words_of(line)
    return words[0] != "#" and all(map(is_value, words)) and not words[0][1:2].isdigit()


def _label_in(lead: str) -> str:
    label = _LAST_LABEL.search(DECIMAL.split(lead[-200:].rstrip())[-1])
    return label[1].strip() if label else ""
