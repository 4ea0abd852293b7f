"""Decodes text, and clears away what terminals, logs and web pages put around it."""

import json
import re
from pathlib import Path

from samebits._files.errors import MOST_TEXT_BYTES
from samebits._files.numerals import UNSIGNED
from samebits._files.words import blocks
from samebits._wording import quoted

_PLAIN = {
    "\r\n": "\n",
    "\r": "\n",
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{HORIZONTAL ELLIPSIS}": "...",
    "\N{NO-BREAK SPACE}": " ",
    "\N{ZERO WIDTH SPACE}": "",
    "\N{ZERO WIDTH NO-BREAK SPACE}": "",
}
_WIDE = re.compile("[\U00010000-\U0010ffff]+")
_COLOUR_OR_FENCE = re.compile(r"\x1b\[[0-9;]*m|^[ \t]*(?:```|~~~)[\w+-]*[ \t]*$", re.MULTILINE)

_TIME = r"(?:\d{2,4}[-/]\d\d(?:[-/]\d{2,4})?[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[-+]\d\d:?\d\d)?"
_LEVEL = r"(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|CRITICAL)"
_PREFIXES = re.compile(
    rf"""\n(?:[ ]?(?:
        {_TIME}(?=[ \n]) | \[{_TIME}\]:? | [IWEF]\d{{4}}[ ]{_TIME}[^\]\n]{{0,80}}\]
        | \[(?:rank|default|Step|node|gpu|worker)[ _]?[\d/]+\]:? | \[\d+,\d+\]<std\w+>:
        | \([^()\n]{{0,80}}pid=\d+[^()\n]{{0,80}}\) | \[[\w./-]{{1,80}}\.\w+:\d+\]
        | \[{_LEVEL}\]:? | {_LEVEL}:[\w.]{{1,80}}: | (?:[-|][ ])?{_LEVEL}(?:[ ]+[-|])?(?=[ ]+\S)
        | Out\[\d+\]: | >(?=[ \n])
    )){{1,8}}""",
    re.VERBOSE,
)
_PYTEST = re.compile(r"\n ?E(?: {3}|(?= *\n))")
_NAN_WITH_PAYLOAD = re.compile(r"\b(nan)\(\w{0,20}\)", re.IGNORECASE)
_COMPLEX_IN_PARENTHESES = re.compile(
    rf"(?<![\w.])\(([-+]?{UNSIGNED}[-+]{{1,2}}{UNSIGNED}j)\)", re.IGNORECASE
)


def text_of(file: Path) -> str:
    with file.open("rb") as stream:
        data = stream.read(MOST_TEXT_BYTES + 1)
    if len(data) > MOST_TEXT_BYTES and b"\0" not in data[:1024]:
        raise ValueError(f"more than {MOST_TEXT_BYTES >> 20} MiB of text; save the array as .npy")
    # Numbers are ASCII, so the encoding of a heading does not matter.
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text or len(data) > MOST_TEXT_BYTES:
        raise ValueError(
            "is binary, in no format that is known, or UTF-16 past the limit for text; "
            "name a file of raw elements .bin"
        )
    del data
    # One emoji would make Python hold every character of the text in four bytes.
    if not text.isascii():
        text = _WIDE.sub("\N{REPLACEMENT CHARACTER}", text)
    for odd, plain in _PLAIN.items():
        text = text.replace(odd, plain) if odd[0] in text else text
    if any(mark in text for mark in "\x1b`~"):
        text = "".join(_COLOUR_OR_FENCE.sub("", block) for block in blocks(text, "\n"))
    return text


def cleared(text: str, skipped: list[str], *, is_log: bool) -> str:
    """Line breaks stay, so that messages count lines as an editor does."""
    # In a bare table, the E could be the label of one row.
    from_pytest = "E" in text and (
        "[" in text or bool(_PYTEST.match("\n" + text[:80].lstrip("\n")))
    )
    prefixes: list[str] = []

    def drop(found: re.Match[str]) -> str:
        prefixes[:] = prefixes or [found[0].strip()]
        return "\n"

    def clear(block: str) -> str:
        block = f"\n{block}".replace("`", " ")
        if is_log and any(mark in block for mark in ":[(>INRB"):
            block = _PREFIXES.sub(drop, block)
        if is_log and (from_pytest or prefixes):
            block = _PYTEST.sub(drop, block)
        if "(" in block:
            block = _NAN_WITH_PAYLOAD.sub(r"\1", block).replace("Parameter containing:", "")
        if "(" in block and "j" in block.lower():
            block = _COMPLEX_IN_PARENTHESES.sub(r"\1", block)
        return block[1:]

    if from_pytest or any(mark in text for mark in ":[(>INRB`"):
        text = "".join(map(clear, blocks(text, "\n")))
    skipped.extend(f"prefixes such as {quoted(prefix)}" for prefix in prefixes)
    return text
