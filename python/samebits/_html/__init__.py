"""Reports as single HTML files, which run no script and load nothing."""

from pathlib import Path

from samebits._diff import Difference
from samebits._html.divergence import TICKS, lay_out_modules, lay_out_run
from samebits._html.failure_map import lay_out_map
from samebits._html.histogram import lay_out_histogram
from samebits._html.rendering import write_template
from samebits._mapping_diff import MappingDifference, table_of, tolerances_of
from samebits._report import Report
from samebits._traces.report import TraceDifference, jumps_table, settings_table

__all__ = ["write_page", "write_template"]


def write_page(
    file: Path,
    report: Report | Difference | MappingDifference | TraceDifference,
    sources: list[str],
) -> None:
    """`sources` names the files that were judged or compared."""
    if isinstance(report, TraceDifference):
        divergence = report._divergence
        write_template(
            file,
            "trace_diff.html",
            report=report,
            sources=sources,
            settings=settings_table(report.settings),
            jumps=jumps_table(report.jumps),
            run=lay_out_run(divergence),
            last_call=divergence.stretch * len(divergence.stretches),
            ticks=TICKS,
            modules=lay_out_modules(divergence),
        )
        return
    if isinstance(report, MappingDifference):
        table = table_of(report.arrays)
        write_template(
            file,
            "mapping_diff.html",
            report=report,
            sources=sources,
            table=table,
            tolerances=tolerances_of(report.arrays),
        )
        return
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
