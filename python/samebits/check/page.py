"""The reports as HTML."""

from pathlib import Path
from typing import Any

from samebits._html import write_template
from samebits.check.attempt import FAILING
from samebits.check.declarations import as_flags
from samebits.check.report import matrix
from samebits.check.terminal import MARKS, short_type


def write_page(file: Path, report: dict[str, Any]) -> None:
    types, rows, unsupported = matrix(report)
    write_template(
        file,
        "check.html",
        report=report,
        types={name: short_type(name) for name in types},
        rows=rows,
        unsupported=unsupported,
        declared=as_flags(report["declarations"]),
        marks=MARKS,
        failing=FAILING,
    )
