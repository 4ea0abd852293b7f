"""Delivers the report of `judge` or `diff`: as text or JSON, and as a page."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from samebits import Difference, Report
from samebits._html import write_page
from samebits.cli.inputs import refuse_to_replace
from samebits.cli.printing import print_json


def add_page_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--html", type=Path, metavar="FILE", help="also write the report as one HTML page"
    )


def deliver(
    options: argparse.Namespace, report: Report | Difference, sources: list[str], notes: list[str]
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
            write_page(options.html, report, sources)
        except ValueError as error:
            if report.ok:
                raise
            # The status of a finding matters more than that of a missing page.
            sys.stdout.flush()
            print(f"samebits: {error}", file=sys.stderr)
    return report.ok
