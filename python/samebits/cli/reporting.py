"""Delivers the report of `judge` or `diff`: as text or JSON, and as a page."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from samebits import Difference, MappingDifference, Report
from samebits._atomic import refuse_other_kind
from samebits._html import write_page
from samebits._traces.report import TraceDifference
from samebits.cli.inputs import refuse_to_replace
from samebits.cli.printing import print_error, print_json


def add_page_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--html", type=Path, metavar="FILE", help="also write the report as one HTML page"
    )


def deliver(
    options: argparse.Namespace,
    report: Report | Difference | MappingDifference | TraceDifference,
    sources: list[str],
    notes: list[str],
) -> bool:
    """Return whether the report passes. `notes` say how the files were read."""
    if notes:
        text = "\n".join([report.text.rstrip(), *notes])
        report = replace(report, notes=[*report.notes, *notes], text=text)
    if options.json:
        print_json(report.to_dict())
    else:
        print(report.text.rstrip())
    if options.html:
        try:
            refuse_to_replace(options.html, sources)
            refuse_other_kind(options.html)
            write_page(options.html, report, sources)
        except ValueError as error:
            if report.ok:
                raise
            # The status of a finding matters more than that of a missing page.
            sys.stdout.flush()
            print_error(error)
    return report.ok
