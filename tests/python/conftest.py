"""Fixtures that run a test on every device.

samebits is imported late, so that the oracle's tests run without a build.
"""

import importlib

import pytest

import oracle

VECTOR_PATHS = {"cpu:avx2", "cpu:avx512", "cpu:neon"}
NO_VECTOR_PATH = "no-vector-path"
NO_OPENCL = "no-opencl"
REMEDIES = {
    NO_VECTOR_PATH: "no vector path is present: install libhwy-dev and rebuild",
    NO_OPENCL: "no OpenCL device is present: install pocl-opencl-icd",
}


def _samebits():
    return importlib.import_module("samebits")


def _device_names():
    """Every distinct device, and a failing stand-in for each kind that must not go untested."""
    names = [device.name for device in _samebits().devices() if device.name != "cpu"]
    if not VECTOR_PATHS.intersection(names):
        names.append(NO_VECTOR_PATH)
    if not any(name.startswith("opencl:") for name in names):
        names.append(NO_OPENCL)
    return names


def pytest_generate_tests(metafunc):
    for fixture, left_out in (("device", None), ("fast_device", "cpu:reference")):
        if fixture in metafunc.fixturenames:
            devices = [
                pytest.param(name, marks=[pytest.mark.opencl] if "opencl" in name else [])
                for name in _device_names()
                if name != left_out
            ]
            metafunc.parametrize(fixture, devices, indirect=True, scope="session")


def _present(name):
    if name in REMEDIES:
        pytest.fail(REMEDIES[name])
    return name


@pytest.fixture(scope="session")
def device(request):
    return _present(request.param)


@pytest.fixture(scope="session")
def fast_device(request):
    """Every device but the reference, for tests that would compare it with itself."""
    return _present(request.param)


@pytest.fixture(scope="session")
def oracle_answers():
    """The oracle is the slow side, and every device asks it the same questions."""
    return {}


@pytest.fixture(scope="session")
def assert_matches_oracle(device, oracle_answers):
    """A function of (op, *inputs, **arguments) that requires the oracle's bits from the device."""
    sb = _samebits()

    def check(op, x, *others, **arguments):
        question = op, *map(oracle.digest, (x, *others)), repr(arguments)
        if question not in oracle_answers:
            oracle_answers[question] = getattr(oracle, op)(x, *others, **arguments)
        # sb.fft is a module, so the function of that name must be looked for inside it.
        home = sb.fft if "fft" in op else sb
        got = getattr(home, op)(x, *others, device=device, **arguments)
        context = f"{op} of {x.dtype}{x.shape} with strides {x.strides}, {arguments}, on {device}"
        oracle.assert_same_bits(got, oracle_answers[question], context)

    return check


@pytest.fixture
def set_threads():
    """sb.set_num_threads, undone after the test."""
    sb = _samebits()
    before = sb.get_num_threads()
    yield sb.set_num_threads
    sb.set_num_threads(before)


@pytest.fixture
def check(tmp_path, monkeypatch, capfd):
    """Runs `samebits check` in an empty folder."""
    monkeypatch.chdir(tmp_path)
    # A test may rewrite a back end within the second that Python's cache goes by.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return importlib.import_module("checking").Check(capfd)
