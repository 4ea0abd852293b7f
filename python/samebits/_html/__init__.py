"""Reports as single HTML files, which run no script and load nothing."""

from pathlib import Path

from samebits._diff import Difference
from samebits._html.failure_map import lay_out_map
from samebits._html.histogram import lay_out_histogram
from samebits._html.rendering import write_template
from samebits._judge import Report

__all__ = ["write_page", "write_template"]


def write_page(file: Path, report: Report | Difference, sources: list[str]) -> None:
    """`sources` names the files that were judged or compared."""
    judged = isinstance(report, Report)
    write_template(
        file,
        "judge.html" if judged else "diff.html",
        report=report,
        sources=sources,
        grid=report._map,
        failure_map=lay_out_map(report._map, report.shape),
        histogram=lay_out_histogram(**report._histogram, bound=1 if judged else None),
    )
