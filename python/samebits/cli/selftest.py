"""`samebits selftest`."""

import argparse
import math
import secrets
from dataclasses import asdict
from typing import Any

from samebits import __version__, _core
from samebits._cases import golden_cases
from samebits._machine import find_device
from samebits._terminal import erase_progress
from samebits.cli.device_tests import Record, burn_in, check_golden
from samebits.cli.devices import device_record, distinct_devices
from samebits.cli.printing import print_json

SUMMARY = "test the hardware with our own kernels, which have one right answer"

_MISMATCHES_SHOWN = 5
_SEED_LIMIT = 2**32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", action="append", help="may be repeated (default: every device here)"
    )
    parser.add_argument(
        "--minutes",
        type=float,
        default=0.0,
        help="after the golden digests, repeat large cases against the CPU for this long",
    )
    parser.add_argument(
        "--seed", type=int, help="the burn-in's first seed, to repeat a run (default: a new one)"
    )


def execute(options: argparse.Namespace) -> bool:
    if not 0 <= options.minutes < math.inf:
        raise ValueError(f"--minutes must be a finite number from 0 up, got {options.minutes}")
    seed = secrets.randbelow(_SEED_LIMIT) if options.seed is None else options.seed
    if not 0 <= seed < _SEED_LIMIT:
        raise ValueError(f"--seed must be from 0 to {_SEED_LIMIT - 1}, got {seed}")
    devices = map(find_device, options.device) if options.device else distinct_devices()
    records = {device.name: Record(device) for device in devices}

    def say(text: object) -> None:
        if not options.json:
            erase_progress()
            print(text, flush=True)

    say(f"samebits {__version__}, kernel hash {_core.kernel_hash()}")
    try:
        for record in records.values():
            check_golden(record)
            say(_golden_text(record))
        if options.minutes:
            working = [record for record in records.values() if record.error is None]
            say(f"Burn-in for {options.minutes:g} min from seed {seed}")
            for mismatch in burn_in(working, 60 * options.minutes, seed):
                # It may be the reference's, even if that was not under test.
                at_fault = records.setdefault(mismatch.device, Record(find_device(mismatch.device)))
                at_fault.mismatches.append(mismatch)
                say(mismatch)
            for record in working:
                say(_burn_in_text(record))
    finally:
        erase_progress()

    failed = [name for name, record in records.items() if not record.ok]
    say(f"FAILED on {', '.join(failed)}" if failed else "Passed")
    if options.json:
        print_json(_json_report(list(records.values()), options.minutes, seed))
    return not failed


def _golden_text(record: Record) -> str:
    lines = [
        f"{record.device.name}: {record.golden_passed} of {len(golden_cases())} golden digests "
        f"match ({record.device.description})",
        *map(str, record.mismatches[:_MISMATCHES_SHOWN]),
    ]
    if record.golden_refused:
        lines.append(f"  {record.golden_refused} need float64, which the device lacks")
    if len(record.mismatches) > _MISMATCHES_SHOWN:
        lines.append(f"{len(record.mismatches) - _MISMATCHES_SHOWN} more; --json lists them all")
    if record.error:
        lines.append(f"  stopped: {record.error}")
    return "\n".join(lines)


def _burn_in_text(record: Record) -> str:
    text = f"{record.device.name}: {record.burn_in_runs} runs; mismatches: {len(record.mismatches)}"
    return f"{text}\n  stopped: {record.error}" if record.error else text


def _json_report(records: list[Record], minutes: float, seed: int) -> dict[str, Any]:
    return {
        "ok": all(record.ok for record in records),
        "samebits": __version__,
        "kernel_hash": _core.kernel_hash(),
        "golden_cases": len(golden_cases()),
        "minutes": minutes,
        "seed": seed if minutes else None,
        "devices": [
            {
                **device_record(record.device),
                "ok": record.ok,
                "golden_passed": record.golden_passed,
                "golden_refused": record.golden_refused,
                "burn_in_runs": record.burn_in_runs,
                "mismatches": [asdict(mismatch) for mismatch in record.mismatches],
                "error": record.error,
            }
            for record in records
        ],
    }
