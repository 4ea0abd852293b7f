"""Processes with the CUDA stand-in, and the kernels that the cases launch on it."""

import harness
import pytest
from survey import take_survey


def pytest_addoption(parser):
    parser.addoption(
        "--every-kernel",
        action="store_true",
        help="give every specialisation, not a sample, to the old and the new PTX, to clang for "
        "AMD and to Oclgrind",
    )
    parser.addoption(
        "--every-case",
        action="store_true",
        help="give Oclgrind every small case and the stand-in every case of the PyTorch mode, and "
        "let Intel's compiler vectorise",
    )


@pytest.fixture(scope="session")
def every_kernel(request):
    """Each compiler takes minutes for all the specialisations."""
    return request.config.getoption("--every-kernel")


@pytest.fixture(scope="session")
def built():
    harness.build()


@pytest.fixture(scope="session")
def isolated(built, tmp_path_factory):
    """Runs a function where cuda:0 and cuda:1 are the stand-in, away from the user's cache."""
    cache = tmp_path_factory.mktemp("cache")
    return harness.Processes(SAMEBITS_CACHE_DIR=cache, **harness.standin_variables())


@pytest.fixture(scope="session")
def survey(isolated, tmp_path_factory):
    return take_survey(isolated, tmp_path_factory.mktemp("record"))
