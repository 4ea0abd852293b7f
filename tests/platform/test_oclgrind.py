"""The kernels under Oclgrind, which sees the races and overruns that PoCL hides."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
import pytest
from survey import covering, is_golden, sample

import samebits as sb
from samebits._cases import golden_cases

# Oclgrind cannot run the intrinsics and 128-bit integers that the optimiser makes. Without that,
# inlining would copy every maths function into each call of one.
BUILD_OPTIONS = "-cl-opt-disable -Dalways_inline="


def small_cases():
    return [case for case in golden_cases() if case.small]


def wrong_cases(names):
    assert "Oclgrind" in next(d.description for d in sb.devices() if d.name == "opencl:0")
    chosen = [case for case in golden_cases() if case.name in names]
    return [case.name for case in chosen if not is_golden(case, "opencl:0")]


@pytest.fixture
def oclgrind(isolated, tmp_path):
    """A function from case names to those that were wrong, and Oclgrind's log."""
    command = shutil.which("oclgrind")
    assert command, "Oclgrind is missing (Debian: oclgrind)"
    # The command preloads its library, which a program that opens OpenCL by name does not see.
    library = next(Path(command).parents[1].glob("lib*/oclgrind/liboclgrind-rt-icd.so"))
    (tmp_path / "oclgrind.icd").write_text(f"{library}\n")

    def run(names, planted=""):
        log = tmp_path / f"{hash((*names, planted))}.log"
        wrong = isolated(
            wrong_cases,
            names,
            OCL_ICD_VENDORS=tmp_path,
            OCLGRIND_BUILD_OPTIONS=f"{BUILD_OPTIONS} {planted}",
            OCLGRIND_CHECK_API=1,
            # The stand-in's number, so that a case launches the same kernels on both.
            OCLGRIND_COMPUTE_UNITS=132,
            OCLGRIND_DATA_RACES=1,
            OCLGRIND_LOG=log,
            OCLGRIND_MAX_ERRORS=10,
            OCLGRIND_NUM_THREADS=1,
            SAMEBITS_CACHE_DIR="",
        )
        # It exits 0 whatever it finds.
        return wrong, log.read_text()

    return run


def test_the_small_cases_reach_every_specialisation(survey):
    reached = {label for case in small_cases() for label in survey.launches[case.name]}
    missed = {
        label: name
        for name, labels in survey.launches.items()
        for label in labels
        if label not in reached
    }
    assert missed == {}, "add a small case like each of these"


def test_the_small_cases_are_clean_and_golden(oclgrind, survey, every_kernel, request):
    launches = {case.name: survey.launches[case.name] for case in small_cases()}
    if request.config.getoption("--every-case"):
        names = list(launches)
    else:
        names = list(covering(launches) if every_kernel else sample(launches))
    shares = [names[start :: harness.CORES] for start in range(harness.CORES)]
    with ThreadPoolExecutor(harness.CORES) as pool:
        for wrong, log in pool.map(oclgrind, shares):
            assert log == ""
            assert wrong == []


@pytest.mark.parametrize(
    ("planted", "complaint"),
    [("-Dbarrier=(void)", "data race"), ("-Dget_group_id=99*get_group_id", "Invalid")],
)
def test_a_planted_fault_is_logged(oclgrind, survey, planted, complaint):
    long_mode = max(
        (case for case in small_cases() if case.operation == "mode"),
        key=lambda case: len(survey.launches[case.name]),
    )
    assert complaint in oclgrind([long_mode.name], planted)[1]
