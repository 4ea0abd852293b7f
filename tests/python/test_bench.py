"""The benchmark's bookkeeping. No test here depends on how fast anything is."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import threading
import xml.etree.ElementTree as ET
from pathlib import Path
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest
import torch

import oracle
import samebits as sb
from bench import bandwidth, contests, page, report, shapes, targets, timing
from bench.__main__ import PEERS_HELD_TO_AVX2
from bench.peers import cpu_peers
from bench.results import Log, Result, Setting
from elementwise_inputs import MATHS, OPERATIONS
from samebits._cases import function_named, keywords, large_cases
from samebits._operations import within_domain

ROOT = Path(__file__).parents[2]
CASES = {case.name: case for case in large_cases()}
TINY = CASES["argmax float32[10] normal axis=None"]
ROWS = CASES["mode float32[4096,1024] normal axis=-1"]
CANCELLING = CASES["sum float32[16777216] cancelling axis=None"]
MIB = 2**20


def test_every_target_belongs_to_a_large_case():
    assert {*targets.AVX512_TARGETS, *targets.COMMON_TARGETS, *targets.MEMORY_BOUND} <= set(CASES)
    assert {entry.name for entry in shapes.entries(tuned=True)} == set(targets.TUNED_SHAPES)
    assert set(targets.GPU_TARGETS) <= {case.operation for case in CASES.values()}


def test_avx2_has_two_thirds_of_a_target():
    assert targets.cpu_target(ROWS, "cpu").ratio == 15
    assert targets.cpu_target(ROWS, "cpu:avx2").ratio == pytest.approx(10)
    assert targets.cpu_target(CASES["mode float32[4194304] normal axis=-1"], "cpu:avx2").ratio == 6


def test_the_memory_limit_counts_the_rows_in_flight():
    assert targets.memory_limit(ROWS, [np.empty((4096, 1024), "f4")], threads=2) == 16 * 2 * 1024
    assert targets.memory_limit(ROWS, [np.empty(1000, "f8")], threads=2) == 24 * 1000
    assert targets.memory_limit(TINY, [np.empty(10, "f4")], threads=2) is None


def test_the_memory_limit_of_index_add_counts_the_indices():
    case = next(case for case in CASES.values() if case.operation == "index_add")
    inputs = [np.empty((7, 3)), np.empty(50, np.int32), np.empty((50, 3))]
    assert targets.memory_limit(case, inputs, threads=2) == 16 * 50


@pytest.mark.parametrize("name", [n for n in CASES if n.startswith(("mode", "argmax"))])
def test_peers_answer_the_same_question(name):
    case = CASES[name]
    (whole,) = (tensor.numpy() for tensor in case.inputs())
    x = whole[(slice(40),) * whole.ndim].copy()
    peers = cpu_peers(case.operation, [x], keywords(case))
    assert len(peers) == 2
    for peer, call in peers.items():
        answer = (call().mode, None) if peer == "SciPy" else call()
        sb.testing.assert_valid(case.operation, x, answer, **keywords(case))


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, case in CASES.items()
        if case.operation in ("sum", "mean", "var", "norm", "vecdot", "cumsum", "index_add")
    ],
)
def test_peers_of_the_sums_answer_the_same_question(name):
    case, rng = CASES[name], np.random.default_rng(0)
    # Positive and few, so that rounding is far smaller than any change of formula.
    arrays = [
        rng.integers(1, 9, (9, 5)[: len(tensor.shape)]).astype(tensor.dtype)
        for tensor in case.inputs()
    ]
    ours = function_named(case.operation)(*arrays, **keywords(case))
    peers = cpu_peers(case.operation, arrays, keywords(case))
    assert "torch" in peers
    assert name in targets.AVX512_TARGETS
    for call in peers.values():
        np.testing.assert_allclose(np.asarray(call()), ours, rtol=1e-6, strict=True)


@pytest.mark.parametrize("op", ["add", "multiply", "divide", *MATHS])
def test_elementwise_peers_answer_the_same_question(op):
    arrays = list(
        within_domain(op, np.random.default_rng(0).uniform(0.1, 3, (OPERATIONS[op][0], 20)))
    )
    peers = cpu_peers(op, arrays, {})
    assert set(peers) == ({"torch"} if op in ("sigmoid", "erf", "rsqrt") else {"NumPy", "torch"})
    for call in peers.values():
        np.testing.assert_allclose(np.asarray(call()), getattr(oracle, op)(*arrays), strict=True)


@pytest.mark.parametrize("op", ["fft", "rfft", "fft2"])
def test_fourier_peers_answer_the_same_question(op):
    x = np.random.default_rng(0).standard_normal((6, 20)).astype(np.float32)
    x = x if op == "rfft" else x.view(np.complex64)
    ours = function_named(op)(x)
    peers = cpu_peers(op, [x], {})
    assert set(peers) >= {"torch", "SciPy", "FFTW", "ducc0"}
    for call in peers.values():
        np.testing.assert_allclose(np.asarray(call()), ours, atol=1e-4, strict=True)


def test_xsum_is_exact_where_it_is_asked_for():
    x = np.array([3e38, 1, 3e38, -3e38, -3e38], np.float32)
    specialist = targets.cpu_target(CANCELLING, "cpu:avx2").ahead_of
    call = cpu_peers("sum", [x], keywords(CANCELLING), specialist)["xsum"]
    assert call() == call() == 1


def test_torch_reads_the_memory_that_numpy_allocated():
    x = np.zeros(8, ml_dtypes.bfloat16)
    call = cpu_peers("argmax", [x], {"axis": 0})["torch"]
    x[5] = 1
    assert call() == 5


def test_timing_takes_turns_after_a_rest_and_gives_medians(monkeypatch):
    clock, events = [0.0], []

    def takes(name, seconds):
        def call():
            disturbed = events.count("rest") in (3, 4)
            clock[0] += seconds * (50 if disturbed else 1)
            events.append(name)

        return call

    monkeypatch.setattr(timing, "time", SimpleNamespace(perf_counter=lambda: clock[0]))
    monkeypatch.setattr(timing, "wait_until_idle", lambda: events.append("rest"))
    medians = timing.median_seconds({"q": takes("q", 1e-3), "s": takes("s", 1)})
    assert medians == pytest.approx({"q": 1e-3, "s": 1})
    samples = "".join(events).split("rest")[1:]
    assert [set(sample) for sample in samples] == [{"q"}, {"s"}] * timing.ROUNDS
    assert len(samples[0]) > len(samples[1]) == 1


def test_the_rest_lasts_until_other_threads_stop(monkeypatch):
    states, pauses = iter([True] * 40 + [False]), []
    clock = [0.0]
    sleep = lambda seconds: clock.append(clock.pop() + seconds)  # noqa: E731
    monkeypatch.setattr(timing, "time", SimpleNamespace(monotonic=lambda: clock[0], sleep=sleep))
    monkeypatch.setattr(timing, "_others_run", lambda: next(states))
    monkeypatch.setattr(timing, "_send_openmp_to_sleep", lambda: pauses.append(clock[0]))
    timing.wait_until_idle()
    assert next(states, None) is None
    assert min(pauses) > 0.02


def test_a_working_thread_is_seen():
    stop, data = threading.Event(), bytes(1 << 22)

    def work():
        while not stop.is_set():
            hashlib.sha256(data)  # It lets go of the interpreter's lock.

    worker = threading.Thread(target=work)
    worker.start()
    try:
        assert any(timing._others_run() for _ in range(10000))
    finally:
        stop.set()
        worker.join()


@pytest.mark.parametrize("threads", [1, 3])
def test_a_bare_copy_moves_every_byte(threads):
    x, y = np.random.default_rng(0).standard_normal((2, 10, 10), np.float32)
    assert bandwidth.bare_call([x, y], True, threads)().tobytes() == y.tobytes()


@pytest.mark.parametrize(
    ("bare", "peer", "limit", "expected"),
    [
        (0.91, 1, "910 ms (we reach 91%)", "met"),
        (0.89, 1, "890 ms (we reach 89%)", "**missed**"),
        (0.95, 0.8, "800 ms (we reach 80%)", "**missed**"),
    ],
)
def test_a_row_near_the_speed_of_memory_is_done(bare, peer, limit, expected):
    row = report.cells(Result("case", 1, {"torch": peer}, targets.Target(2), bare_seconds=bare))
    assert (row["Bare read or copy"], row["Result"]) == (limit, expected)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (targets.Target(2), ("NumPy", "2.00", "met")),
        (targets.Target(3), ("NumPy", "2.00", "**missed**")),
        (targets.Target(3, against="torch"), ("torch", "4.00", "met")),
        (None, ("NumPy", "2.00", "-")),
    ],
)
def test_a_row_compares_with_the_right_peer(target, expected):
    row = report.cells(Result("case", 0.25, {"torch": 1.0, "NumPy": 0.5}, target))
    assert (row["Compared with"], row["Ratio"], row["Result"]) == expected
    assert row["Peers"] == "torch 1 s, NumPy 500 ms"


@pytest.mark.parametrize(
    ("torch_seconds", "xsum_seconds", "expected"),
    [(0.2, 1.1, "met"), (0.2, 0.9, "**missed**"), (0.1, 1.1, "**missed**")],
)
def test_a_row_with_a_specialist_must_beat_it_too(torch_seconds, xsum_seconds, expected):
    peers = {"torch": torch_seconds, "xsum": xsum_seconds}
    row = report.cells(Result("case", 1, peers, targets.cpu_target(CANCELLING, "cpu")))
    assert (row["Target"], row["Result"]) == ("0.15, and ahead of xsum", expected)


def test_a_case_without_a_peer_still_has_its_time():
    assert report.cells(Result("case", 2e-6, {}, None))["Ours"] == "2 µs"


def test_a_wrong_answer_is_not_timed(monkeypatch):
    monkeypatch.setattr(sb, "argmax", sb.argmin)
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    with pytest.raises(contests.WrongAnswer):
        next(contests.on_cpu(TINY, "cpu", [sb.get_num_threads()]))


def test_the_gpu_contest_rehearsed_on_host_tensors(monkeypatch):
    waits = []
    monkeypatch.setattr(torch.cuda, "synchronize", waits.append)
    monkeypatch.setattr(timing, "wait_until_idle", lambda: None)
    result = contests.on_gpu(TINY, "cpu")
    assert list(result.peer_seconds) == ["torch"]
    assert len(waits) >= 2 * timing.ROUNDS


SCRATCH_OF_64_MIB = """
import numpy as np
from bench import memory

