"""The machinery of `make gpu-check`, which must not first be tried on a GPU."""

import importlib
import sys

import harness
import pytest

GPU_TESTS = harness.ROOT / "tests" / "gpu"


@pytest.fixture
def steps_for(monkeypatch):
    monkeypatch.syspath_prepend(GPU_TESTS)
    return importlib.import_module("steps").Steps


@pytest.mark.parametrize(
    ("script", "options", "status"),
    [
        ("true", {"optional": True}, "passed"),
        ("false", {"optional": True}, "FAILED"),
        ("echo other bits", {"printing": "these bits"}, "FAILED"),
        ("echo no access; false", {"excuse": "no access"}, "not run"),
    ],
)
def test_a_step_that_ends(steps_for, script, options, status):
    steps = steps_for(600)
    steps.run("step", ["sh", "-c", script], **options)
    assert (steps.results["step"].status, steps.ok) == (status, status != "FAILED")


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({}, "FAILED"),
        ({"optional": True}, "passed, with 1 not run"),
        # This pattern is found in any output, however early the step was stopped.
        ({"optional": True, "alarm": "^"}, "FAILED"),
    ],
)
def test_a_step_that_is_out_of_time(steps_for, options, verdict):
    steps = steps_for(0)
    steps.run("step", ["sleep", "600"], **options)
    assert steps.verdict() == verdict


def run_the_twins_on_mock_arrays():
    files = [str(GPU_TESTS / name) for name in ("test_arrays.py", "test_side_streams.py")]
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--framework", "mock"]
    return harness.output_of([*command, *files]).splitlines()[-1]


def test_the_tests_for_real_libraries_pass_on_mock_arrays(isolated, survey):
    assert " passed" in isolated(run_the_twins_on_mock_arrays)
