"""The settings of one `reproducible()` context."""

import warnings
from dataclasses import dataclass, field
from typing import Any

from samebits.torch._callers import place_of_call


class NotReproducible(RuntimeError):
    """An operation whose bits `reproducible()` cannot vouch for."""

    __module__ = "samebits.torch"  # A traceback then shows the name by which to catch it.

    operation: str = ""
    """What is not covered, such as "aten.linalg_eig.default"."""


@dataclass(eq=False)
class Scope:
    device: str | None
    strict: bool
    for_thread: bool = True
    """Otherwise it holds only for its asyncio task, and for the tasks which that one starts."""
    lapses: dict[str, str] = field(default_factory=dict)
    """With the place of the first call of each."""
    mode: Any = None
    """The dispatch mode that serves it while it is open."""
    first_node: int = 0
    """The number that autograd was about to give when it was last opened."""

    def lapse(self, what: str) -> None:
        """Raises, or notes that PyTorch is about to compute something itself."""
        if self.strict:
            error = NotReproducible(
                f"samebits has no reproducible form of {what}{place_of_call()}. Use a covered "
                "operation in its place, or pass strict=False to let PyTorch run it, with bits "
                "that may differ between machines"
            )
            error.operation = what
            raise error
        if what not in self.lapses:
            self.lapses[what] = place_of_call()

    def warn_of_lapses(self, stacklevel: int) -> None:
        if self.lapses:
            warnings.warn(
                "PyTorch itself computed these, so their bits may differ between machines: "
                + "; ".join(map("".join, self.lapses.items())),
                RuntimeWarning,
                stacklevel=stacklevel + 1,
            )
