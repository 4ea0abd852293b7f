"""Two outputs compared without their input. The comparing itself is in C++."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from samebits import _core
from samebits._arrays import Array, observe
from samebits._printed import printing_of
from samebits._report import GainsFields, json_form, with_private_charts


class Mismatch(NamedTuple):
    """One place at which two arrays differ."""

    position: tuple[int, ...]
    """The element's index."""
    detail: str
    """The two values and their distance, in words."""


@dataclass(frozen=True)
class Difference(GainsFields):
    """How two arrays differ. Distances are over the places where both values are finite."""

    ok: bool
    """Whether nothing differs."""
    shape: tuple[int, ...]
    """The shape of both arrays."""
    size: int
    """The number of elements in each."""
    differing: int
    """The number of places that differ."""
    max_abs: float
    """The largest absolute difference."""
    max_abs_at: tuple[int, ...] | None
    """Its position, or None if there is none."""
    max_rel: float
    """The largest difference relative to the larger of its two magnitudes."""
    max_ulp: int
    """The largest difference, in ulps of the coarser type."""
    rms: float
    """The root mean square of the differences."""
    nans: int
    """The number of places where just one value is NaN."""
    infinities: int
    """The number of other differing places that hold an infinity."""
    patterns: list[str]
    """The names of the patterns that the differences follow, such as "tail"."""
    explanations: dict[str, str] = field(repr=False)
    """A sentence for each pattern, by its name."""
    findings: list[Mismatch]
    """The worst few places, worst first."""
    notes: list[str]
    """Sentences on what limits the comparison."""
    text: str = field(repr=False)
    """All this in words, as `str()` gives it."""
    _map: dict[str, Any] = field(repr=False)
    _histogram: dict[str, Any] = field(repr=False)
    relative_rms: float
    """The rms of the differences over the larger rms of the two arrays."""
    correlation: float | None
    """Pearson's, or its real part. 1 if nothing differs, and else None for a constant array."""
    beyond_tolerance: int
    """The number of places where |a - b| > atol + rtol |b|, or a NaN or an infinity differs."""
    share_beyond_tolerance: float
    """`beyond_tolerance` over `size`."""
    rtol: float
    """The relative tolerance that was used."""
    atol: float
    """The absolute tolerance that was used."""
    _tolerance: str = field(repr=False)
    _skips_values: bool = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        raise TypeError("a Difference is neither true nor false; use its .ok or .differing")

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return json_form(vars(self))


def diff_arrays(
    a: Array, b: Array, rtol: float | None = None, atol: float | None = None
) -> Difference:
    """Compare two arrays of one shape. Any NaN equals any NaN, and the two zeros are equal."""
    x, y = observe("diff", a), observe("diff", b)
    fields = _core.diff(x, y, printing_of(a), printing_of(b), rtol, atol)
    fields["findings"] = [Mismatch(*found) for found in fields["findings"]]
    return Difference(patterns=list(fields["explanations"]), **with_private_charts(fields))
