"""Reads JSON: nested lists of numbers, or objects that hold them. Its numbers are exact."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from samebits._files.contents import Contents, TextArray
from samebits._files.errors import MOST_MEMBERS, too_many
from samebits._files.nested_lists import contents_of, end_of_list, shape_of, unique_keys
from samebits._files.surroundings import text_of
from samebits._files.words import skeleton, spaced
from samebits._mappings import too_deep
from samebits._wording import quoted

_NUMBER = r"(?:-?(?:\d|Infinity)|NaN|true|false)"
_TOKEN = re.compile(
    rf"""(?P<list>(?:\[\s*){{1,33}}(?:{_NUMBER}|null|\]|"(?:[-+.\d]|(?i:nan|inf)(?:inity)?")))
    | (?P<number>{_NUMBER}[\w.+-]*) | ["\[{{]|null""",
    re.VERBOSE,
)
_MISPLACED_COMMA = (b"xx", b"x[", b"]x", b"][", b"[,", b",,", b",]")


def read_json(file: Path) -> Contents:
    """Arrays are lifted out first, since Python's lists would take many times their memory."""
    text, pieces = text_of(file), []
    arrays: list[Callable[[], TextArray]] = []
    at = done = count = 0
    try:
        while token := _TOKEN.search(text, at):
            if (count := count + 1) > 2 * MOST_MEMBERS:
                raise too_many()
            start, at = token.span()
            if token[0] == '"':
                at = json.JSONDecoder().raw_decode(text, start)[1]
            elif token["list"]:
                if not (end := end_of_list(text, start)):
                    raise json.JSONDecodeError("A list is not closed", text, len(text))
                at = end if text.find("{", start, end) < 0 else start + 1
            if token["number"] or (token["list"] and at > start + 1):
                pieces += [
                    text[done:start],
                    f" {len(arrays)} " + "\n" * text.count("\n", start, at),
                ]
                arrays.append(partial(_array, text[start:at]))
                done = at
        text = "".join([*pieces, text[done:]])
        tree = json.loads(text, parse_int=lambda at: arrays[int(at)], object_pairs_hook=unique_keys)
    except RecursionError:
        raise too_deep() from None
    except json.JSONDecodeError as error:
        cause = "truncated" if not text[error.pos :].strip() else "not JSON"
        raise ValueError(f"{cause}: {error.msg} on line {error.lineno}") from None
    return contents_of(tree, [], printer="exact")


def _array(nested: str) -> TextArray:
    data = nested.encode()
    bones = skeleton(data, b'[],"').replace(b'"x"', b"x")
    if b'"' in bones:
        raise ValueError(f"in {quoted(nested)}, a string is not a number")
    if any(pair in bones for pair in _MISPLACED_COMMA):
        raise ValueError(f"not JSON: in {quoted(nested)}, a comma is missing or one too many")
    shape, _ = shape_of(bones.replace(b",", b""))
    return TextArray(spaced(data, b'[],"'), shape, printer="exact")
