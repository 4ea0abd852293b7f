"""Finds the shape of numbers in nested brackets, and keys for the containers around them."""

import re
from copy import copy
from functools import partial
from typing import Any

from samebits._files.contents import WHOLE, Content, Contents, TextArray
from samebits._files.errors import elided
from samebits._files.numerals import is_numeral
from samebits._files.words import blocks, respelled, skeleton, spaced
from samebits._mappings import MOST_NESTING, leaves, repeated_key, too_deep
from samebits._wording import listed, quoted

DESCRIBES_ARRAY = re.compile(
    r"(?i)(?:^|[\W_])(?:shapes?|sizes?|n?dims?|strides?|rows|col(?:umn)?s|numel)\W*$"
)
"""The end of a key or label under which the numbers are no elements."""

_HOLDS_DATA = re.compile(r"(?i)(?:^|[\W_])(?:data|values?|bytes|buffer|b(?:ase)?64)$")
_GAP = b"\x7f"
_ELLIPSIS = re.compile(rb"\.\.\.(?<![^\s\[\],]\.\.\.)(?![^\s\[\],])")
_GAP_IN_COMPLEX = re.compile(rb"(?<=[\d.nf]) +(?=[-+][\w.+-]{1,60}j)")
_COMMENT = re.compile(rb"(?<![^\s,\[])#.*")


def end_of_list(text: str, start: int) -> int | None:
    """Just past the bracket that closes the one at `start`."""
    opener, closer = ("{", "}") if text[start] == "{" else ("[", "]")
    depth, at = 0, start
    while end := text.find(closer, at) + 1:
        depth += text.count(opener, at, end) - 1
        if depth >= MOST_NESTING:
            raise too_deep()
        if not depth:
            return end
        at = end
    if depth + text.count(opener, at) > MOST_NESTING:
        raise too_deep()
    return None


def text_array(nested: str, **fields: Any) -> TextArray:
    """`nested` is one word, or words in brackets or braces."""
    data = nested.encode().translate(bytes.maketrans(b"{}" + _GAP, b"[]?"))
    if b"#" in data:
        data = b"".join(_COMMENT.sub(b"", block) for block in blocks(data, b"\n"))
    if b";" in data and data.count(b"[") == 1:  # MATLAB's and OpenCV's rows.
        data = b"[%s]" % data.replace(b";", b"][")
    if b"j" in data:
        data = b"".join(_GAP_IN_COMPLEX.sub(b"", block) for block in blocks(data, b"j"))
    if b"..." in data:
        data = b"".join(_ELLIPSIS.sub(_GAP, block) for block in blocks(data, b"\n"))
        if b"..." in data:
            raise elided()
    bones = skeleton(data, b"[]," + _GAP)
    if b",," in bones or b"[," in bones or (b"xx" in bones and b"x,x" in bones):
        raise ValueError(
            f"ambiguous: in {quoted(nested)}, commas do not separate all the elements; "
            "write decimal points, and one comma between elements"
        )
    if b"xx" in bones or bones.strip(b"[]") == b"x" != bones:
        fields.setdefault("printer", "numpy")
    bones = bones.replace(b",", b"")
    shape, gaps = shape_of(bones)
    words = spaced(data, b"[]," + _GAP)
    return worded(words, shape, gaps=gaps if set(gaps) - {None} else (), **fields)


def worded(words: bytes, shape: tuple[int, ...], **fields: Any) -> TextArray:
    if b"x" in words or b"X" in words:
        fields["printer"] = "exact"  # As %a prints.
    return TextArray(respelled(words), shape, **fields)


def shape_of(bones: bytes) -> tuple[tuple[int, ...], tuple[int | None, ...]]:
    """From the last axis outwards, each list must be like the first, and then counts as a word."""
    shape: list[int] = []
    gaps: list[int | None] = []
    while bones.startswith(b"["):
        end = bones.find(b"]") + 1
        first = bones[bones.rfind(b"[", 0, end) : end]
        rest = bones.replace(first, b"y") if end else bones
        if b"x" in rest or b"[]" in rest or not end or first.count(_GAP) > 1:
            raise elided() if _GAP in bones else _ragged(bones, first)
        shape.insert(0, first.count(b"x"))
        gaps.insert(0, first.index(_GAP) - 1 if _GAP in first else None)
        bones = rest.replace(b"y", b"x")
    if bones != b"x":
        raise elided() if _GAP in bones else ValueError("expected one number or one list")
    return tuple(shape), tuple(gaps)


def _ragged(bones: bytes, first: bytes) -> ValueError:
    for place, row in enumerate(re.finditer(rb"\[x*\]", bones), 1):
        if row[0] != first:
            return ValueError(
                f"ragged: row {place:,} has length {len(row[0]) - 2:,}, "
                f"but the first has length {len(first) - 2:,}"
            )
    return ValueError("ragged: numbers and lists stand side by side")


def sizes_in(value: Any) -> tuple[int, ...] | None:
    """The sizes in a bare list or tuple, if it could be a shape."""
    words = list(value.values()) if isinstance(value, dict) else [""]
    if isinstance(value, TextArray) and not value.names_narrow_types and len(value.words) < 999:
        words = value.words.decode().split()
    is_shape = all(isinstance(word, str) and re.fullmatch("[0-9]{1,18}", word) for word in words)
    return tuple(map(int, words)) if is_shape else None


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise repeated_key(key)
        found[key] = value
    return found


def contents_of(tree: Any, skipped: list[str], **fields: Any) -> Contents:
    """`tree` is of containers, words, TextArrays and functions that give one."""
    contents, texts = Contents({}, skipped=skipped), []
    if isinstance(tree, dict) and WHOLE in tree:
        raise ValueError("one of its keys is empty; give that item a name")
    for key, _, leaf in leaves(tree):
        if isinstance(leaf, TextArray):
            contents.members[key] = partial(copy, leaf)
        elif callable(leaf):
            contents.members[key] = leaf
        elif isinstance(leaf, str) and (is_numeral(leaf) or not key):
            contents.members[key] = partial(text_array, leaf, **fields)
        else:
            texts.append(key)
    arrays = list(contents.members)
    if len(arrays) == 1 and any(_may_hold_the_data(text, arrays[0]) for text in texts):
        contents.members[WHOLE] = partial(_refuse_lone, arrays[0], texts)
    skipped.extend(map(quoted, texts))
    return contents


def _may_hold_the_data(text: str, array: str) -> bool:
    """It goes by the keys. Without it a shape, or one item of a list, would pass for the whole."""
    is_sibling = array[-1:].isdigit() and text.rstrip("0123456789") == array.rstrip("0123456789")
    return is_sibling or bool(DESCRIBES_ARRAY.search(array) or _HOLDS_DATA.search(text))


def _refuse_lone(key: str, texts: list[str]) -> Content:
    raise ValueError(
        f"the data may be in {listed(map(quoted, texts))}, which holds no numbers; "
        f"if {quoted(key)} is the array, pick it as FILE:KEY"
    )
