"""Parses arrays as NumPy, PyTorch, Python and their kin print them. Nothing is evaluated."""

import re
from dataclasses import dataclass, replace
from typing import Any

from samebits._files.contents import TextArray
from samebits._files.errors import MOST_MEMBERS, elided, too_many
from samebits._files.nested_lists import end_of_list, sizes_in, text_array, unique_keys
from samebits._mappings import MOST_NESTING, too_deep
from samebits._wording import quoted

_ARRAY_NAME = r"\w{0,40}(?:[aA]rray|[tT]ensor)|matrix|memmap"
_NUMPY_SCALAR = re.compile(r"(?:np|numpy)\.((?:u?int|float|complex)\d+)\(")
_VALUE = rf"""(?:[-+]?\.?\d | [-+]?(?i:nan|inf(?:inity)?)(?![a-zA-Z]{{2}}|[oO])
    | (?i:true|false)\b | \.\.\. | np\. | (?:\w{{1,40}}\.)?(?:{_ARRAY_NAME})\()"""
_KEY = r"""(?:["']([^"'\n]{0,200})["']|([^\W\d][\w .]{0,200}?|\d{1,20}))[ ]{0,20}[:=](?!:)"""
_MLIR_TYPE = r"(?P<sizes>(?:\d{1,18}x){1,32})(?P<kind>b?f|[su]?i)(?P<bits>\d\d?)="

OPENER = re.compile(
    rf"""(?<![\w.])(?:
        (?:\w{{1,40}}\.){{0,4}}(?:{_ARRAY_NAME})\( | {_NUMPY_SCALAR.pattern} | {_MLIR_TYPE}
        | (?P<call>[^\W\d][\w.]{{0,80}})\((?=\s*(?:\[(?!\s*[^\W\d])|\{{|\w+=(?:{_ARRAY_NAME})\())
    )
    | (?<![\w\])])\[(?=[\[({{\s]{{0,999}}(?:{_VALUE}|\]|\Z|["']))
    | (?<![\w\])])\{{(?=[\[({{\s]{{0,999}}(?:{_VALUE}|["']))
    | (?:^|(?<=[:=]))[ \t]{{0,99}}\((?=[\[({{\s]{{0,999}}(?:{_VALUE}|\Z))""",
    re.VERBOSE | re.MULTILINE,
)
"""Where a printed array, or a container of them, starts in a line of other text."""

_LABEL = re.compile(_KEY)
_SPACE = re.compile(r"\s*")
_WORD = re.compile(r"""'[^'\n]*'|"[^"\n]*"|<[^\n]{0,200}?>(?=\s*[,)])|[^\s,\[\](){}]+""")
_STRINGS = re.compile(r"""[\[\s]*["']""")
_IREE = re.compile(rf"{_MLIR_TYPE}(.*)")
_CUT_BY_NUMPY_TESTING = re.compile(r"array\((\[(?:[^()\n]{0,999}\n){2}[^()\n]{0,999})\.\.\.(?!\S)")
_CLOSERS = {"[": "]", "(": ")", "{": "}"}
_TORCH_ALIASES = {"float": "float32", "cfloat": "complex64", "cdouble": "complex128"}
_MLIR_KINDS = {"f": "float", "bf": "bfloat", "ui": "uint"}

_Item = tuple[str | None, Any]


