"""The case list on Intel's OpenCL runtime for CPUs, whose compiler is independent of PoCL's."""

import harness
import pytest
from survey import first_wrong_case, is_golden

import samebits as sb
from samebits._cases import golden_cases

VENDORS = harness.ROOT / ".env-intel" / "etc" / "OpenCL" / "vendors"


@pytest.fixture(scope="module")
def intel(request):
    assert VENDORS.is_dir(), (
        "Intel's runtime is missing (`scripts/setup.sh devices`, with micromamba)"
    )
    # The vectoriser doubles the time that compiling takes.
    vectorises = request.config.getoption("--every-case")
    return harness.Processes(
        OCL_ICD_VENDORS=VENDORS, SAMEBITS_CACHE_DIR="", CL_CONFIG_USE_VECTORIZER=vectorises
    )


def wrong_cases():
    assert "Intel(R) OpenCL" in next(d.description for d in sb.devices() if d.name == "opencl:0")
    return [case.name for case in golden_cases() if not is_golden(case, "opencl:0")]


def test_golden_digests(intel):
    assert intel(wrong_cases) == []


def test_a_fault_that_the_probe_admits_misses_a_digest(intel):
    planted = {"OPENCL_PROGRAM_COMPILE_OPTIONS": "-Dclz=popcount"}
    assert intel(first_wrong_case, "opencl:0", "astype", **planted) is not None
