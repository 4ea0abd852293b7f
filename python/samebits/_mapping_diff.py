"""Two mappings of arrays, such as checkpoints, compared key by key."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, overload

from samebits._arrays import Array, observe
from samebits._diff import Difference, diff_arrays
from samebits._mappings import flattened
from samebits._printed import printing_of
from samebits._report import json_form
from samebits._wording import columns, counted, listed, printable, quoted, signature

MAPPING_FORMAT_VERSION = 1

# The table lists the statuses in this order.
_STATUSES = {
    "different": "with other values",
    "other_shape": "of another shape",
    "only_in_a": "only in the first",
    "only_in_b": "only in the second",
    "equal": "equal",
}
_HEADINGS = (
    "array",
    "type",
    "differing",
    "beyond tol",
    "relative rms",
    "correlation",
    "max abs",
    "max ulp",
    "pattern",
)
_MOST_ULPS_SHOWN = 1 << 16


class ArrayDifference(NamedTuple):
    """One key of two mappings. Each pair has None for a side that lacks it."""

    key: str
    """The key, with nested keys joined by dots."""
    status: str
    """One of different, other_shape, only_in_a, only_in_b and equal."""
    dtypes: tuple[str | None, str | None]
    """The names of the two arrays' types."""
    shapes: tuple[tuple[int, ...] | None, tuple[int, ...] | None]
    """The two arrays' shapes."""
    relative_rms: float | None = None
    """The rms of the differences over the larger rms of the values; None unless all are finite."""
    difference: Difference | None = None
    """How the two arrays differ, or None if they could not be compared."""


@dataclass(frozen=True)
class MappingDifference:
    """How two mappings of arrays differ."""

    ok: bool
    """Whether both have the same keys, and nothing differs under any."""
    counts: dict[str, int]
    """The number of keys with each status."""
    arrays: list[ArrayDifference] = field(repr=False)
    """One for each key, worst first."""
    notes: list[str]
    """Sentences on what was not compared, and on types that differ."""
    text: str = field(repr=False)
    """All this in words, as `str()` gives it."""

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        raise TypeError("a MappingDifference is neither true nor false; use its .ok or .counts")

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        arrays = [
            {**x._asdict(), "difference": None if x.difference is None else x.difference.to_dict()}
            for x in self.arrays
        ]
        form = json_form({"kind": "mappings", **vars(self), "arrays": arrays})
        return form | {"version": MAPPING_FORMAT_VERSION}


@overload
def diff(
    a: Mapping[Any, Any],
    b: Mapping[Any, Any],
    *,
    rtol: float | None = None,
    atol: float | None = None,
) -> MappingDifference: ...
@overload
def diff(
    a: Array, b: Array, *, rtol: float | None = None, atol: float | None = None
) -> Difference: ...
def diff(
    a: Array, b: Array, *, rtol: float | None = None, atol: float | None = None
) -> Difference | MappingDifference:
    """Compare two arrays of one shape, or two mappings of arrays key by key.

    Any NaN equals any NaN, and the two zeros are equal. The report counts the elements where
    |a - b| > atol + rtol |b|, by default with the tolerances of `torch.testing.assert_close` for
    the coarser type. They do not change `ok`, which means that nothing differs.
    """
    if isinstance(a, Mapping) != isinstance(b, Mapping):
        raise TypeError("diff: expected two arrays or two mappings, got one of each")
    if not isinstance(a, Mapping):
        return diff_arrays(a, b, rtol, atol)
    (first, others), (second, more) = flattened(a), flattened(b)
    notes = []
    if others or more:
        notes.append(f"Not compared, since they hold no array: {listed({**others, **more})}.")
    return diff_by_key(
        first, second, lambda key: (first.get(key), second.get(key)), notes, rtol, atol
    )


