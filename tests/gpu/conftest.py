"""One array library a run, so that a fault with one cannot spoil the others' results."""

import pytest
from frameworks import FRAMEWORKS


def pytest_addoption(parser):
    parser.addoption("--framework", choices=list(FRAMEWORKS), default="torch")
    parser.addoption("--backend", choices=["nccl", "gloo"], default="nccl")


@pytest.fixture
def framework(request):
    chosen = FRAMEWORKS[request.config.getoption("framework")]()
    with chosen.on_side_stream():
        yield chosen
