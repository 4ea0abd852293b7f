"""The two parts of the self-test: the golden digests, and the burn-in."""

import itertools
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from samebits import Device, DeviceError, Tensor, _core, get_num_threads, to_device
from samebits._cases import golden_cases, large_cases
from samebits._terminal import show_progress
from samebits.cli.mismatch import REFERENCE, Mismatch, examine

# Long enough that the devices work more than they wait for the CPU's answer.
_SECONDS_PER_CASE = 1.0


@dataclass
class Record:
    """What one device has done so far."""

    device: Device
    golden_passed: int = 0
    golden_refused: int = 0
    """For want of float64, which a sound device may lack."""
    burn_in_runs: int = 0
    mismatches: list[Mismatch] = field(default_factory=list)
    error: str | None = None
    """Why the device could not go on."""

    @property
    def ok(self) -> bool:
        return not self.mismatches and self.error is None


def compile_kernels(cases: list[_core.Case], device: str) -> None:
    """Compiles on every core. Cases can then run one at a time, so that a crash names its case."""

    def compile_for(case: _core.Case) -> None:
        # The case's own run will meet the error again, and report it.
        with suppress(DeviceError, MemoryError):
            case.compile(device)

    # Neighbours in the list share kernels, and would wait for each other.
    scattered = random.Random(0).sample(cases, len(cases))
    pool = ThreadPoolExecutor(get_num_threads())
    try:
        for done, _ in enumerate(pool.map(compile_for, scattered)):
            show_progress(done / len(cases), f"{device}: compiling kernels")
    finally:
        pool.shutdown(cancel_futures=True)


def check_golden(record: Record) -> None:
    cases = golden_cases()
    device = record.device.name
    if not device.startswith("cpu"):
        compile_kernels(cases, device)
    for done, case in enumerate(cases):
        show_progress(done / len(cases), f"{device}: {case.name}")
        if case.golden is None:
            record.error = f"this build has no golden digest for {case.name}"
            return
        try:
            outputs = case.run(case.inputs(), device)
            if _core.digest_of(outputs) == case.golden:
                record.golden_passed += 1
            else:
                record.mismatches.append(examine(case, 0, device, case.golden, outputs))
        except _core.Float64Refusal:
            record.golden_refused += 1
        except (DeviceError, MemoryError) as error:
            record.error = f"{case.name}: {error}"
            return


def burn_in(records: list[Record], seconds: float, first_seed: int) -> Iterator[Mismatch]:
    """Repeat the large cases, each time with a new seed, and yield mismatches as they are found."""
    deadline = time.monotonic() + seconds
    for seed, case in enumerate(itertools.cycle(large_cases()), first_seed):
        working = [record for record in records if record.error is None]
        if not working:
            return
        show_progress(1 - (deadline - time.monotonic()) / seconds, f"burn-in: {case.name}")
        inputs = case.inputs(seed)
        wanted = _core.digest_of(case.run(inputs, REFERENCE))
        for record in working:
            until = min(deadline, time.monotonic() + _SECONDS_PER_CASE / len(working))
            try:
                found = _repeat(record, case, seed, inputs, wanted, until)
            except _core.Float64Refusal:
                continue
            except (DeviceError, MemoryError) as error:
                record.error = f"{case.name}: {error}"
                continue
            if found:
                yield found
        if time.monotonic() >= deadline:
            return


def _repeat(
    record: Record, case: _core.Case, seed: int, inputs: list[Tensor], wanted: str, until: float
) -> Mismatch | None:
    device = record.device.name
    resident = [to_device(x, device) for x in inputs]
    right_runs = 0
    while right_runs == 0 or time.monotonic() < until:
        outputs = case.run(resident, device)
        record.burn_in_runs += 1
        if _core.digest_of(outputs) != wanted:
            return _assign_blame(case, seed, device, wanted, outputs, right_runs)
        right_runs += 1
    return None


def _assign_blame(
    case: _core.Case, seed: int, device: str, wanted: str, got: list[Tensor], right_runs: int
) -> Mismatch:
    """The CPU's answer came from hardware too, so it must repeat before it counts."""
    if _core.digest_of(case.run(case.inputs(seed), REFERENCE)) != wanted:
        return Mismatch(REFERENCE, case.name, seed, "intermittent", runs=2, wrong_runs=1)
    return examine(case, seed, device, wanted, got, right_runs)