class Parser:
    """Gives trees for `contents_of`. `at` moves past what was parsed."""

    def __init__(self, text: str, first_line: int) -> None:
        self._text, self._first_line = text, first_line
        self._items_seen = 0
        self.at = 0

    def value(self, depth: int = 0) -> Any:
        ahead, start = self._peek(), self.at
        if ahead in _CLOSERS:
            if array := self._numbers():
                return array
            return _container(self._items(depth))
        if not depth and (iree := _IREE.match(self._text, start)):
            self.at = iree.end()
            return _iree_array(iree)
        if cut := _CUT_BY_NUMPY_TESTING.match(self._text, start):
            self.at = cut.end()
            return text_array(_closed(cut[1]), printer="numpy")
        word = _WORD.match(self._text, start)
        if not word:
            if not ahead:
                raise ValueError("truncated: it ends where a value should follow")
            raise ValueError(f"{self._line(start)}: unexpected {quoted(ahead)}")
        self.at = word.end()
        if not self._text.startswith("(", self.at):
            return word[0]
        items = self._items(depth)
        if scalar := _NUMPY_SCALAR.fullmatch(f"{word[0]}("):
            return replace(_printed_array("", items), type_name=scalar[1], printer="exact")
        if re.fullmatch(_ARRAY_NAME, word[0].rpartition(".")[2]):
            return _printed_array(word[0], items)
        if items and all(label for label, _ in items):
            return _container(items)
        if word[0].endswith(("Dict", "dict")) and len(items) == 1:
            return items[0][1]
        if word[0].endswith(("Size", "Shape")) and len(items) == 1:
            return Sizes(sizes_in(items[0][1]))
        if depth and not any(isinstance(value, TextArray | dict) for _, value in items):
            return word[0]  # Such as Place(cpu).
        raise ValueError(f"{self._line(start)}: {quoted(word[0])} is no kind of array")

    def _numbers(self) -> TextArray | None:
        """The list that starts here, if it holds only numbers."""
        start = self.at
        end = None if self._text[start] == "(" else end_of_list(self._text, start)
        if end is None or _STRINGS.match(self._text, start):
            return None
        nested, fields = self._text[start:end], {}
        if "(" in nested and (scalar := _NUMPY_SCALAR.search(nested)):
            # An item of another type must not be rounded to this one.
            if nested.count(scalar[0]) != nested.count(",") + 1:
                return None
            nested = nested.replace(scalar[0], " ").replace(")", " ")
            fields = {"type_name": scalar[1], "printer": "exact"}
        if "(" in nested or ("{" in nested and (":" in nested or nested == "{}")):
            return None
        self.at = end
        try:
            return text_array(nested, **fields)
        except ValueError as error:
            if str(error).startswith("elided"):
                raise
            raise ValueError(f"{self._line(start)}: {error}") from None

    def _items(self, depth: int) -> list[_Item]:
        """Reads from an opening bracket to the one that closes it."""
        if depth > 2 * MOST_NESTING:
            raise too_deep()
        start, closer = self.at, _CLOSERS[self._text[self.at]]
        if closer != ")" and end_of_list(self._text, start) is None:
            raise self._unclosed(start)
        self.at += 1
        items: list[_Item] = []
        while (ahead := self._peek()) != closer:
            if not ahead:
                raise self._unclosed(start)
            if label := _LABEL.match(self._text, self.at):
                self.at = label.end()
            items.append((label and (label[1] or label[2]), self.value(depth + 1)))
            self.at += self._peek() == ","
            self._items_seen += 1
            if self._items_seen > 2 * MOST_MEMBERS:
                raise too_many()
        self.at += 1
        return items

    def _unclosed(self, start: int) -> ValueError:
        if self._text.find("...", start) >= 0:
            return elided()
        return ValueError(f"truncated: the bracket on {self._line(start)} is not closed")

    def _peek(self) -> str:
        space = _SPACE.match(self._text, self.at)
        self.at = space.end() if space else self.at
        return self._text[self.at : self.at + 1]

    def _line(self, at: int) -> str:
        breaks = self._text.count("\n", 0, at)
        return f"line {self._first_line + breaks}"


@dataclass
class Sizes:
    """A printed shape, which is no array."""

    sizes: tuple[int, ...] | None


def _closed(start: str) -> str:
    """np.testing shows three lines of an array. Their whole rows start an elided one."""
    ends = [found.end() for found in re.finditer(r"\]", start)] or [len(start.split("...")[0])]
    depths = {start.count("[", 0, end) - start.count("]", 0, end): end for end in ends}
    return start[: depths[min(depths)]].rstrip(", \n") + ", ...]" * min(depths)


def _container(items: list[_Item]) -> dict[str, Any]:
    if any(value == "..." for _, value in items):
        raise elided()
    return unique_keys([(label or str(place), value) for place, (label, value) in enumerate(items)])


def _printed_array(name: str, items: list[_Item]) -> TextArray:
    keywords = {label: value for label, value in items if label}
    if "sparse" in str(keywords.get("layout")):
        raise ValueError("expected a dense tensor, not a sparse one; print its to_dense()")
    unnamed = [value for label, value in items if not label]
    if len(unnamed) != 1 or not isinstance(unnamed[0], str | TextArray):
        raise ValueError(f"expected one list or number in {quoted(name)[1:-1]}()")
    array = unnamed[0] if isinstance(unnamed[0], TextArray) else text_array(unnamed[0])
    type_name = keywords.get("dtype", array.type_name)
    if type_name is not None:
        library, _, type_name = str(type_name).replace("::", ".").strip("'\"").rpartition(".")
        type_name = _TORCH_ALIASES.get(type_name, type_name) if library == "torch" else type_name
        type_name = type_name.lower() if library == "DataType" else type_name
    pads = name in ("tensor", "ttnn.Tensor", "TorchTensor")
    array = replace(
        array,
        type_name=type_name,
        default_float="float32" if pads or name == "torch.tensor" else "float64",
        names_narrow_types=True,
        printer="exact" if array.printer == "exact" else "padding" if pads else "numpy",
    )
    if (stated := keywords.get("shape", keywords.get("size"))) is None:
        return array
    return _with_shape(array, stated.sizes if isinstance(stated, Sizes) else sizes_in(stated))


def _with_shape(array: TextArray, stated: tuple[int, ...] | None) -> TextArray:
    """The brackets do not tell the shape of an empty array, or of an elided one."""
    if stated is None:
        raise ValueError("the stated shape is not a tuple of sizes")
    if stated == array.shape:
        return array
    if array.gaps and len(stated) == len(array.shape):
        return replace(array, full_shape=stated)
    if 0 not in array.shape or 0 not in stated:
        raise ValueError(f"states the shape {list(stated)}, but shows {list(array.shape)}")
    return replace(array, shape=stated)


def _iree_array(found: re.Match[str]) -> TextArray:
    """IREE leaves out the outermost brackets."""
    shape, rest = tuple(map(int, found["sizes"].split("x")[:-1])), found[4]
    name = _MLIR_KINDS.get(found["kind"], "int") + found["bits"]
    name = "bool" if name == "int1" else name
    array = text_array(f"[{rest}]", type_name=name, printer="unknown")
    if array.gaps:
        raise elided()
    return _with_shape(array, shape)