def diff_by_key(
    a: Collection[str],
    b: Collection[str],
    fetch: Callable[[str], tuple[Array, Array]],
    notes: list[str],
    rtol: float | None,
    atol: float | None,
) -> MappingDifference:
    """`fetch` gives a key's two arrays, or None for one. Only one pair is held at a time."""
    keys = dict.fromkeys([*a, *b])
    arrays = sorted((_compared(key, *fetch(key), rtol, atol) for key in keys), key=_rank)
    tally = Counter(array.status for array in arrays)
    counts = {status: tally[status] for status in _STATUSES}
    tallies = ", ".join(f"{tally[x]:,} {words}" for x, words in _STATUSES.items() if tally[x])
    if retyped := [x.key for x in arrays if x.difference is not None and len(set(x.dtypes)) > 1]:
        notes = [f"The types differ, and the values are compared, in: {listed(retyped)}.", *notes]
    if zeros := [x.key for x in arrays if x.status == "equal" and _has_note(x, "Zeros")]:
        notes = [f"Zeros of opposite signs count as equal, in: {listed(zeros)}.", *notes]
    if printed := [x.key for x in arrays if _has_note(x, "was printed to")]:
        notes = [f"Compared at the printed precision: {listed(printed)}.", *notes]
    summary = counted(len(arrays), "array") + (f": {tallies}." if tallies else ".")
    text = "\n".join([summary, *columns(table_of(arrays)), *tolerances_of(arrays), *notes])
    return MappingDifference(tally["equal"] == len(arrays), counts, arrays, notes, text)


def table_of(arrays: list[ArrayDifference]) -> list[tuple[str, ...]]:
    """Headings and a row for each array that is not equal, or nothing if all are."""
    rows = []
    for key, status, dtypes, shapes, relative_rms, found in arrays:
        sides = [
            signature(x, y) for x, y in zip(dtypes, shapes, strict=True) if x and y is not None
        ]
        cells = [printable(key), " against ".join(dict.fromkeys(sides))]
        if found is None:
            rows.append((*cells, _STATUSES[status], *[""] * (len(_HEADINGS) - 3)))
        elif not found.ok:
            remarks = [counted(found.nans, "NaN")] * bool(found.nans)
            remarks += [f"{found.infinities:,} infinite"] * bool(found.infinities)
            cells += [
                f"{found.differing:,} of {found.size:,}",
                f"{100 * found.share_beyond_tolerance:.3g}%",
                "" if relative_rms is None else f"{relative_rms:.3g}",
                "" if None in (relative_rms, found.correlation) else f"{found.correlation:.8g}",
                f"{found.max_abs:.3g}" * bool(found.max_abs),
                f"{found.max_ulp:,}" * (0 < found.max_ulp <= _MOST_ULPS_SHOWN),
            ]
            rows.append((*cells, ", ".join([*remarks, *found.patterns])))
    return [_HEADINGS, *rows] if rows else []


def tolerances_of(arrays: list[ArrayDifference]) -> list[str]:
    """A sentence for each tolerance that the table uses."""
    found = [x.difference for x in arrays if x.difference is not None and not x.difference.ok]
    return [f"The tolerance is {words}." for words in dict.fromkeys(x._tolerance for x in found)]


def _compared(
    key: str, a: Array, b: Array, rtol: float | None, atol: float | None
) -> ArrayDifference:
    x, y = (None if one is None else observe(f"diff of {quoted(key)}", one) for one in (a, b))
    dtypes = (None if x is None else x.dtype, None if y is None else y.dtype)
    shapes = (None if x is None else x.shape, None if y is None else y.shape)
    if x is None or y is None:
        return ArrayDifference(key, "only_in_b" if x is None else "only_in_a", dtypes, shapes)
    if x.shape != y.shape:
        return ArrayDifference(key, "other_shape", dtypes, shapes)
    found = diff_arrays(a if printing_of(a) else x, b if printing_of(b) else y, rtol, atol)
    # The charts of thousands of arrays would add up, and no page shows them.
    found = replace(found, _map={}, _histogram={})
    if found.ok:
        return ArrayDifference(key, "equal", dtypes, shapes, 0.0, found)
    relative = None if found._skips_values else found.relative_rms
    return ArrayDifference(key, "different", dtypes, shapes, relative, found)


def _rank(array: ArrayDifference) -> tuple[int, float, float]:
    place, found = list(_STATUSES).index(array.status), array.difference
    if found is None or found.ok:
        return place, 0, 0
    size = found.max_rel if array.relative_rms is None else array.relative_rms
    return place, -(found.nans + found.infinities) / found.size, -size


def _has_note(array: ArrayDifference, words: str) -> bool:
    return array.difference is not None and any(words in note for note in array.difference.notes)
