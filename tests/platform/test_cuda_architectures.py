"""The case list on the PTX for the oldest card that NVRTC knows, and for a new one.

NVRTC has a second code generator, built on a much later LLVM, for sm_100 and after.
"""

import importlib
import sys

import harness
import pytest
from images import Image, supported_architectures
from ptx_audit import forbidden
from survey import first_wrong_case, sample, take_survey

from samebits._cases import golden_cases


@pytest.fixture(scope="module", params=["oldest", "sm_120"])
def card(built, request):
    architecture = min(supported_architectures()) if request.param == "oldest" else 120
    return {"STANDIN_ARCHITECTURE": architecture, "STANDIN_NO_ASSEMBLER": 1}


@pytest.fixture(scope="module")
def names(survey, every_kernel):
    return None if every_kernel else sample(survey.launches)


@pytest.fixture(scope="module")
def on_card(isolated, card, names, tmp_path_factory):
    return take_survey(isolated, tmp_path_factory.mktemp("record"), names, **card)


def test_golden_digests(on_card, names):
    assert len(on_card.launches) == len(names or golden_cases()) > 0
    assert on_card.wrong == []


def test_every_instruction_has_one_right_answer(on_card, card):
    for label, image in on_card.images.items():
        assert f".target sm_{card['STANDIN_ARCHITECTURE']}\n" in image.ptx, label
        assert forbidden(image.ptx) == [], label


def wrong_in_the_mode(first, step):
    sys.path += [str(harness.ROOT), str(harness.ROOT / "tests" / "python" / "support")]
    files = importlib.import_module("scripts.update_golden")
    golden = files.read_digests(files.TORCH)
    families = importlib.import_module("torch_cases").FAMILIES.values()
    cases = [case for family in families for case in family][first::step]
    return [case.name for case in cases if case.digest("cuda:0") != golden[case.name]]


def test_the_digests_of_the_pytorch_mode(isolated, card, request, tmp_path):
    # Nearly every case has kernels of its own to compile, so CI takes a few for each card.
    if request.config.getoption("--every-case"):
        shares = [(first, 8) for first in range(8)]
    else:
        shares = [(card["STANDIN_ARCHITECTURE"], 307)]
    for share in shares:
        assert isolated(wrong_in_the_mode, *share, STANDIN_RECORD=tmp_path, **card) == []
    kernels = [Image.parse(file.read_bytes()).ptx for file in tmp_path.glob("*.image")]
    assert len(kernels) > 1, "nothing but the probe ran on the stand-in"
    assert [name for ptx in kernels for name in forbidden(ptx)] == []


def test_a_fault_that_the_probe_admits_misses_a_digest(isolated, card):
    planted = {"STANDIN_EDIT": "__clzll(=>__popcll(", "SAMEBITS_CACHE_DIR": ""}
    assert isolated(first_wrong_case, "cuda:0", "astype", **planted, **card) is not None
