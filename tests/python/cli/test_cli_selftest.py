"""`samebits selftest`, on sound devices and with planted faults."""

import itertools
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import samebits as sb
from samebits import _core
from samebits._cases import golden_cases, large_cases
from samebits.cli import device_tests, main

FAULTY = "cpu:portable"
CASE = next(case for case in golden_cases() if case.name.startswith("mode float32[300,5]"))
BURN_IN = ["--minutes", "0.005", "--seed", "100"]


class Planted:
    """CASE, but a device flips bit 22 of value 7 in the runs that `strikes` picks by number."""

    def __init__(self, strikes, device=FAULTY):
        self.strikes, self.device = strikes, device
        self.runs = itertools.count()
        self.seeds = []

    def __getattr__(self, name):
        return getattr(CASE, name)

    def inputs(self, seed=0):
        self.seeds.append(seed)
        return CASE.inputs(seed)

    def run(self, inputs, device):
        outputs = CASE.run(inputs, device)
        if device == self.device and self.strikes(next(self.runs)):
            outputs[0].numpy().view(np.uint32)[7] ^= 1 << 22
        return outputs


@pytest.fixture
def selftest(monkeypatch, capsys):
    """Runs the command on the given cases; gives the status and the output."""
    monkeypatch.setattr(device_tests, "_SECONDS_PER_CASE", 0.01)

    def run(*words, golden=CASE, large=CASE):
        monkeypatch.setattr(device_tests, "golden_cases", lambda: [golden])
        monkeypatch.setattr(device_tests, "large_cases", lambda: [large])
        status = main(["selftest", *words])
        out, err = capsys.readouterr()
        assert err == ""
        return status, json.loads(out) if "--json" in words else out

    return run


def mismatches_of(report):
    return [found for device in report["devices"] for found in device["mismatches"]]


def test_a_sound_device_passes_the_real_cases(capsys):
    assert main(["selftest", "--device", "cpu", "--minutes", "0.001", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["kernel_hash"] == _core.kernel_hash()
    (device,) = report["devices"]
    assert device["golden_passed"] == len(_core.cases()) - len(large_cases())
    assert device["burn_in_runs"] > 0


def test_the_default_is_every_device(selftest):
    status, report = selftest("--json", *BURN_IN)
    assert status == 0
    assert [d["name"] for d in report["devices"]] == [d.name for d in sb.devices()][1:]
    assert all(d["golden_passed"] == 1 and d["burn_in_runs"] for d in report["devices"])


def test_a_steady_fault_is_called_steady_and_shown(selftest):
    status, report = selftest("--json", golden=Planted(lambda run: True))
    assert status == 1
    assert [d["name"] for d in report["devices"] if not d["ok"]] == [FAULTY]
    (found,) = mismatches_of(report)
    assert (found["kind"], found["differing"]) == ("steady", 1)
    assert found["wrong_runs"] == found["runs"] > 1
    right = int(CASE.run(CASE.inputs(), "cpu")[0].numpy().view(np.uint32)[7])
    expected, got = f"{right:#010x}", f"{right ^ 1 << 22:#010x}"
    assert found["flips"] == [
        {"output": 0, "position": [7], "expected": expected, "got": got, "bits": [22]}
    ]
    _, text = selftest("--device", FAULTY, golden=Planted(lambda run: True))
    assert f"expected {expected}, got {got}, flipped bits 22" in text
    assert _core.kernel_hash() in text
    assert text.endswith(f"FAILED on {FAULTY}\n")


@pytest.mark.parametrize("strikes", [lambda run: run == 0, lambda run: run != 5])
def test_a_fault_that_comes_and_goes_is_called_intermittent(selftest, strikes):
    status, report = selftest("--device", FAULTY, "--json", golden=Planted(strikes))
    assert status == 1
    assert [found["kind"] for found in mismatches_of(report)] == ["intermittent"]


def test_the_burn_in_takes_new_seeds(selftest):
    case = Planted(lambda run: True)
    status, report = selftest("--device", FAULTY, "--json", *BURN_IN, large=case)
    assert status == 1
    found = mismatches_of(report)
    assert {each["kind"] for each in found} == {"steady"}
    assert [each["seed"] for each in found] == list(range(100, 100 + len(found)))
    assert set(case.seeds) == {each["seed"] for each in found}


@pytest.fixture
def steady_clock(monkeypatch):
    """Makes the number of runs independent of the machine's load."""
    ticks = itertools.count(step=0.001)
    monkeypatch.setattr(device_tests, "time", type("Clock", (), {"monotonic": ticks.__next__}))


@pytest.mark.usefixtures("steady_clock")
def test_the_burn_in_catches_one_bad_run_among_many(selftest):
    status, text = selftest("--device", FAULTY, *BURN_IN, large=Planted(lambda run: run == 100))
    assert status == 1
    assert text.count("intermittent mismatch") == 1
    assert "wrong in 1 of" in text
    assert "flipped bits 22" in text


@pytest.mark.usefixtures("steady_clock")
def test_a_fault_that_sets_in_after_right_runs_is_not_steady(selftest):
    _, report = selftest("--device", FAULTY, "--json", *BURN_IN, large=Planted(lambda run: run > 2))
    assert mismatches_of(report)[0]["kind"] == "intermittent"


def test_a_slip_of_the_cpu_is_not_blamed_on_the_device(selftest):
    case = Planted(lambda run: run == 0, device="cpu:reference")
    status, text = selftest("--device", FAULTY, *BURN_IN, large=case)
    assert status == 1
    assert text.endswith("FAILED on cpu:reference\n")


def test_burn_in_inputs_stay_on_the_device(selftest):
    homes = set()

    class Watched(Planted):
        def run(self, inputs, device):
            homes.add((device, inputs[0].device))
            return CASE.run(inputs, device)

    assert selftest("--device", "opencl:0", *BURN_IN, large=Watched(None))[0] == 0
    assert homes == {("cpu:reference", "cpu"), ("opencl:0", "opencl:0")}


def test_a_case_without_a_digest_fails(selftest):
    case = Planted(lambda run: False)
    case.golden = None
    status, text = selftest("--device", FAULTY, golden=case)
    assert status == 1
    assert "no golden digest" in text


def test_a_device_that_flushes_fails_and_the_next_is_still_tested():
    devices = [d.name for d in sb.devices() if "Portable Computing Language" in d.description]
    words = ["selftest", "--device", devices[0], "--device", "cpu", "--json"]
    ended = subprocess.run(
        [sys.executable, "-m", "samebits", *words],
        env={**os.environ, "POCL_EXTRA_BUILD_FLAGS": "-cl-denorms-are-zero"},
        capture_output=True,
    )
    assert ended.returncode == 1
    flushing, cpu = json.loads(ended.stdout)["devices"]
    assert "subnormals" in flushing["error"]
    assert cpu["ok"]


def test_a_terminal_gets_a_progress_bar_that_is_erased(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["selftest", "--device", "cpu", "--json"]) == 0
    err = capsys.readouterr().err
    assert "[############............]  50% cpu: " in err
    assert err.endswith("\r\x1b[K")
