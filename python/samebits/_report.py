"""What the judge gives back."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

REPORT_FORMAT_VERSION = 1

_CHARTS = ("map", "histogram")


class GainsFields:
    """A dataclass whose older pickles still open. A field that they lack is None."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(dict.fromkeys(type(self).__annotations__), **state)


class Finding(NamedTuple):
    """One element of the result that is not identical to ours."""

    position: tuple[int, ...]
    """Its index, without the reduced axes."""
    verdict: str
    """The verdict on this element alone."""
    detail: str
    """What it holds and what was expected, in words."""


@dataclass(frozen=True)
class Report(GainsFields):
    """What the judge decided. It is true if the result passes, and `str()` says it in words."""

    op: str
    """The name of the operation or of the reference function."""
    rules: str
    """The rules under which it was judged."""
    verdict: str
    """The worst over all results: identical, valid, rounding, suspect or wrong."""
    ok: bool
    """Whether the verdict is one that passes: identical, valid or rounding."""
    causes: list[str]
    """The known faults that explain the failures, best first; empty when none does."""
    explanations: dict[str, str] = field(repr=False)
    """A sentence for each cause, by its name."""
    shape: tuple[int, ...]
    """The shape of the results, without the reduced axes."""
    counts: dict[str, int]
    """The number of elements with each verdict."""
    inconclusive: int
    """The number of passes that mean little, since rounding alone could move them by a tenth."""
    findings: list[Finding]
    """The worst few places, worst first."""
    notes: list[str]
    """Sentences on where the failures lie, and on any declaration that would let them pass."""
    sensitivity: float | None
    """The least relative error of the whole result that would have failed, if results round."""
    text: str = field(repr=False)
    """All this in words, as `str()` gives it."""
    _map: dict[str, Any] = field(repr=False)
    _histogram: dict[str, Any] = field(repr=False)
    _printed: bool = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        # Otherwise `assert judge(...)` could never fail.
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return json_form(vars(self))


def json_form(fields: dict[str, Any]) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if hasattr(value, "_asdict"):
            value = value._asdict()
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        return [plain(item) for item in value] if isinstance(value, list | tuple) else value

    public = {name: value for name, value in fields.items() if not name.startswith("_")}
    return {"version": REPORT_FORMAT_VERSION, **plain(public)}


def with_private_charts(fields: dict[str, Any]) -> dict[str, Any]:
    """Their cells and bins suit the HTML page, and may change with it."""
    return {f"_{name}" if name in _CHARTS else name: value for name, value in fields.items()}


def report_from(op: str, fields: dict[str, Any]) -> Report:
    """`fields` are those that the library gives."""
    fields["findings"] = [Finding(*found) for found in fields["findings"]]
    return Report(op=op, causes=list(fields["explanations"]), **with_private_charts(fields))
