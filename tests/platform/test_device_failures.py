"""Each way that a device can fail gives a clear error, and the process carries on."""

import multiprocessing

import harness
import numpy as np
import pytest
from calls import BROKEN_ARGMAX, DEVICES, RIGHT, X, argmax_on, argmax_on_each, mode_on, outcome

import samebits as sb
from samebits import _core

each_device = pytest.mark.parametrize("device", DEVICES)


def ask_too_much(device):
    rows = np.broadcast_to(X, (2**40, X.size))
    return outcome(lambda: sb.argmax(rows, axis=1, device=device), None), argmax_on(device)


@each_device
def test_out_of_memory(isolated, device):
    error, afterwards = isolated(ask_too_much, device)
    assert error.startswith("MemoryError: argmax: ")
    assert f"device ran out of memory while allocating {8 * 2**40} bytes" in error
    assert afterwards == RIGHT


def fill_and_drop(size):
    def place(size):
        return outcome(lambda: sb.to_device(np.zeros(size, np.uint8), "cuda:0").shape, [size])

    held = sb.to_device(np.zeros(size, np.uint8), "cuda:0")
    while_held = place(size + 1)
    del held
    return while_held, place(size + 1)


def test_pooled_memory_is_given_up_before_running_out(isolated):
    while_held, once_dropped = isolated(fill_and_drop, 600_000, STANDIN_MEMORY=1_000_000)
    assert while_held.startswith("MemoryError: to_device: ")
    assert once_dropped == RIGHT


def argmax_then_mode(device):
    return argmax_on(device), mode_on(device)


@each_device
def test_a_failed_compile(isolated, device):
    variables = BROKEN_ARGMAX[device]
    error, afterwards = isolated(argmax_then_mode, device, SAMEBITS_CACHE_DIR="", **variables)
    assert error.startswith("DeviceError: argmax: ")
    assert "could not compile kernel find_extremes" in error
    assert "error: " in error.partition("): ")[2], "the compiler's own words are missing"
    assert afterwards == RIGHT


def without_cuda():
    return argmax_on("cuda:0"), argmax_on("cpu"), [device.name for device in sb.devices()]


@pytest.mark.parametrize(
    ("variables", "reason"),
    [
        ({"SAMEBITS_NVRTC": "no-such-library.so"}, "named by SAMEBITS_NVRTC, did not load"),
        ({"SAMEBITS_NVRTC": "libm.so.6"}, "lacks nvrtcVersion"),
        ({"SAMEBITS_NVRTC": None, "STANDIN_DRIVER_VERSION": 11080}, "for CUDA 11 but no NVRTC"),
        ({"STANDIN_NO_DEVICE": 1}, "CUDA_ERROR_NO_DEVICE"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_cuda_that_cannot_start(isolated, variables, reason):
    error, on_cpu, listed = isolated(without_cuda, **variables)
    assert error.startswith("DeviceError: argmax: device 'cuda:0' is absent: ")
    assert reason in error
    assert on_cpu == RIGHT
    assert "cuda:0" not in listed


def test_the_real_nvrtc_is_found_unaided(isolated):
    # Only true machine code gets as far as the stand-in's refusal to load it.
    error = isolated(argmax_on, "cuda:0", SAMEBITS_NVRTC=None)
    assert error.endswith("CUDA_ERROR_INVALID_IMAGE while loading a kernel")


def test_a_card_newer_than_nvrtc_gets_ptx(isolated):
    # The stand-in refuses machine code for any other architecture than its own.
    assert isolated(argmax_on, "cuda:0", STANDIN_ARCHITECTURE=990) == RIGHT


def test_a_card_older_than_nvrtc_is_told_what_to_install(isolated):
    error = isolated(argmax_on, "cuda:0", STANDIN_ARCHITECTURE=30)
    assert "no longer compiles for sm_30; install an older one" in error


def argmax_with_nvrtc_in(folder):
    _core.add_nvrtc_directory(folder)
    return argmax_on("cuda:0")


@pytest.mark.parametrize(("knows", "is_chosen"), [(95, True), (80, False)])
def test_an_older_nvrtc_is_chosen_if_it_alone_knows_the_card(isolated, tmp_path, knows, is_chosen):
    # No real NVRTC knows sm_95, and each knows sm_90.
    (tmp_path / "libnvrtc.so.12").symlink_to(harness.NVRTC_WRAPPER)
    card = {"STANDIN_ARCHITECTURE": 95, "STANDIN_NVRTC_KNOWS": knows, "SAMEBITS_NVRTC": None}
    got = isolated(argmax_with_nvrtc_in, str(tmp_path), STANDIN_DRIVER_VERSION=13000, **card)
    assert ("could not compile kernel arithmetic_probe" in got) if is_chosen else got == RIGHT


@pytest.mark.parametrize("kind", ["cuda", "opencl"])
def test_an_absent_index(isolated, kind):
    error, afterwards = isolated(argmax_on_each, f"{kind}:99", f"{kind}:0")
    assert error.startswith(
        f"DeviceError: argmax: device '{kind}:99' is absent: the last is {kind}"
    )
    assert afterwards == RIGHT


def test_no_opencl_driver(isolated, tmp_path):
    error, on_cpu = isolated(argmax_on_each, "opencl:0", "cpu", OCL_ICD_VENDORS=tmp_path)
    assert "device 'opencl:0' is absent: no OpenCL driver" in error
    assert on_cpu == RIGHT


def in_forked_child(function):
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    child = context.Process(target=lambda: results.put(function()), daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0, "the child hung" if child.is_alive() else "the child failed"
    return results.get()


def use_then_fork(device):
    # More than the pool keeps, so that dropping them would reach the driver.
    inherited = [sb.to_device(X, device) for _ in range(300)]

    def child():
        errors = [argmax_on(device), argmax_on(None, inherited[0]), argmax_on("cpu", inherited[0])]
        inherited.clear()
        return errors, argmax_on("cpu"), device in [found.name for found in sb.devices()]

    return *in_forked_child(child), argmax_on(None, inherited[0])


@each_device
def test_use_after_fork(isolated, device):
    errors, child_on_cpu, still_listed, in_parent = isolated(use_then_fork, device)
    for error in errors:
        assert error.startswith(f"DeviceError: argmax: device '{device}' cannot be used after fork")
        assert "spawn" in error
    assert [child_on_cpu, still_listed, in_parent] == [RIGHT, False, RIGHT]


def fork_then_use(device):
    argmax_on("cpu")
    return in_forked_child(lambda: argmax_on(device))


@each_device
def test_a_child_may_open_what_its_parent_did_not(isolated, device):
    assert isolated(fork_then_use, device) == RIGHT
