"""`samebits check`. It imports `samebits.check` late, so that other subcommands start sooner."""

import argparse
import importlib.util
import os
import re
import sys
from pathlib import Path
from typing import Any

from samebits._atomic import refuse_other_kind
from samebits._judge import DECLARATIONS, RULES
from samebits._operations import OPERATIONS
from samebits._terminal import erase_progress
from samebits.cli.declarations import add_declarations, read_declarations
from samebits.cli.printing import print_json

SUMMARY = "test somebody's back end with hostile inputs, and say what is wrong with it"

_TARGETS = "numpy, torch:DEVICE, jax, cupy, onnxruntime, samebits[:DEVICE] or FILE.py"
_LONGEST_TIMEOUT = 36000
_NOT_WITH = {
    "drift": ("replay", "large", "known", "write_known", *DECLARATIONS),
    "replay": ("ops", "large"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", nargs="?", metavar="TARGET", help=_TARGETS)
    add(
        "--import",
        dest="imports",
        action="append",
        default=[],
        metavar="MODULE",
        help="import this too, such as a vendor's plug-in for PyTorch; may be repeated",
    )
    add("--ops", action="append", metavar="A,B", help="only these operations")
    add(
        "--rules",
        choices=RULES,
        help="whose promises to hold it to (default: the target's own; for a file, any)",
    )
    add("--seed", type=int, default=0, help="of the inputs (default: 0)")
    add("--large", action="store_true", help="add inputs of more than 2^31 elements")
    add(
        "--timeout",
        type=float,
        default=20,
        metavar="SECONDS",
        help="a call that takes longer is a hang (default: 20)",
    )
    add("--drift", action="store_true", help="show what changes the bits, instead of judging them")
    add("--replay", type=Path, metavar="BUNDLE", help="rerun one saved failure")
    add(
        "--bundles",
        type=Path,
        default=Path("samebits-findings"),
        metavar="FOLDER",
        help="where to save failures (default: samebits-findings)",
    )
    add("--known", type=Path, metavar="FILE", help="failures listed there do not fail the run")
    add("--write-known", type=Path, metavar="FILE", help="add this run's failures to such a file")
    add("--html", type=Path, metavar="FILE", help="also write the report as one HTML page")
    add("--junit", type=Path, metavar="FILE", help="also write the report as JUnit XML")
    add_declarations(parser)


def execute(options: argparse.Namespace) -> bool:
    from samebits.check import terminal

    _check_usage(options)
    try:
        report = _run(options)
    finally:
        erase_progress()
    if options.json:
        print_json(report)
    else:
        (terminal.print_drift_report if options.drift else terminal.print_report)(report)
    sys.stdout.flush()
    _write_files(options, report)
    return bool(report["ok"])


def _run(options: argparse.Namespace) -> dict[str, Any]:
    from samebits.check import drift, known, session, targets

    entries = known.read_known(options.known) if options.known else []
    if options.write_known and options.write_known.exists():
        known.read_known(options.write_known)  # To refuse another kind of file before the run.
    declarations = read_declarations(options)
    if options.replay:
        return session.replay(
            options.replay,
            options.target,
            options.imports,
            rules=options.rules,
            declarations=declarations,
            timeout=options.timeout,
            known=entries,
        )
    ops = _operations(options.ops)
    target = targets.find_target(options.target, options.imports, options.rules, declarations)
    if options.drift:
        return drift.drift_report(target, ops, options.seed, options.timeout)
    return session.check(
        target,
        ops,
        seed=options.seed,
        large=options.large,
        timeout=options.timeout,
        known=entries,
        bundles=options.bundles,
    )


def _write_files(options: argparse.Namespace, report: dict[str, Any]) -> None:
    from samebits.check import junit, known, page

    if options.write_known:
        known.add_known(options.write_known, report["findings"])
    if options.junit:
        junit.write_junit(options.junit, report)
    if options.html:
        page.write_page(options.html, report)


def _operations(lists: list[str] | None) -> list[str]:
    if lists is None:
        return list(OPERATIONS)
    names = [name.removeprefix("fft.") for name in re.findall(r"[^\s,]+", " ".join(lists))]
    for name in names or [""]:
        if name not in OPERATIONS:
            raise ValueError(f"there is no operation {name!r}; choose from {', '.join(OPERATIONS)}")
    return list(dict.fromkeys(names))


def _check_usage(options: argparse.Namespace) -> None:
    if options.target is None and not options.replay:
        raise ValueError(f"check needs a target: {_TARGETS}")
    for mode, others in _NOT_WITH.items():
        for other in others:
            if getattr(options, mode) and getattr(options, other):
                raise ValueError(f"--{other.replace('_', '-')} does not go with --{mode}")
    if options.seed < 0:
        raise ValueError(f"--seed must be from 0 up, got {options.seed}")
    if not 0 < options.timeout <= _LONGEST_TIMEOUT:
        raise ValueError(f"--timeout must be over 0 and at most {_LONGEST_TIMEOUT} seconds")
    _check_destinations(options)


def _check_destinations(options: argparse.Namespace) -> None:
    """This comes before the run, so that a slip of the hand does not waste it."""
    if options.html and not importlib.util.find_spec("jinja2"):
        raise ValueError("--html needs Jinja2; install jinja2, or the extra samebits[html]")
    taken = [Path(name).resolve() for name in (options.target, options.known) if name]
    for file in filter(None, (options.write_known, options.junit, options.html)):
        if file.is_dir() or not file.parent.is_dir():
            raise ValueError(f"{file}: expected the name of a file, in a folder that exists")
        if file is not options.write_known and file.resolve() in taken:
            raise ValueError(f"{file}: is also named for another purpose; choose another file")
        if file is not options.write_known:
            refuse_other_kind(file)
        taken.append(file.resolve())
    nearest = next(path for path in (options.bundles, *options.bundles.parents) if path.exists())
    if not (options.drift or options.replay or (nearest.is_dir() and os.access(nearest, os.W_OK))):
        raise ValueError(f"{options.bundles}: cannot hold bundles; choose a folder with --bundles")
