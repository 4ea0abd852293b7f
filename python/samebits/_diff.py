"""Two outputs compared without their input. The comparing itself is in C++."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from samebits import _core
from samebits._arrays import Array, observe
from samebits._judge import json_form, with_private_charts
from samebits._printed import printing_of


class Mismatch(NamedTuple):
    position: tuple[int, ...]
    detail: str


@dataclass(frozen=True)
class Difference:
    """How two arrays differ. Sizes are over the places where both values are finite."""

    ok: bool
    """Whether nothing differs."""
    shape: tuple[int, ...]
    size: int
    differing: int
    max_abs: float
    max_abs_at: tuple[int, ...] | None
    max_rel: float
    """Relative to the larger magnitude."""
    max_ulp: int
    """In steps of the coarser type."""
    rms: float
    nans: int
    """Places where just one value is NaN."""
    infinities: int
    patterns: list[str]
    explanations: dict[str, str] = field(repr=False)
    findings: list[Mismatch]
    notes: list[str]
    text: str = field(repr=False)
    _map: dict[str, Any] = field(repr=False)
    _histogram: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        raise TypeError("a Difference is neither true nor false; use its .ok or .differing")

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return json_form(vars(self))


def diff(a: Array, b: Array) -> Difference:
    """Compare two arrays of one shape. Any NaN equals any NaN, and the two zeros are equal."""
    fields = _core.diff(observe("diff", a), observe("diff", b), printing_of(a), printing_of(b))
    fields["findings"] = [Mismatch(*found) for found in fields["findings"]]
    return Difference(patterns=list(fields["explanations"]), **with_private_charts(fields))