def call():
    output = np.ones(32 << 20, np.uint8)
    np.ones(64 << 20, np.uint8)
    return output

np.ones(256 << 20, np.uint8)
print(memory.peak_beyond_outputs(call))
"""


def test_peak_memory_sees_freed_scratch_but_not_outputs_or_the_past():
    # In a new process, as in the benchmark: here, earlier tests' memory could be freed or reused.
    peak = int(subprocess.check_output([sys.executable, "-c", SCRATCH_OF_64_MIB]))
    assert peak == pytest.approx(64 * MIB, abs=6 * MIB)


def test_the_variables_hold_numpy_below_avx512():
    program = (
        "from numpy.lib.introspect import opt_func_info as info;"
        "print(*(each['current'] for each in info('argmax')['argmax'].values()))"
    )
    targets_in_use = subprocess.check_output(
        [sys.executable, "-c", program], env={**os.environ, **PEERS_HELD_TO_AVX2}, text=True
    )
    assert "AVX512" not in targets_in_use
    assert "X86_V4" not in targets_in_use


def test_the_command_prints_and_logs_each_chosen_case(tmp_path):
    file = tmp_path / "log"
    command = [sys.executable, "-m", "bench", "argmax", "[10]", "--threads", "1", "--log", file]
    out = subprocess.check_output(command, cwd=ROOT, text=True)
    (row,) = (line for line in out.splitlines() if line.startswith("| `"))
    assert row.startswith(f"| `{TINY.name}` | 1 | ")
    assert "| torch |" in row
    assert f"numpy {np.__version__}" in out
    log = Log(file)
    (result,) = log.results[TINY.name]
    assert report.line(report.cells(result).values()) == row
    assert not log.is_complete


def logged(folder, part, *cases, processor="Abacus"):
    """A case is a name, and its ratios on one and two threads against a target of 1."""
    log = Log(folder / f"{part}.jsonl")
    log.begin(Setting(processor, 2, 0, "cpu", {"torch": "2"}))
    for name, *ratios in cases:
        results = [
            Result(name, 0.5, {"torch": 0.5 * ratio}, targets.Target(1), threads)
            for threads, ratio in enumerate(ratios, 1)
        ]
        log.add(name, results, 30)
    return log


def test_the_page_shows_one_run_and_nothing_older(tmp_path):
    (tmp_path / "docs/images").mkdir(parents=True)
    manual = Path(shutil.copy(ROOT / "docs/speed.md", tmp_path / "docs"))
    logged(tmp_path, "shapes", ("sum a", 1, 2), ("sum b", 3, 0.25), ("sum c", 9, 4))
    page.render(tmp_path, tmp_path)  # No case of the chart has been timed yet.
    logged(tmp_path, "operations", (ROWS.name, 17.25, 0.75)).complete()
    page.render(tmp_path, tmp_path)
    text = manual.read_text()
    assert "| `mode float32[4096,1024] axis=-1` | 500 ms | torch | 17.25 | **0.75** | 1 |" in text
    assert "| `sum` | 3 | 3.00 | 2.00 | **0.25** |" in text
    assert "| `shapes` | 3 | 2 of 3 | 1.5 |" in text
    assert re.findall(r"did not finish its part `(\w+)`", text) == [
        *("models", "layers", "shapes", "clusters")
    ]
    assert set(re.findall(r"\d+\.\d\d", text)) == {"17.25", "0.75", "3.00", "2.00", "0.25"}
    words = list(ET.parse(tmp_path / "docs/images/speed.svg").getroot().itertext())
    assert "0.75" in words
    assert "17" not in words
    page.render(tmp_path, tmp_path)
    assert manual.read_text() == text


def test_the_page_refuses_results_of_two_processors(tmp_path):
    logged(tmp_path, "operations")
    logged(tmp_path, "models", processor="Slide rule")
    with pytest.raises(SystemExit, match="one processor"):
        page.render(tmp_path, tmp_path)
