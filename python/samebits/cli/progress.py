"""A progress bar on standard error, drawn only on a terminal."""

import shutil
import sys

_BAR_WIDTH = 24
_ERASE_LINE = "\r\x1b[K"


def show_progress(fraction: float, label: str) -> None:
    fraction = min(fraction, 1)
    bar = ("#" * round(fraction * _BAR_WIDTH)).ljust(_BAR_WIDTH, ".")
    # A line that wraps could not be erased.
    _draw(f"[{bar}] {fraction:4.0%} {label}"[: shutil.get_terminal_size().columns - 1])


def erase_progress() -> None:
    _draw("")


def _draw(line: str) -> None:
    if sys.stderr.isatty():
        print(_ERASE_LINE + line, end="", file=sys.stderr, flush=True)
