"""The reports as text."""

import re
import shlex
import textwrap
from typing import Any

from samebits._terminal import print_columns
from samebits.check.declarations import as_flags
from samebits.check.report import matrix

MARKS = {
    "identical": "=",
    "valid": "v",
    "rounding": "~",
    "suspect": "?",
    "wrong": "X",
    "crashed": "!",
    "unsupported": "-",
}
_WIDTH = 100
_DETAIL_LINES = 5
_LOG_LINES = 8


def short_type(dtype: str) -> str:
    return re.sub(r"loat|omplex|(?<=u)int|(?<=^i)nt", "", dtype)


def print_report(report: dict[str, Any]) -> None:
    _print_heading(report)
    types, rows, unsupported = matrix(report)
    table = [
        [op, *(MARKS[row[name]["verdict"]] if name in row else "" for name in types)]
        for op, row in rows.items()
    ]
    if table:
        print_columns([["", *map(short_type, types)], *table])
        print("  ".join(f"{mark} {verdict}" for verdict, mark in MARKS.items()))
    if unsupported:
        _say(f"Unsupported: {', '.join(unsupported)}")
    for number, finding in enumerate(report["findings"], start=1):
        _print_finding(number, finding)
    _print_ending(report)


def print_drift_report(report: dict[str, Any]) -> None:
    _print_heading(report)
    factors = report["factors"]
    words = {True: "CHANGES", False: "same", None: "-"}
    table = [
        [row["op"], row["dtype"], *(words[row["changes"][factor]] for factor in factors)]
        for row in report["results"]
        if row["verdict"] != "unsupported"
    ]
    if table:
        print_columns([["", "", *factors], *table])
    _print_ending(report)


def _print_heading(report: dict[str, Any]) -> None:
    seed = "" if report["seed"] is None else f", seed {report['seed']}"
    title = f"{report['target']} {report['target_version']}".rstrip()
    declared = f" with {as_flags(report['declarations'])}" if report["declarations"] else ""
    print(printable(f'{title}, under rules "{report["rules"]}"{declared}{seed}\n'))


def _print_finding(number: int, finding: dict[str, Any]) -> None:
    known = " (known)" if finding["known"] else ""
    others = [cause for cause in finding["causes"] if cause != finding["fault"]]
    also = f"; also fits {', '.join(others)}" if others else ""
    print(f"\n{number}. {finding['verdict']}{known}: {finding['fault']}{also}")
    for line in [*finding["where"], finding["advice"], f"Example: {finding['example']}"]:
        _say(line, "   ")
    quoted = (
        finding["detail"].splitlines()[:_DETAIL_LINES] + finding["log"].splitlines()[-_LOG_LINES:]
    )
    for line in quoted:
        print(printable(f"   | {line}"))
    if finding["bundle"]:
        script = shlex.quote(f"{finding['bundle']}/reproduce.py")
        print(printable(f"   Reproduce: python {script}"))


def _print_ending(report: dict[str, Any]) -> None:
    print()
    for line in [*report["notes"], report["summary"]]:
        _say(line)


def _say(text: str, indent: str = "") -> None:
    lines = textwrap.fill(
        text, _WIDTH, initial_indent=indent, subsequent_indent=f"{indent}  ", break_on_hyphens=False
    )
    print(printable(lines))


def printable(text: str) -> str:
    """A target's messages may hold control codes."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
