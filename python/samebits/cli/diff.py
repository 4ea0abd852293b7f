"""`samebits diff`."""

import argparse
import math
import os
from pathlib import Path
from typing import Any

from samebits import Difference, MappingDifference
from samebits._diff import diff_arrays
from samebits._files import Source, element_type
from samebits._mapping_diff import diff_by_key
from samebits._traces.files import diff_traces
from samebits._traces.format import is_trace
from samebits._wording import listed, printable, quoted
from samebits.cli.inputs import (
    add_decimals_argument,
    add_file_arguments,
    described_shapes,
    described_type,
    notes_of,
)
from samebits.cli.pairs import read_pair
from samebits.cli.reporting import add_page_argument, deliver

SUMMARY = "compare two outputs, checkpoints, folders or traces"

_MOST_NOTES = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help="FILE, FILE:KEY or FOLDER")
    parser.add_argument(
        "b", metavar="B", nargs="?", help="another; without it, A holds both arrays"
    )
    for flag, kind in ("--rtol", "relative to B"), ("--atol", "absolute"):
        parser.add_argument(
            flag,
            type=float,
            metavar="X",
            help=f"the tolerance, {kind}, for the share beyond it; the exit status ignores it "
            "(default: that of torch.testing.assert_close)",
        )
    add_file_arguments(parser)
    add_decimals_argument(parser)
    add_page_argument(parser)


def execute(options: argparse.Namespace) -> bool:
    names = [name for name in (options.a, options.b) if name is not None]
    if any(is_trace(Path(name)) for name in names):
        if len(names) == 1:
            raise ValueError(f"{names[0]}: is a trace; name a second one to compare it with")
        return deliver(options, diff_traces(*map(Path, names)), names, [])
    sources = [Source.open(name) for name in names]
    notes: list[str] = []
    if len(sources) == 1:
        sources = _both_in(sources[0], notes)
    report: Difference | MappingDifference
    are_single = all(x.is_single for x in sources) and not any(map(os.path.isdir, names))
    if are_single or not all(source.is_container for source in sources):
        dtype, shapes = described_type(options, sources), described_shapes(options, sources)
        a, b = read_pair(sources, dtype, shapes, options.decimals, notes)
        report = diff_arrays(a, b, options.rtol, options.atol)
    else:
        report = _diff_containers(options, sources[0], sources[1], notes)
    notes = list(dict.fromkeys([*notes_of(sources), *notes]))
    if len(notes) > _MOST_NOTES and not options.json:
        notes[_MOST_NOTES:] = [f"--json gives {len(notes) - _MOST_NOTES:,} more such notes."]
    return deliver(options, report, names, notes)


def _both_in(source: Source, notes: list[str]) -> list[Source]:
    """Single numbers beside the two arrays, such as a test's tolerance, are left out."""
    keys, others = source.keys or source.every_key, []
    if len(keys) > 2:
        others = [x for x in keys if (text := source.member(x).text) and math.prod(text.shape) == 1]
    pair = [key for key in keys if key not in set(others)]
    if len(pair) != 2:
        holds = f"{len(keys):,} arrays ({listed(keys)})" if len(keys) > 1 else "one array"
        raise ValueError(f"{source.name}: holds {holds}, not two; name both A and B")
    notes.append(f"The first is {quoted(pair[0])}, and the second {quoted(pair[1])}.")
    if others:
        notes.append(f"Skipped in {printable(source.name)}: {listed(map(quoted, others))}.")
    return [source.member(key) for key in pair]


def _diff_containers(
    options: argparse.Namespace, a: Source, b: Source, notes: list[str]
) -> MappingDifference:
    keys = [dict.fromkeys(source.every_key) for source in (a, b)]
    dtype = None if options.file_dtype is None else element_type(options.file_dtype)

    def fetch(key: str) -> tuple[Any, Any]:
        pair = [x.member(key) for x, held in zip((a, b), keys, strict=True) if key in held]
        shapes = {source: None if source.shaped else options.shape for source in pair}
        arrays = read_pair(pair, dtype, shapes, options.decimals, notes, any_shapes=True)
        return arrays[0] if key in keys[0] else None, arrays[-1] if key in keys[1] else None

    return diff_by_key(keys[0], keys[1], fetch, [], options.rtol, options.atol)
