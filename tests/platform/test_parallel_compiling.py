"""Kernels compile side by side, and the self-test has them all before it runs the first case."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from calls import RIGHT, argmax_on, mode_on
from survey import is_golden

from samebits._cases import golden_cases
from samebits.cli.device_tests import compile_kernels


def call_from_threads():
    calls = [argmax_on, argmax_on, mode_on, mode_on]
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: call("cuda:0"), calls))


def test_two_kernels_compile_at_the_same_time_and_each_once(isolated):
    meeting = {"STANDIN_MEET": "find_extremes short_modes", "SAMEBITS_CACHE_DIR": ""}
    assert isolated(call_from_threads, **meeting) == [RIGHT] * 4


def compile_then_run():
    """The kernels launched while compiling, those loaded while running, and the wrong cases."""
    record = Path(os.environ["STANDIN_RECORD"])
    # Transforms keep tables that the device computed, which a pass without launches could spoil.
    cases = [case for case in golden_cases() if case.small and "fft" in case.operation]
    compile_kernels(cases, "cuda:0")
    launched = [label.partition("-")[0] for label in (record / "launches").read_text().split()]
    loaded = set(record.iterdir())
    wrong = [case.name for case in cases if not is_golden(case, "cuda:0")]
    return launched, [file.name for file in set(record.iterdir()) - loaded], wrong


def test_compiling_ahead_launches_nothing_and_leaves_nothing_to_compile(isolated, tmp_path):
    assert isolated(compile_then_run, STANDIN_RECORD=tmp_path) == [["arithmetic_probe"], [], []]
