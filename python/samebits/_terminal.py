"""The columns and the progress bar that the command and `check` both print."""

import shutil
import sys
from collections.abc import Sequence

from samebits._wording import columns

_BAR_WIDTH = 24
_ERASE_LINE = "\r\x1b[K"


def print_columns(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    for line in columns(rows):
        print((indent + line).rstrip())


def show_progress(fraction: float, label: str) -> None:
    """Draws the bar on standard error, and only if that is a terminal."""
    fraction = min(fraction, 1)
    bar = ("#" * round(fraction * _BAR_WIDTH)).ljust(_BAR_WIDTH, ".")
    # A line that wraps could not be erased.
    _draw(f"[{bar}] {fraction:4.0%} {label}"[: shutil.get_terminal_size().columns - 1])


def erase_progress() -> None:
    _draw("")


def _draw(line: str) -> None:
    if sys.stderr.isatty():
        print(_ERASE_LINE + line, end="", file=sys.stderr, flush=True)
